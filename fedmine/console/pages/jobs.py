"""The jobs that this member takes part in. Without the coordinator, as they were last known."""

from starlette.responses import Response

from federation.errors import FedmineError
from federation.node.signed_job import OPEN_STATES, SignedJob, State
from fedmine.client import JobStatus
from fedmine.console.roles import Role
from fedmine.console.visit import ROWS, Visit
from site_node.approval.brief import terms_of
from site_node.approval.job_store import OPEN_STAGES, Stage


def jobs_of(visit: Visit, start: int = 0, stop: int | None = None) -> tuple[list[JobStatus], str]:
    """With the reason why they may be out of date, if they may."""
    try:
        return visit.party.jobs(start, stop), ""
    except FedmineError as error:
        return visit.party.stored_jobs(start, stop), visit.told(error)


def status_of(visit: Visit, job: str) -> tuple[JobStatus, SignedJob, str]:
    stored = visit.party.stored_job(job)
    if stored and stored.state == State.SUCCEEDED and not stored.is_stream:
        # Nothing more can happen to it, and a coordinator that hangs would delay its result.
        return stored, SignedJob.decode(stored.order), ""
    try:
        with visit.party.client(glance=True) as client:
            status, outage = client.status(job), ""
    except FedmineError as error:
        if stored is None:
            raise
        status, outage = stored, visit.told(error)
    if (signed := SignedJob.decode(status.order)).id != job:
        raise FedmineError(f"the coordinator sent another job than {job}; tell its operator")
    return status, signed, outage


def listing(visit: Visit) -> Response:
    skip = visit.number("skip")
    jobs, outage = jobs_of(visit, skip, skip + ROWS + 1)  # one more tells that there are older ones
    shown, has_older = jobs[:ROWS], len(jobs) > ROWS
    purposes = visit.party.purposes(shown)
    return visit.page(
        "jobs", jobs=shown, purposes=purposes, skip=skip, has_older=has_older, outage=outage
    )


def show(visit: Visit, job: str) -> Response:
    (status, signed, outage), entry = status_of(visit, job), None
    if decides := visit.party.is_site and visit.is_approver:
        with visit.party.site_store() as store:
            entry = store.entry(job)
    is_open = _is_open(status)
    has_rounds = status.is_stream and bool(status.rounds or (outage and status.attempt))
    return visit.page(
        "job",
        job=status,
        signed=signed,
        terms=terms_of(signed),
        entry=entry,
        outage=outage,
        is_open=is_open,
        has_result=has_rounds or (status.state == State.SUCCEEDED and not status.is_stream),
        # While the node is down, a job has no entry until someone looks at it.
        may_decide=decides and is_open and (entry is None or entry.stage == Stage.WAITING),
        may_cancel=is_open and _may_cancel(visit, status),
    )


def confirm_cancel(visit: Visit, job: str) -> Response:
    status, signed, outage = status_of(visit, job)
    _check_may_cancel(visit, status)
    return confirmation(visit, status, signed, outage, "Cancel the job")


def confirmation(
    visit: Visit, status: JobStatus, signed: SignedJob, outage: str, action: str
) -> Response:
    """Asks before a job is stopped. One that has ended meanwhile shows how."""
    if not (outage or _is_open(status)):
        return visit.go_to(f"jobs/{signed.id}")
    return visit.page("confirm", signed=signed, outage=outage, action=action)


def cancel(visit: Visit, job: str) -> Response:
    with visit.party.client() as client:
        _check_may_cancel(visit, client.status(job))
        client.cancel(job)
    visit.party.log("withdrawn", job, by=visit.person.in_log)
    return visit.go_to(f"jobs/{job}")


def _is_open(status: JobStatus) -> bool:
    return status.state in (*OPEN_STATES, *OPEN_STAGES)


def _check_may_cancel(visit: Visit, status: JobStatus) -> None:
    if not _may_cancel(visit, status):
        raise FedmineError(f"an analyst cancels only the jobs of {visit.party.name}")


def _may_cancel(visit: Visit, status: JobStatus) -> bool:
    """To stop another member's job is to reject it, which is not for an analyst."""
    is_own = status.submitter == visit.party.name
    return visit.person.role == Role.OPERATOR or (visit.is_analyst and is_own)
