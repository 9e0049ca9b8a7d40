"""A running site's streams: it tells the coordinator where it stands, and takes part in rounds."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from federation.data.dataset import Dataset
from federation.errors import FedmineError, JobError, PartyLostError
from federation.node.background import do_each
from federation.node.files import StorageError
from federation.node.home import Membership, roster_of
from federation.node.signed_job import OPEN_STATES, State
from federation.streams.codec import decode_state
from federation.streams.round_plan import GivenUp, Plan
from federation.streams.shelf import StreamShelf
from federation.streams.signed_state import check_signed
from federation.wire.frames import peer_text
from federation.wire.wire_pb2 import JobReport, Request
from site_node.approval.gate import Gate
from site_node.approval.job_store import OPEN_STAGES, JobRecord, JobStore, Stage
from site_node.home import SiteHome
from site_node.network.coordinator_client import Asker
from site_node.policy import advice_on
from site_node.streams.rounds import OutdatedError, Rounds

_log = logging.getLogger(__name__)

TENDING_SECONDS = 0.5

_ENDINGS = {
    State.SUCCEEDED.value: Stage.SUCCEEDED,
    State.PAUSED.value: Stage.PAUSED,
    State.CANCELLED.value: Stage.CANCELLED,
}


@dataclass(frozen=True)
class SiteParts:
    home: SiteHome
    store: JobStore
    gate: Gate
    shelf: StreamShelf
    membership: Callable[[], Membership]


class Streams:
    def __init__(self, site: SiteParts) -> None:
        self._site = site
        self._lock = threading.Lock()
        self._rounds: dict[str, Rounds] = {}
        self._tended: set[str] = set()
        self._awaited: dict[str, list[str]] = {}
        self._asker: Asker | None = None
        self.has_compared = False
        """Its jobs with the coordinator's, since it last connected."""

    @contextmanager
    def held(self, entry: JobRecord) -> Iterator[Rounds]:
        rounds = self._rounds_of(entry)
        with rounds.lock:
            rounds.serve(entry.signed)
            yield rounds

    def read(self, entry: JobRecord, rounds: Rounds, *, wait: bool) -> None:
        """What is wrong may quote data, so it goes only where the operator can ask for it."""
        dataset, store = entry.signed.submission.dataset, self._site.store
        try:
            if (sources := self._site.home.settings().datasets.get(dataset)) is None:
                raise FedmineError(f"site.toml no longer has the data set {dataset}")
            if warnings := rounds.refresh(sources, wait=wait):
                store.explain(entry.id, "; ".join(warnings))
                _say(logging.WARNING, entry, "its data has warnings; see 'fedmine job show'")
        except StorageError:
            raise
        except FedmineError as error:
            if entry.detail != str(error):
                store.explain(entry.id, str(error))
                _say(logging.WARNING, entry, "its data cannot be read; see 'fedmine job show'")
            raise JobError(
                f"its data set {dataset} cannot be read as a stream; "
                "its operator can see why with 'fedmine job show'"
            ) from None

    def batch(self, entry: JobRecord, rounds: Rounds, plan: Plan, *, again: bool) -> Dataset:
        policy = self._site.gate.policy_for(entry)
        if (batch := rounds.stored_batch(plan, policy, again=again)) is None:
            if rounds.is_out or not rounds.is_checked:
                raise JobError("it has not caught up with the coordinator")
            self.read(entry, rounds, wait=True)
            batch = rounds.new_batch(plan, policy)
        return batch

    def tend(self) -> None:
        store = self._site.store
        approved = {
            entry.id: entry
            for entry in store.open_entries()
            if entry.stage == Stage.APPROVED and entry.is_stream
        }
        self._tended |= approved.keys()
        try:
            self._compare_jobs()
            do_each(self._tend, approved.values())
            do_each(self._let_go, self._tended - approved.keys())
        except PartyLostError:
            self.hang_up()  # a channel that has failed would sit out its own back-off

    def _compare_jobs(self) -> None:
        """If either is restored from a backup, the coordinator may wait for this site in vain."""
        if self.has_compared:
            return
        self.has_compared = True
        try:
            for report in self._ask().jobs():
                if report.state not in OPEN_STATES:
                    continue
                entry = self._site.store.entry(report.id)
                if entry and entry.stage in (Stage.REJECTED, Stage.REFUSED):
                    if entry.served and entry.is_stream:
                        self._tended.add(entry.id)
                elif entry and entry.stage not in OPEN_STAGES:
                    self._ask().stand(Request.Stand(job_id=report.id, has_ended=True))
                elif report.state == State.RUNNING and not (entry and entry.served):
                    self._ask().stand(Request.Stand(job_id=report.id, is_out=True))
        except PartyLostError:
            self.has_compared = False
            raise
        self.hang_up()  # most sites have no stream, and nothing more to ask

    def _tend(self, entry: JobRecord) -> None:
        rounds = self._rounds_of(entry)
        if rounds.lock.locked():  # a round is under way
            return
        with self.held(entry):
            while True:
                report = self._stand(entry, rounds)
                try:
                    if rounds.is_out or not self._catch_up(entry, rounds, report):
                        break
                except PartyLostError:
                    raise
                except FedmineError as error:
                    self._site.store.explain(entry.id, str(error))
                    if isinstance(error, OutdatedError):
                        rounds.is_out = True
                        _say(logging.WARNING, entry, str(error))
                    elif report.state in OPEN_STATES:
                        raise
                    break
        if report.state not in OPEN_STATES:
            self._conclude(entry, report)

    def _catch_up(self, entry: JobRecord, rounds: Rounds, report: JobReport) -> bool:
        """False if there was nothing to learn."""
        audit, had = self._site.store.audit, rounds.state.rounds
        given_up = rounds.settle([GivenUp.model_validate_json(text) for text in report.given_up])
        if not given_up and report.rounds > had:
            state = decode_state(self._ask().fetch(entry.id))
            first = self._site.store.entry(entry.signed.stream) or entry
            is_old = first.signed.submission.is_of_first_release and not rounds.state.receipt
            roster = roster_of(state.receipt, self._site.home.roster_path)
            check_signed(state, roster, may_be_unsigned=is_old)
            given_up = rounds.catch_up(state)
            audit.add("caught up", entry.id, had=had, rounds=report.rounds)
        if given_up:
            number, fate = given_up.plan.number, "stay uncounted" if given_up.begun else "wait"
            audit.add("gave up", entry.id, round=number, spent=given_up.begun)
            _say(logging.WARNING, entry, f"round {number} was given up, and its lines {fate}")
        return bool(given_up) or report.rounds > had

    def _stand(self, entry: JobRecord, rounds: Rounds) -> JobReport:
        state, stored, lacks = rounds.state, rounds.stored_plan, rounds.lacks
        stand = Request.Stand(
            job_id=entry.id,
            rounds=state.rounds,
            history=state.history,
            stored=stored.model_dump_json() if stored else "",
            lacks=lacks.model_dump_json() if lacks else "",
            is_out=rounds.is_out,
        )
        if rounds.is_out:
            return self._ask().stand(stand)
        stand.permissions.extend(awaited := self._site.gate.awaited_by(entry))
        if awaited and self._awaited.get(entry.id) != awaited:
            _say(logging.WARNING, entry, f"its records wait for you to {advice_on(awaited)}")
        self._awaited[entry.id] = awaited
        with suppress(JobError):
            policy = self._site.gate.policy_for(entry)
            self.read(entry, rounds, wait=False)
            if ready := rounds.readiness(policy.floor):
                stand.MergeFrom(Request.Stand(enough=ready.enough, due=ready.due))
                stand.has_read, stand.min_sites = True, policy.least_in_round
        # Until it is checked, a round could be planned that it must refuse.
        if not rounds.is_checked or (rounds.is_behind and not stand.has_read):
            return self._ask().show(entry.id)
        return self._ask().stand(stand)

    def _conclude(self, entry: JobRecord, report: JobReport) -> None:
        stage, store = _ENDINGS.get(report.state, Stage.FAILED), self._site.store
        reason = peer_text(report.reason)
        if report.state == State.UNKNOWN:
            reason = "the coordinator has lost the job"
        with store.transaction():
            store.conclude(entry.id, stage, reason)
            store.mark_saved(entry.id)
        _say(logging.INFO, entry, reason or stage)

    def _let_go(self, job_id: str) -> None:
        """A stream that this site has rejected or now refuses stops at every party."""
        entry = self._site.store.entry(job_id)
        assert entry is not None
        if entry.stage in (Stage.REJECTED, Stage.REFUSED):
            self._ask().cancel(job_id)
        self._tended.remove(job_id)
        with self.held(entry) as rounds:
            rounds.rest()

    def _rounds_of(self, entry: JobRecord) -> Rounds:
        signed, name = entry.signed, self._site.membership().identity.name
        with self._lock:
            if signed.stream not in self._rounds:
                self._rounds[signed.stream] = Rounds(name, signed, self._site.shelf)
            return self._rounds[signed.stream]

    def _ask(self) -> Asker:
        membership = self._site.membership()
        if self._asker is None or self._asker.membership is not membership:
            self.hang_up()
            self._asker = Asker(membership, self._site.home.settings().deadlines.silence)
        return self._asker

    def hang_up(self) -> None:
        if self._asker:
            self._asker.close()
            self._asker = None


def _say(level: int, entry: JobRecord, text: str) -> None:
    _log.log(level, "job %s: %s", entry.id, text, extra={"job": entry.id})
