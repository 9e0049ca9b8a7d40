"""What the commands do with a stream: run one here, or follow one in a federation."""

import time
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from federation.errors import FedmineError, JobError
from federation.node.signed_job import OPEN_STATES, State
from fedmine.cli.delivery import point_to_report
from fedmine.cli.serve import stop_signal
from fedmine.progress import observer_for
from fedmine.simulation.job_file import is_job_file, read_job_file
from fedmine.simulation.names import names_for
from fedmine.streams.save import write_files
from fedmine.streams.stream import Stream
from fedmine.streams.summary import round_line
from fedmine.streams.terminal import print_stream

if TYPE_CHECKING:
    from fedmine.client import Client

REST = 10
"""While it follows, a stream spends at most one part in this many on its report."""


def run_stream(
    files: Sequence[Path], out: Path | None, follow: bool, simulate: bool, options: dict[str, Any]
) -> None:
    data: Any = list(files)
    if len(files) == 1 and is_job_file(files[0]):
        own = {name: options.pop(name) for name in ("start", "progress")}
        data, options = read_job_file(files[0], options)
        options |= own | {"sites": list(data)}
    elif (simulate or "transport" in options) and not {"split", "site_by"} & options.keys():
        data = dict(zip(names_for(list(files)), files, strict=True))
        options["sites"] = list(data)
    with Stream(folder=out, **options) as stream:
        try:
            if follow:
                _follow(stream, data, out)
            else:
                stream.replay(data)
        except FedmineError:
            if out and stream.rounds:
                write_files(stream, out)
            raise
        if out:
            write_files(stream, out)
        print_stream(stream)
    if out is None:
        print("\nNothing was saved; add --out DIR to keep the stream and a report.")
    else:
        point_to_report(out)


def _follow(stream: Stream, data: Any, out: Path | None) -> None:
    """Until Ctrl-C or SIGTERM, which let the round at hand finish."""
    stopped = stop_signal()
    shown, rested = -1, 0.0

    def between_rounds() -> bool:
        nonlocal shown, rested
        if out and stream.rounds != shown and (began := time.monotonic()) > rested:
            write_files(stream, out)
            shown, rested = stream.rounds, began + REST * min(time.monotonic() - began, 6)
        return stopped.is_set()

    stream.follow(data, stop=between_rounds)


def deliver_stream(client: "Client", job: str, out: Path | None, wait: bool, quiet: bool) -> None:
    """Show the stream as it stands. With `wait`, keep `out` up to date until it stops."""
    observer, view = observer_for(wait and not quiet), None
    while True:
        shown = view.rounds if view else 0
        status = client.wait(job, rounds=shown + 1 if wait else 0, progress=wait and not quiet)
        if status.rounds > shown or not wait:
            view = client.stream(job)
            for found in view.state.recent:
                if found.number > shown:
                    observer.progress(round_line(found))
            if out:
                view.save(out)
        if not wait or status.state not in OPEN_STATES:
            break
    if view:
        print_stream(view)
    if view and out:
        point_to_report(out)
    if wait and status.state != State.SUCCEEDED:
        advice = "; see 'fedmine job resume --help'" if status.state == State.PAUSED else ""
        raise JobError(f"job {job} {status.state}: {status.reason}{advice}")
