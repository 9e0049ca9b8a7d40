"""A running site: it stays connected, answers each offer, and catches up on what it missed."""

import logging
import random
import threading
import time
from contextlib import ExitStack

from federation.daemon import Daemon, Figures
from federation.errors import FedmineError, JobError, PartyError
from federation.job.outcome_codec import decode_findings
from federation.node.background import DAY, Chore, do_each, loggable
from federation.node.home import Membership
from federation.node.outcome_files import SaveResult
from federation.node.signed_job import OPEN_STATES, State
from federation.streams.shelf import SaveStream
from federation.wire.frames import peer_text
from federation.wire.wire_pb2 import JobReport
from site_node.approval.gate import Gate
from site_node.approval.job_store import JobRecord, JobStore, Stage
from site_node.approval.notification import notify_of_waiting
from site_node.home import SiteHome
from site_node.network.connection import Connection, UnreachedError
from site_node.network.coordinator_client import Asker
from site_node.network.diagnosis import diagnose
from site_node.participation import Participation
from site_node.streams.manager import TENDING_SECONDS, SiteParts, Streams

_log = logging.getLogger(__name__)

_FIRST_PAUSE, _LONGEST_PAUSE = 0.1, 15.0
_CLOSING_SECONDS = 5.0


class Node(Daemon):
    _home: SiteHome

    def __init__(
        self, home: SiteHome, save: SaveResult, save_stream: SaveStream | None = None
    ) -> None:
        self.settings = home.settings()
        super().__init__(home, self.settings, save, save_stream)
        self._connection: Connection | None = None
        self._active: dict[Participation, threading.Thread] = {}
        self._settling = Chore("learn how a job ended", self._settle, 2)
        self._tending = Chore("tend a stream", self._tend_streams, TENDING_SECONDS, sees_data=True)

    def figures(self) -> Figures:
        own: Figures = {"jobs": self._store.counts(), "connected": self._connection is not None}
        return own | super().figures()

    def _start(self, stack: ExitStack) -> None:
        self._store = JobStore(self._home)
        stack.callback(self._store.close)
        self._gate = Gate(self._home, self._store)
        self._gate.budgets.give_back_all()
        parts = self._home, self._store, self._gate, self._shelf
        self._streams = Streams(SiteParts(*parts, lambda: self._membership))
        stack.callback(self._streams.hang_up)
        self._store.audit.add("started", policy=self.settings.policy.model_dump(mode="json"))
        chores = [
            Chore("stay connected", self._stay_connected, 1),
            Chore("load the data", self._preload, DAY),
            Chore("follow the operator", self._follow_operator, 0.25),
            Chore("tell of a job that waits", self._notify, 0.5),
            Chore("write the audit log", self._store.audit.flush, 0.25),
            Chore("delete old snapshots", self._gate.sweep, 300, sees_data=True),
            Chore("check the budget's ledger", self._recover_charges, 1),
            *(self._settling, self._tending, *self._usual_chores()),
        ]
        stack.callback(self._store.audit.flush)
        stack.callback(self._await_attempts)
        stack.callback(Chore.stop, *chores)
        stack.callback(self._hang_up)
        stack.callback(self._closing.set)
        for chore in chores:
            chore.start()

    def _stay_connected(self) -> None:
        pause, failures = _FIRST_PAUSE, 0
        while not self._closing.is_set():
            membership, dialled = self._membership, time.monotonic()
            try:
                self._serve()
            except PartyError as error:
                if self._closing.is_set():
                    return
                failures += 1
                if time.monotonic() - dialled > 2 * pause + 1:  # it was a working connection
                    pause, failures = _FIRST_PAUSE, 0
                # Told at the 4th failure in a row, the 8th, the 16th and so on.
                if failures >= 4 and failures.bit_count() == 1:
                    told = (
                        diagnose(membership, error) if isinstance(error, UnreachedError) else error
                    )
                    _log.warning("%s", told)
            # Sites that lost one coordinator should not all come back in the same instant.
            self._closing.wait(pause * random.uniform(0.5, 1))
            pause = min(1.5 * pause, _LONGEST_PAUSE)

    def _serve(self) -> None:
        membership = self._membership
        identity, roster, address = membership.identity, membership.roster, membership.address
        deadlines, proxy = self.settings.deadlines, membership.proxy
        with Connection(identity, roster, address, deadlines, proxy) as connection:
            self._connection = connection
            try:
                _log.info("connected to %s as %s", address, identity.name)
                self._settling.wake()
                self._streams.has_compared = False
                is_current = membership is self._membership  # `_take_up` sees to it from here on
                while is_current and not self._closing.is_set():
                    parts = self._gate, self._store, self._outcomes, self._streams
                    offer = connection.next_offer()
                    participation = Participation(offer, self._membership, *parts)
                    thread = threading.Thread(
                        target=self._attend, args=[participation], daemon=True
                    )
                    self._active[participation] = thread
                    thread.start()
            except PartyError as error:
                _log.info("%s", error)
                raise
            finally:
                self._connection = None

    def _hang_up(self) -> None:
        if connection := self._connection:
            connection.close()

    def _await_attempts(self) -> None:
        """They record their end in the store. One that is deep in a count is left to the exit."""
        give_up = time.monotonic() + _CLOSING_SECONDS
        for thread in list(self._active.values()):
            thread.join(max(0, give_up - time.monotonic()))

    def _attend(self, participation: Participation) -> None:
        try:
            participation.run()
        finally:
            self._active.pop(participation, None)
            self._settling.wake()
            self._saving.wake()
            self._tending.wake()

    def _notify(self) -> None:
        notify_of_waiting(self._home, self._store, self._closing)

    def _tend_streams(self) -> None:
        if self._connection:
            self._streams.tend()

    def _recover_charges(self) -> None:
        """A private job would see to it too, but `site budget` should be right before that."""
        if self._connection and not self._gate.budgets.has_recovered:
            with Asker(self._membership, self.settings.deadlines.silence) as asker:
                self._gate.budgets.recover(asker.jobs)

    def _preload(self) -> None:
        settings = self._home.settings()
        for name in settings.datasets:
            try:
                self._gate.preload(settings, name)
                _log.info("data set %s is loaded", name)
            except FedmineError as error:
                cause = (
                    loggable(error) if isinstance(error, JobError) else "see 'fedmine site check'"
                )
                _log.warning("data set %s cannot be loaded; %s", name, cause)

    def _take_up(self, membership: Membership) -> None:
        was = self._membership
        has_moved = (membership.address, membership.proxy) != (was.address, was.proxy)
        if has_moved or membership.roster != was.roster:
            self._membership = membership
            connection = self._connection
            if connection and (has_moved or not connection.change_roster(membership.roster)):
                connection.close()
        _log.info("roster %s", membership.roster.fingerprint)

    def _follow_operator(self) -> None:
        """A rejection also stops a job that was approved before."""
        for participation in list(self._active):
            entry = self._store.entry(participation.offer.terms.job_id)
            if entry and entry.stage == Stage.REJECTED:
                participation.offer.decline(JobError(entry.reason))

    def _settle(self) -> None:
        attended = {participation.offer.terms.job_id for participation in list(self._active)}
        unsettled = [
            entry
            for entry in self._store.open_entries()
            # A stream that has begun catches up on its last rounds first, when it is tended.
            if entry.id not in attended and not (entry.stage == Stage.APPROVED and entry.is_stream)
        ]
        if unsettled and self._connection:
            with Asker(self._membership, self.settings.deadlines.silence) as asker:
                for entry in unsettled:
                    self._take_verdict(entry.id, asker.show(entry.id))

    def _take_verdict(self, job_id: str, report: JobReport) -> None:
        if report.state in OPEN_STATES:
            return
        stage, reason = Stage.FAILED, peer_text(report.reason) or "the coordinator has lost the job"
        entry = self._store.entry(job_id)
        if report.state == State.CANCELLED:
            stage = Stage.CANCELLED
        elif report.state == State.SUCCEEDED:
            stored = self._outcomes.path(job_id, report.attempt).exists()
            if stored and entry and entry.attempt == report.attempt:
                stage, reason = Stage.SUCCEEDED, ""
            else:
                reason = "the coordinator reports a success in which this site did not finish"
        if self._store.conclude(job_id, stage, reason):
            _log.info("job %s: %s", job_id, reason or stage, extra={"job": job_id})
            self._saving.wake()
            if stage != Stage.SUCCEEDED:
                self._outcomes.discard(job_id)

    def _unfinished(self) -> set[str]:
        return {name for entry in self._store.in_use() for name in (entry.id, entry.signed.stream)}

    def _save_results(self) -> None:
        do_each(self._save_result, self._store.unsaved())

    def _save_result(self, entry: JobRecord) -> None:
        if self.settings.result_folders:
            findings = decode_findings(self._outcomes.read(entry.id, entry.attempt))
            dataset = self._gate.snapshots.load(entry.snapshot)
            self._save(findings, dataset, self._outcomes.result_folder(entry.id))
        self._outcomes.discard(entry.id, but=entry.attempt)
        self._store.mark_saved(entry.id)
