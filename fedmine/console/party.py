"""The site or coordinator whose console this is: what it has stored, and what it is told."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from itertools import islice
from typing import Any

from coordinator.job_store import JobStore as CoordinatorStore
from federation.errors import FedmineError
from federation.node.signed_job import SignedJob
from federation.transport import COORDINATOR
from fedmine.client import Client, JobStatus, home_at
from site_node.approval.job_store import JobRecord, JobStore
from site_node.approval.review import Review
from site_node.home import SiteHome

_PATIENCE = 5.0
"""Seconds that a page waits for the coordinator."""
_GLANCE = 2.0
"""The same, for a page that is of use without it."""


class SetupError(FedmineError):
    """About the party's own files. It may quote them, so an analyst is not shown the text."""


@contextmanager
def from_own_files() -> Iterator[None]:
    try:
        yield
    except FedmineError as error:
        raise SetupError(str(error)) from None


class _Client(Client):
    """For one page, which must not wait long."""

    def some_jobs(self, start: int, stop: int | None) -> list[JobStatus]:
        """A slice of `jobs`, for which no older ones are fetched."""
        return list(map(JobStatus.of, islice(self._asker.jobs(), start, stop)))

    @contextmanager
    def _explained(self) -> Iterator[None]:
        """Without the diagnosis of an outage, which waits for the coordinator once more."""
        yield


class Party:
    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self.home = home_at(folder)
        self.name = self.home.card().name
        self.is_site = isinstance(self.home, SiteHome)

    @property
    def site(self) -> SiteHome:
        assert isinstance(self.home, SiteHome), "the route is a site's"
        return self.home

    def client(self, *, glance: bool = False) -> _Client:
        with from_own_files():
            return _Client(self.home.folder, patience=_GLANCE if glance else _PATIENCE)

    @contextmanager
    def store(self) -> Iterator[JobStore | CoordinatorStore]:
        with from_own_files():
            store = JobStore(self.home) if self.is_site else CoordinatorStore(self.home)
        with closing(store):
            yield store
            store.audit.flush()

    @contextmanager
    def site_store(self) -> Iterator[JobStore]:
        with self.store() as store:
            assert isinstance(store, JobStore), "the route is a site's"
            yield store

    @contextmanager
    def review(self, job: str | None = None) -> Iterator[Review]:
        with self.site_store() as store:
            if job and store.entry(job) is None:
                with self.client() as client:
                    client.connected()  # `Review` must fetch the job, and would wait far longer
            yield Review(self.site, store)

    def log(self, event: str, job: str | None = None, **facts: Any) -> None:
        with self.store() as store:
            store.audit.add(event, job, **facts)

    def jobs(self, start: int = 0, stop: int | None = None) -> list[JobStatus]:
        """Newest first, as the coordinator has them."""
        with self.client(glance=True) as client:
            return client.some_jobs(start, stop)

    def stored_jobs(self, start: int = 0, stop: int | None = None) -> list[JobStatus]:
        """The same, as they were last known here."""
        with self.store() as store:
            return list(islice(_stored_in(store), start, stop))

    def stored_job(self, job: str) -> JobStatus | None:
        with self.store() as store:
            if isinstance(store, JobStore):
                return _status_of(entry) if (entry := store.entry(job)) else None
            report = store.report(COORDINATOR, job)
            return JobStatus.of(report, store.signed(job).text) if report.id else None

    def missed_jobs(self) -> list[JobStatus] | None:
        with self.review() as review:
            missed = review.missed(_GLANCE)
        return None if missed is None else list(map(JobStatus.of, missed))

    def purposes(self, jobs: list[JobStatus]) -> dict[str, str | None]:
        """Of those that have reached this party. The coordinator's list leaves them out."""
        with self.store() as store:
            if isinstance(store, JobStore):
                signed = [_signed_of(entry) for job in jobs if (entry := store.entry(job.id))]
            else:
                signed = [store.signed(job.id) for job in jobs]
        return {one.id: one.submission.job.purpose for one in signed if one}


def _stored_in(store: JobStore | CoordinatorStore) -> Iterator[JobStatus]:
    if isinstance(store, JobStore):
        yield from filter(None, map(_status_of, reversed(store.entries())))
        return
    skip = 0
    while page := store.page(COORDINATOR, skip):
        yield from map(JobStatus.of, page)
        skip += len(page)


def _signed_of(entry: JobRecord) -> SignedJob | None:
    with suppress(FedmineError):  # a site keeps no long job that it never approved
        return entry.signed
    return None


def _status_of(entry: JobRecord) -> JobStatus | None:
    if (signed := _signed_of(entry)) is None:
        return None
    submission = signed.submission
    return JobStatus(
        id=entry.id,
        state=entry.stage,
        submitter=submission.submitter,
        submitted=submission.submitted.isoformat(),
        dataset=submission.dataset,
        sites=submission.sites,
        attempt=entry.attempt,
        reason=entry.reason,
        order=signed.text,
        epsilon=submission.job.epsilon,
    )
