"""One stream at a site. A batch is stored before its round, and counted only with its outcome."""

import threading
import time
from collections.abc import Sequence

from federation.data.dataset import Dataset
from federation.data.dataset_codec import decode_dataset, encode_dataset
from federation.errors import FedmineError, JobError, ProtocolError
from federation.node.signed_job import SignedJob
from federation.streams.periods import Calendar, now
from federation.streams.round_plan import GivenUp, Plan, Readiness, late_end
from federation.streams.shelf import StreamShelf
from federation.streams.signed_state import NextState
from federation.streams.state import StreamState
from federation.transport import COORDINATOR
from site_node.policy import Policy
from site_node.reading.source import Source
from site_node.streams.feed import Feed

_UNSENT = "unsent"
"""Stored with a batch, until an attempt with it begins."""


class OutdatedError(FedmineError):
    def __init__(self) -> None:
        super().__init__(
            "this site's state lacks rounds that it took part in, so its records could count "
            "twice; restore its latest state/ folder, or start a new stream"
        )


class Rounds:
    """Hold `lock` around every call."""

    def __init__(self, site: str, signed: SignedJob, shelf: StreamShelf) -> None:
        self.lock = threading.Lock()
        self._site, self._name, self._shelf = site, signed.stream, shelf
        self._store = shelf.open(self._name)
        self.close = self._store.close
        submission = signed.submission
        self.state = self._store.load() or StreamState.starting(
            submission.job, submission.sites, self._name
        )
        self._calendar = Calendar(submission.job.every)
        self._feed: Feed | None = None
        self.is_checked = False
        """The coordinator has been asked, since this site started, which rounds it gave up."""
        self.is_out = False
        self.lacks: Plan | None = None

    def serve(self, signed: SignedJob) -> None:
        """Go on under this job's options."""
        if self.state.job != signed.submission.job:
            self.state, self._feed = self.state.under(signed.submission.job), None

    def rest(self) -> None:
        """Free the data that was read."""
        self._feed = None

    def refresh(self, sources: Sequence[Source], *, wait: bool = False) -> list[str]:
        """Look at the sources, and return new warnings. With `wait`, until they have been read."""
        if self._feed is None or self._feed.sources != list(sources):
            self._feed = Feed(
                *(self._site, sources, self.state.job),
                lambda: self._store.marks().get(self._site, b""),
                grows=True,
                scratch=self._shelf.folder(self._name),
            )
        warnings = self._feed.refresh(self.state.reached)
        while wait and not self._feed.is_read:
            time.sleep(0.1)
            warnings += self._feed.refresh(self.state.reached)
        return warnings

    @property
    def is_behind(self) -> bool:
        return self._feed is not None and self._feed.is_behind

    def readiness(self, floor: int) -> Readiness | None:
        if self._feed is None or not self._feed.is_read:
            return None
        return self._feed.readiness(floor, self.state.reached)

    @property
    def stored_plan(self) -> Plan | None:
        text = self._store.part("plan")
        return Plan.model_validate_json(text) if text else None

    def stored_batch(self, plan: Plan, policy: Policy, *, again: bool = False) -> Dataset | None:
        """The batch of an earlier attempt at this round. Two versions would expose what differs."""
        reached = self.state.reached
        if plan.number != self.state.rounds + 1 or (reached is not None and plan.end < reached):
            raise JobError("it has not had the same rounds as the coordinator")
        if len(plan.sites) < policy.least_in_round:
            raise JobError(f"its policy needs at least {policy.least_in_round} sites in a round")
        # Were it to take a new batch while the others repeat theirs, its counts would show.
        was_given_up = any(one.plan == plan for one in self._store.given_up())
        if was_given_up or (again and self.stored_plan != plan):
            self.lacks = plan
            raise JobError("it does not have its batch for this round")
        if not (stored := self._store.unfinished()):
            return None
        if Plan.model_validate_json(stored["plan"]) != plan:
            raise ProtocolError(COORDINATOR, "offered a round again with other sites or times")
        return _checked(decode_dataset(stored["batch"]), policy)

    def new_batch(self, plan: Plan, policy: Policy) -> Dataset:
        assert self._feed is not None
        self._check_period(plan.end)
        batch = self._feed.batch(plan.end, self.state.reached)
        dataset = _checked(batch.datasets.get(self._site, Dataset.none()), policy)
        plan_text = plan.model_dump_json().encode()
        self._store.begin(
            {
                "plan": plan_text,
                "batch": encode_dataset(dataset),
                "marks": batch.marks,
                _UNSENT: b"",
            }
        )
        return dataset

    def begin(self) -> None:
        """Call before anything of the stored batch is sent."""
        self._store.note(_UNSENT, False)

    def settle(self, given_up: Sequence[GivenUp]) -> GivenUp | None:
        """Let the stored batch go if its round is among those, and say what became of it."""
        stored, known = self.stored_plan, {one.plan for one in self._store.given_up()}
        if any(one.begun and one.plan not in {stored, *known} for one in given_up):
            raise OutdatedError
        self.is_checked = True
        return next((self._give_up(one) for one in given_up if one.plan == stored), None)

    def after(self, plan: Plan) -> NextState:
        return NextState(self.state, self._calendar.span_before(plan.end))

    def catch_up(self, state: StreamState) -> GivenUp | None:
        """Take the coordinator's state, after rounds that this site missed or did not see end."""
        is_later = state.rounds > self.state.rounds and self._can_end_at(state.reached)
        if state.origin != self._name or not is_later:
            raise ProtocolError(COORDINATOR, "sent another state than the stream's")
        unseen = self._rounds_with_me(state) - self._rounds_with_me(self.state)
        stored, given_up = self.stored_plan, None
        if stored and not unseen:
            given_up = self._give_up(GivenUp(plan=stored, begun=False))
        elif unseen != bool(stored):
            raise OutdatedError
        self.keep(state.under(self.state.job))
        return given_up

    def _give_up(self, told: GivenUp) -> GivenUp:
        """Lines that were in an attempt are spent: a second round would be set beside the first."""
        stored = self._store.unfinished()
        given_up = GivenUp(plan=told.plan, begun=told.begun or _UNSENT not in stored)
        marks = stored["marks"] if given_up.begun else b""
        self._store.give_up(given_up, {self._site: marks} if marks else {})
        if self._feed is not None:
            self._feed.drop(marks)
        return given_up

    def _check_period(self, end: int) -> None:
        """Periods shorter than the approved would date the records more closely."""
        if not self._can_end_at(end):
            raise ProtocolError(COORDINATOR, "offered a round for other than a whole period")
        calendar, reached, time_now = self._calendar, self.state.reached, now()
        is_ahead = calendar.is_dated and end > calendar.end_of(time_now)
        if is_ahead or (end == reached and late_end(calendar, reached, time_now) is None):
            raise JobError("by its clock, this round is not due yet")

    def _can_end_at(self, end: int | None) -> bool:
        reached = self.state.reached
        if end is None or (reached is not None and end < reached):
            return False
        return self._calendar.start_of(end) == end

    def keep(self, state: StreamState) -> None:
        marks = self._store.unfinished().get("marks", b"")
        self._store.save(state, self.state.rounds, {self._site: marks} if marks else {})
        self.state = state
        self._shelf.changed(self._name)
        if self._feed is not None:
            self._feed.drop(marks)

    def _rounds_with_me(self, state: StreamState) -> int:
        return sum(window.period.sites.get(self._site, 0) for window in state.windows)


def _checked(batch: Dataset, policy: Policy) -> Dataset:
    if len(batch.records) < policy.floor:
        raise JobError("it has fewer new records for this round than its floor")
    return batch
