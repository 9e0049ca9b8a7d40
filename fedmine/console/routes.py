"""Every route of the console, and who may take it."""

from collections.abc import Callable
from typing import NamedTuple

from starlette.responses import Response

from fedmine.console.pages import access, approvals, audit, jobs, members, new_job, results, site
from fedmine.console.party import Party
from fedmine.console.roles import ANALYSTS, APPROVERS, EVERYONE, OPERATORS, Role


class Page(NamedTuple):
    method: str
    path: str
    roles: frozenset[Role]
    answer: Callable[..., Response]
    title: str = ""
    """In the menu. A person lands on the first page of theirs."""


_OF_A_SITE = (
    Page("GET", "approvals", APPROVERS, approvals.waiting, "Approvals"),
    Page("GET", "approvals/{job}", APPROVERS, approvals.brief),
    Page("POST", "approvals/{job}/approve", APPROVERS, approvals.approve),
    Page("GET", "approvals/{job}/reject", APPROVERS, approvals.confirm_withdrawal),
    Page("POST", "approvals/{job}/reject", APPROVERS, approvals.reject),
)
_OF_THE_COORDINATOR = (Page("GET", "sites", APPROVERS, members.sites, "Sites"),)
_JOBS = (
    Page("GET", "jobs", EVERYONE, jobs.listing, "Jobs"),
    Page("GET", "jobs/{job}", EVERYONE, jobs.show),
    Page("GET", "jobs/{job}/cancel", ANALYSTS, jobs.confirm_cancel),
    Page("POST", "jobs/{job}/cancel", ANALYSTS, jobs.cancel),
    Page("GET", "jobs/{job}/report", EVERYONE, results.report),
    Page("GET", "jobs/{job}/download", EVERYONE, results.download),
    Page("GET", "new", ANALYSTS, new_job.blank, "New job"),
    Page("POST", "new", ANALYSTS, new_job.filled),
)
_ABOUT_A_SITE = (
    Page("GET", "data", APPROVERS, site.data, "Data sets"),
    Page("GET", "budget", APPROVERS, site.budget, "Budget"),
    Page("GET", "policy", APPROVERS, site.policy, "Policy"),
)
_OF_BOTH = (
    Page("GET", "roster", APPROVERS, members.roster, "Roster"),
    Page("GET", "log", APPROVERS, audit.log, "Audit log"),
    Page("GET", "people", OPERATORS, access.people, "People"),
    Page("POST", "people", OPERATORS, access.issue),
    Page("POST", "people/revoke", OPERATORS, access.revoke),
    Page("GET", "", EVERYONE, access.land),
    Page("POST", "sign-out", EVERYONE, access.sign_out),
)


def pages_of(party: Party) -> tuple[Page, ...]:
    if party.is_site:
        return (*_OF_A_SITE, *_JOBS, *_ABOUT_A_SITE, *_OF_BOTH)
    return (*_OF_THE_COORDINATOR, *_JOBS, *_OF_BOTH)
