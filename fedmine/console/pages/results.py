"""A job's report and result folder. They hold what every party has, and no site's local part."""

import io
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from starlette.responses import HTMLResponse, Response

from federation.errors import FedmineError
from federation.job.outcome import Findings
from federation.node.outcome_files import Outcomes
from fedmine.client import JobStatus
from fedmine.console.pages.jobs import status_of
from fedmine.console.party import Party
from fedmine.console.visit import Visit

_SANDBOX = {
    # Without allow-same-origin, the report is a stranger to the console. Its own policy, in the
    # page, narrows the scripts to one.
    "Content-Security-Policy": "sandbox allow-scripts allow-downloads; default-src 'none'; "
    "style-src 'unsafe-inline'; script-src 'unsafe-inline'; form-action 'none'; base-uri 'none'; "
    "frame-ancestors 'none'",
    "Referrer-Policy": "no-referrer",
}


def report(visit: Visit, job: str) -> Response:
    (status, signed, outage), party = status_of(visit, job), visit.party
    saved = Outcomes(party.home).result_folder(signed.stream) / "report.html"
    if saved.is_file():
        page = saved.read_bytes()
    else:
        with _shared_result(party, status, outage) as folder:
            page = (folder / saved.name).read_bytes()
    party.log("downloaded", job, by=visit.person.in_log, part="report")
    return HTMLResponse(page, headers=_SANDBOX)


def download(visit: Visit, job: str) -> Response:
    (status, _, outage), packed = status_of(visit, job), io.BytesIO()
    with (
        _shared_result(visit.party, status, outage) as folder,
        zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        for path in sorted(folder.rglob("*")):
            archive.write(path, path.relative_to(folder.parent))
    visit.party.log("downloaded", job, by=visit.person.in_log)
    headers = {"Content-Disposition": f'attachment; filename="fedmine-{job}.zip"'}
    return Response(packed.getbuffer(), headers=headers, media_type="application/zip")


@contextmanager
def _shared_result(party: Party, status: JobStatus, outage: str) -> Iterator[Path]:
    from fedmine.result import Result

    if outage and status.is_stream:  # its rounds come from the coordinator
        raise FedmineError(outage)
    with tempfile.TemporaryDirectory() as scratch, party.client() as client:
        folder = Path(scratch, status.id)
        if status.is_stream:
            client.stream(status.id).save(folder)
        else:
            findings = client.result_of(status).findings
            Result(Findings(findings.outcome, receipt=findings.receipt)).save(folder)
        yield folder
