"""The jobs that wait at a site, and the decision on each."""

from starlette.responses import Response

from federation.errors import FedmineError
from fedmine.console.pages.jobs import confirmation, status_of
from fedmine.console.visit import Visit


def waiting(visit: Visit) -> Response:
    try:
        missed, outage = visit.party.missed_jobs(), ""
    except FedmineError as error:
        missed, outage = None, visit.told(error)
    with visit.party.review() as review:
        briefs = [review.brief(job) for job in review.waiting()]
        notices = review.notices()
    return visit.page("approvals", briefs=briefs, missed=missed, notices=notices, outage=outage)


def brief(visit: Visit, job: str) -> Response:
    with visit.party.review(job) as review:
        if not review.waits(job):
            return visit.go_to(f"jobs/{job}")
        return visit.page("brief", brief=review.brief(job))


def approve(visit: Visit, job: str) -> Response:
    with visit.party.review(job) as review:
        if not review.is_approved(job):
            review.approve(job, visit.text("seal"), visit.person.in_log)
    return visit.go_to(f"jobs/{job}")


def confirm_withdrawal(visit: Visit, job: str) -> Response:
    return confirmation(visit, *status_of(visit, job), "Withdraw the approval")


def reject(visit: Visit, job: str) -> Response:
    with visit.party.review(job) as review:
        review.reject(job, visit.text("reason"), visit.person.in_log)
    return visit.go_to(f"jobs/{job}")
