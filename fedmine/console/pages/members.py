"""The federation's members: their cards, and whether they are connected."""

from collections import Counter
from datetime import UTC, datetime

from starlette.responses import Response

from federation.errors import FedmineError
from federation.node.signed_job import OPEN_STATES
from fedmine.console.pages.jobs import jobs_of
from fedmine.console.visit import Visit


def roster(visit: Visit) -> Response:
    pinned = visit.party.home.pinned()
    connected, outage = _connected(visit)
    return visit.page(
        "roster", pinned=pinned, now=datetime.now(UTC), connected=connected, outage=outage
    )


def sites(visit: Visit) -> Response:
    connected, outage = _connected(visit)
    jobs = visit.party.stored_jobs() if outage else jobs_of(visit)[0]
    open_jobs = [job for job in jobs if job.state in OPEN_STATES]
    return visit.page(
        "sites",
        roster=visit.party.home.pinned().roster,
        connected=connected,
        outage=outage,
        states=Counter(job.state for job in jobs),
        open_jobs=Counter(site for job in open_jobs for site in job.sites),
        all_jobs=Counter(site for job in jobs for site in job.sites),
        submitted=Counter(job.submitter for job in jobs),
    )


def _connected(visit: Visit) -> tuple[list[str], str]:
    """Or else why that is not known."""
    try:
        with visit.party.client(glance=True) as client:
            return client.connected(), ""
    except FedmineError as error:
        return [], visit.told(error)
