"""A running coordinator: its port, its jobs, and the chores beside them."""

import logging
import threading
from contextlib import ExitStack

from coordinator.home import CoordinatorHome
from coordinator.job_run import Services
from coordinator.job_store import JobStore
from coordinator.scheduler import Scheduler
from coordinator.server import Server
from federation.daemon import Daemon, Figures
from federation.job.outcome_codec import decode_findings
from federation.node.background import Chore, do_each
from federation.node.home import Membership
from federation.node.outcome_files import SaveResult
from federation.streams.shelf import SaveStream
from federation.wire.wire_pb2 import Reply, Request

_log = logging.getLogger(__name__)


class Service(Daemon):
    def __init__(
        self, home: CoordinatorHome, save: SaveResult, save_stream: SaveStream | None = None
    ) -> None:
        self.settings = home.settings()
        super().__init__(home, self.settings, save, save_stream)
        self._started = threading.Event()

    def figures(self) -> Figures:
        own: Figures = {
            "jobs": self._store.counts(),
            "connected_sites": len(self._server.connected),
        }
        return own | super().figures()

    def _start(self, stack: ExitStack) -> None:
        settings, membership = self.settings, self._membership
        self._store = JobStore(self._home)
        stack.callback(self._store.close)
        stack.callback(self._store.audit.flush)
        self._server = Server(
            *(membership.identity, membership.roster, settings.listen_address),
            settings.deadlines,
            answer=self._answer,
            at_once=settings.jobs_at_once,
        )
        stack.enter_context(self._server)
        self._store.audit.add("started", roster=membership.roster.fingerprint)
        services = Services(
            *(self._server, self._store, self._outcomes, lambda: self._membership),
            *(settings.deadlines, self._closing, self._shelf),
        )
        self._scheduler = Scheduler(services, self._saving.wake)
        chores = [
            *self._usual_chores(),
            Chore("store a verdict", self._scheduler.forget_concluded, 5),
            Chore("write the audit log", self._store.audit.flush, 0.25),
        ]
        stack.callback(self._scheduler.release_waiters)
        stack.callback(Chore.stop, *chores)
        stack.callback(self._closing.set)
        stack.callback(self._started.set)
        self._scheduler.resume()
        for chore in chores:
            chore.start()
        self._started.set()
        _log.info("listening on %s for %s", settings.listen_address, settings.address)

    def _answer(self, member: str, request: Request) -> Reply:
        self._started.wait()
        return self._scheduler.answer(member, request)

    def _take_up(self, membership: Membership) -> None:
        self._membership, roster = membership, membership.roster
        self._server.change_roster(membership.identity, roster)
        _log.info("roster %s: %s", roster.fingerprint, ", ".join(roster.sites) or "no sites")

    def _unfinished(self) -> set[str]:
        names = {name for signed in self._store.open_jobs() for name in (signed.id, signed.stream)}
        return names | {job_id for job_id, _ in self._store.unsaved()}

    def _save_results(self) -> None:
        do_each(lambda job: self._save_result(*job), self._store.unsaved())

    def _save_result(self, job_id: str, attempt: int) -> None:
        if self.settings.result_folders:
            findings = decode_findings(self._outcomes.read(job_id, attempt))
            self._save(findings, None, self._outcomes.result_folder(job_id))
        self._store.mark_saved(job_id)
