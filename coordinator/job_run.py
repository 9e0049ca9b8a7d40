"""One job at the coordinator: attempt after attempt, until it has a verdict."""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime

from coordinator.job_store import JobStore
from coordinator.server import Server
from federation.data.dataset import Dataset
from federation.errors import JobError, PartyError, PartyLostError, public_reason
from federation.job.attempt import Attempt
from federation.job.outcome import Findings, Outcome
from federation.job.outcome_codec import encode_findings, outcome_digest
from federation.job.spec import Job
from federation.node.background import loggable
from federation.node.files import StorageError
from federation.node.home import Membership
from federation.node.outcome_files import Outcomes
from federation.node.signed_job import OPEN_STATES, SignedJob, State
from federation.observer import Observer
from federation.streams.shelf import StreamShelf
from federation.take_part import take_part
from federation.transport import COORDINATOR, Transport
from federation.wire.deadlines import Deadlines, OverdueError
from federation.wire.endpoint import Endpoint
from federation.wire.frames import AttemptId
from federation.wire.terms import Terms
from federation.wire.wire_pb2 import JobReport

_log = logging.getLogger(__name__)

MAX_RUNS = 5
"""Attempts that may begin. A job that keeps killing a party must not do so for ever."""

MAX_FALSE_STARTS = 20
"""Attempts in a row that may lose a party soon after the offer."""


@dataclass(frozen=True)
class Services:
    """What all jobs share."""

    server: Server
    store: JobStore
    outcomes: Outcomes
    membership: Callable[[], Membership]
    deadlines: Deadlines
    closing: threading.Event
    streams: StreamShelf


class JobRun(Observer):
    def __init__(self, signed: SignedJob, services: Services) -> None:
        self.signed = signed
        self.over = threading.Event()
        self.is_stored = False
        self._services = services
        self._lock = threading.RLock()
        self._state, self._reason = State.WAITING, ""
        self._number = self._runs = self._steps = 0
        self._endpoint: Endpoint | None = None
        self._progress: deque[str] = deque(maxlen=50)

    def run(self) -> None:
        """Leaves the job open if the coordinator shuts down, for its next start."""
        try:
            self._try_repeatedly()
        except BaseException as error:  # a panic in Polars is no Exception
            if self._services.closing.is_set():
                return
            if not isinstance(error, JobError):
                _log.error("job %s: %s", self.signed.id, loggable(error))
            if isinstance(error, StorageError) or not isinstance(error, JobError):
                error = PartyError(COORDINATOR, f"stopped the job: {public_reason(error)}")
            self.stop(State.FAILED, str(error))

    def stop(self, state: State, reason: str) -> None:
        with self._lock:
            if self._state not in OPEN_STATES:
                return
            self._state, self._reason = state, reason
            with suppress(StorageError):  # the scheduler tries again
                self.store_verdict()
            if self._endpoint:
                self._endpoint.give_up(JobError(reason))
        _log.info("job %s %s: %s", self.signed.id, state, reason, extra={"job": self.signed.id})
        self.over.set()

    def store_verdict(self) -> None:
        with self._lock:
            self._services.store.conclude(self.signed.id, self._state, self._reason)
            self.is_stored = True

    def update(self, report: JobReport, *, in_full: bool) -> None:
        """Add what only memory holds."""
        with self._lock:
            report.state, report.attempt = self._state, self._number
            if in_full:
                delay = self._services.server.delay_of(AttemptId(self.signed.id, self._number))
                report.reason, report.steps = self._reason or delay, self._steps
                report.progress.extend(self._progress)

    def progress(self, text: str) -> None:
        with self._lock:
            self._steps += 1
            self._progress.append(text[:500])

    def _try_repeatedly(self) -> None:
        false_starts = 0
        while not self.over.is_set() and not self._services.closing.is_set():
            offered = time.monotonic()
            try:
                self._attempt()
            except PartyLostError as error:
                brief = time.monotonic() - offered < self._services.deadlines.start
                false_starts = false_starts + 1 if brief else 0
                if isinstance(error, OverdueError):
                    raise
                if self._runs >= MAX_RUNS or false_starts >= MAX_FALSE_STARTS:
                    note = f"{error.problem}; gave up after {self._number} attempts"
                    raise PartyLostError(error.party, note) from None
                with self._lock:
                    if self._state == State.RUNNING:
                        self._state = State.WAITING
                        self.progress(f"{error}; the job will run again")

    def _offer(
        self, sites: tuple[str, ...], plan: str = "", most_runs: int = MAX_RUNS, again: bool = False
    ) -> tuple[Endpoint, Membership]:
        services, job_id = self._services, self.signed.id
        membership = services.membership()
        with self._lock:
            self._check_not_stopped()
            if problem := membership.roster.problem_with(sites):
                raise JobError(f"{problem} any more")
            if problem := membership.roster.expiry_problem(sites):
                raise JobError(problem)
            self._number, self._runs = services.store.next_attempt(job_id)
            if self._runs >= most_runs:
                raise PartyLostError(COORDINATOR, "was restarted in mid-job")
            terms = Terms(job_id, self._number, self.signed.short_text, sites, plan, again)
            self._endpoint = services.server.offer(terms, membership.roster, self._deadlines())
            return self._endpoint, membership

    def _attempt(self) -> None:
        services, job_id, submission = self._services, self.signed.id, self.signed.submission
        endpoint, membership = self._offer(submission.sites)
        with endpoint.running() as transport:
            with self._lock:
                self._check_not_stopped()
                self._state, self._runs = State.RUNNING, self._runs + 1
            services.store.count_run(job_id)
            if submission.job.is_private:
                services.store.note_begun(job_id, self._number)
            findings = self._take_part(
                membership, transport, submission.job, submission.sites, self
            )
            services.outcomes.write(job_id, self._number, encode_findings(findings))
            # Every site has now stored its outcome, so one that is lost can ask for the verdict.
            endpoint.await_others()
            with self._lock:
                self._check_not_stopped()
                services.store.conclude(job_id, State.SUCCEEDED)
                self._state, self.is_stored = State.SUCCEEDED, True
            self.over.set()

    def _take_part(
        self,
        membership: Membership,
        transport: Transport,
        job: Job,
        sites: tuple[str, ...],
        observer: Observer,
        plan: str = "",
        digest: Callable[[Outcome], str] = outcome_digest,
    ) -> Findings:
        terms = job, sites, membership.roster.among(sites), plan, self.signed.text
        attempt = Attempt(self.signed.id, self._number, *terms)
        return take_part(
            membership.identity, attempt, transport, Dataset.none(), observer, digest=digest
        )

    def _check_not_stopped(self) -> None:
        if self._state not in OPEN_STATES:
            raise JobError(self._reason)

    def _deadlines(self) -> Deadlines:
        usual, submission = self._services.deadlines, self.signed.submission
        age = max(0.0, (datetime.now(UTC) - submission.submitted).total_seconds())
        if submission.is_of_first_release:  # it may have waited long for a new permission
            age = 0
        # A member's max_work must not let a stuck job keep its place in the queue for ever.
        stall = max(usual.stall, min(3 * submission.job.max_work, 48 * usual.stall))
        return replace(usual, stall=stall, approval=usual.approval - age)

    @property
    def succeeded_in(self) -> int | None:
        return self._number if self._state == State.SUCCEEDED else None
