"""Decides whether a job may run here. The node and the operator's commands both go through it."""

import hashlib
import json
import threading
import time
from collections.abc import Sequence

from federation.errors import FedmineError, JobError
from federation.job.spec import Job
from federation.members.roster import Roster
from federation.node.background import DAY
from federation.node.files import StorageError
from federation.node.signed_job import SignedJob, Submission
from federation.streams.state import problem_with_continuing
from federation.wire.frames import peer_text
from site_node.approval.budget import Budgets
from site_node.approval.charges import DamagedLedgerError
from site_node.approval.holds import View, has_identities, risks_of
from site_node.approval.job_store import OPEN_STAGES, JobRecord, JobStore, Stage
from site_node.approval.origins import origins_of
from site_node.approval.snapshots import Snapshot, Snapshots, UnfinishedError
from site_node.approval.source_files import reading_contained
from site_node.home import SiteHome, SiteSettings
from site_node.policy import Policy, advice_on
from site_node.reading.source import Source
from site_node.reading.whole_lines import whole_lines


class Gate:
    def __init__(self, home: SiteHome, store: JobStore) -> None:
        self._home, self._store = home, store
        self.turn = threading.Semaphore(4)
        """Offers queue for it, so that a flood of jobs, each soon cancelled, reads little data."""
        self.snapshots = Snapshots(home.state("snapshots"))
        self._copying = threading.Lock()
        self.budgets = Budgets(home, store)

    def preload(self, settings: SiteSettings, dataset: str) -> None:
        exact = "exact" in settings.policy.allowed or settings.has_identities(dataset)
        likely = Job(exact=exact).between_organisations()
        with reading_contained():
            self.snapshots.take(dataset, settings.datasets[dataset], likely)

    def admit(self, signed: SignedJob, roster: Roster) -> JobRecord:
        """Record a job at first sight, with a snapshot of its data, and apply the policy."""
        if self._store.entry(signed.id) is None:
            signed.check(roster)
            self._record(signed)
        entry = self._entry(signed.id)
        if entry.stage in OPEN_STAGES and entry.signed.submission != signed.submission:
            raise JobError("it knows another job by this id")
        return entry

    def policy_for(self, entry: JobRecord) -> Policy:
        """Today's policy, which binds even a job that was approved under an earlier one."""
        policy, submission = self._settings_for(entry).policy, entry.signed.submission
        identities = has_identities(entry)
        if objection := policy.objection_to(submission, identities):
            self._store.conclude(entry.id, Stage.REFUSED, objection)
            raise JobError(objection)
        if awaited := policy.awaited_by(submission, identities):
            raise JobError(f"the job waits for this site's operator to {advice_on(awaited)}")
        return policy

    def awaited_by(self, entry: JobRecord) -> list[str]:
        """The permissions that a job of release 0.1.0 waits for."""
        submission = entry.signed.submission
        if not submission.is_of_first_release:
            return []
        identities = has_identities(entry)
        try:
            policy = self._home.settings().policy
        except FedmineError:  # a typo in giving the permission must not lose the job
            return Policy().awaited_by(submission, identities)
        is_refused = policy.objection_to(submission, identities)
        return [] if is_refused else policy.awaited_by(submission, identities)

    def reserve(self, entry: JobRecord, attempt: int) -> int:
        """An attempt's whole cost. If that does not fit, the job is refused."""
        settings = self._settings_for(entry)
        try:
            reserved = self.budgets.reserve(entry, attempt, settings)
        except JobError:
            raise
        except FedmineError as error:
            raise self._unusable(entry, error) from None
        if isinstance(reserved, str):
            self._store.conclude(entry.id, Stage.REFUSED, reserved)
            raise JobError(reserved)
        return reserved

    def _settings_for(self, entry: JobRecord) -> SiteSettings:
        try:
            return self._home.settings()
        except FedmineError as error:
            raise self._unusable(entry, error) from None

    def _unusable(self, entry: JobRecord, error: FedmineError) -> JobError:
        self._store.explain(entry.id, str(error))
        return JobError(_UNUSABLE.format("its site.toml"))

    def risks(self, entry: JobRecord, policy: Policy) -> list[str]:
        if entry.signed.submission.job.is_private:
            return []
        served = self._served(policy)
        risks = risks_of(View.stored_with(entry), served)
        if first := entry.signed.submission.continues:
            jobs = {first, *(job_id for earlier, job_id in served if earlier.stream == first)}
            if any(self._entry(job_id).stage == Stage.REJECTED for job_id in jobs):
                risks.append("It goes on with a stream that this site's operator rejected.")
        return risks

    def approve(self, job_id: str, seal: str, by: str) -> None:
        """For a person, who has been shown the brief with this `seal`."""
        policy = self.policy_for(self._entry(job_id))
        with self._store.transaction():
            entry = self._entry(job_id)
            if entry.stage != Stage.WAITING:
                raise FedmineError(
                    f"job {job_id} no longer waits for approval: it is {entry.stage}"
                )
            if not entry.snapshot:
                raise FedmineError(f"job {job_id} cannot run here, so reject it: {entry.detail}")
            risks = self.risks(entry, policy)
            if seal_of(entry, risks) != seal:
                raise FedmineError(
                    f"job {job_id}, its data or its risks are not as they were shown, as when "
                    "another job was approved meanwhile; look at this one again"
                )
            self._store.approve(job_id, by, snapshot=entry.snapshot, despite=risks)

    def reject(self, job_id: str, reason: str, by: str) -> None:
        told = "its operator rejected it" + (f": {peer_text(reason)}" if reason else "")
        if not self._store.conclude(job_id, Stage.REJECTED, told, by=by):
            raise FedmineError(f"job {job_id} is over ({self._entry(job_id).stage})")

    def sweep(self) -> None:
        """Delete the copies of data that no job needs any more."""
        self._sweep_snapshots(self._home.settings())

    def _sweep_snapshots(self, settings: SiteSettings) -> None:
        in_use = self._store.in_use
        self.snapshots.sweep(lambda: {entry.snapshot for entry in in_use()}, settings.datasets)

    def _is_full(self, settings: SiteSettings) -> bool:
        """It counts jobs: a count of distinct snapshots would tell which periods are alike."""
        return self._store.counts().get(Stage.WAITING, 0) >= settings.max_waiting

    def _record(self, signed: SignedJob) -> None:
        """Others see what it decides, so that depends on no record that the job's options pick.

        The reader sees to it that a source is readable or not as a whole, whatever the period.
        """
        submission, part = signed.submission, "its site.toml"
        try:
            settings = self._home.settings()
            if objection := self.objection_to(submission, settings):
                return self._refuse(signed, objection)
            self._sweep_snapshots(settings)
            part = f"its data set {submission.dataset}"
            with reading_contained():
                sources = settings.datasets[submission.dataset]
                snapshot = self._take(submission.dataset, sources, submission.job)
        except StorageError:
            raise
        except (UnfinishedError, DamagedLedgerError) as error:
            return self._refuse(signed, str(error))
        except FedmineError as error:
            return self._refuse(signed, _UNUSABLE.format(part), str(error))
        floor = settings.policy.floor
        if snapshot.all_records < floor and not submission.job.traits.runs_in_rounds:
            return self._refuse(
                signed,
                f"{part} has fewer records in all than its floor of {floor:,}; "
                "ask its operator to check the export, or leave the site out",
            )
        origins = origins_of(submission.dataset, settings, self._home.folder)
        view = View.of(signed, origins, snapshot.dataset.records_in_period, snapshot.dataset.roles)
        # One transaction, so that two jobs that come together are compared with each other.
        with self._store.transaction():
            if self._store.entry(signed.id) is None:
                is_full = self._is_full(settings)
                self._store.add(signed, snapshot.name, view.model_dump_json(), records=view.records)
                risks = self.risks(self._entry(signed.id), settings.policy)
                if not risks and settings.policy.approves(submission):
                    self._store.approve(signed.id, "policy")
                elif is_full:
                    self._store.conclude(signed.id, Stage.REFUSED, _FULL)
                elif risks:
                    self._store.audit.add("held", signed.id, risks=risks)
        return None

    def objection_to(self, submission: Submission, settings: SiteSettings) -> str | None:
        """Before any data is read. The other parties are told."""
        job, dataset = submission.job, submission.dataset
        if settings.name not in submission.sites:
            return "it is not among the job's sites"
        if objection := settings.policy.objection_to(submission, settings.has_identities(dataset)):
            return objection
        if submission.continues:
            first = self._store.entry(submission.continues)
            earlier = first.signed.submission if first else None
            if problem := problem_with_continuing(earlier, submission):
                return problem
        if dataset not in settings.datasets:
            return f"it has no data set named {dataset}"
        if self._is_full(settings) and not settings.policy.approves(submission):
            return _FULL
        if job.is_private:
            return self.budgets.balance(frozenset({dataset}), settings).objection_to(job, dataset)
        return None

    def _refuse(self, signed: SignedJob, reason: str, detail: str = "") -> None:
        with self._store.transaction():
            if self._store.entry(signed.id) is None:
                self._store.add(signed, "", "")
                self._store.conclude(signed.id, Stage.REFUSED, reason)
                self._store.explain(signed.id, detail)

    def _take(self, dataset: str, sources: Sequence[Source], job: Job) -> Snapshot:
        if not job.traits.runs_in_rounds:
            return self.snapshots.take(dataset, sources, job)
        # A stream's files may be in the middle of a line.
        with self._copying, whole_lines(sources, self._home.state("admitting")) as copies:
            return self.snapshots.take(dataset, copies.sources, job)

    def _served(self, policy: Policy) -> list[tuple[View, str]]:
        since = time.time() - policy.compare_days * DAY if policy.compare_days else 0
        served = ((View.stored_with(entry), entry) for entry in self._store.served())
        # A stream opens results long after its approval, so that date does not age it.
        return [(view, one.id) for view, one in served if view.stream or (one.served or 0) >= since]

    def _entry(self, job_id: str) -> JobRecord:
        entry = self._store.entry(job_id)
        if entry is None:
            raise FedmineError(f"this site knows no job {job_id}")
        return entry


_FULL = "as many jobs wait for its operator as its max_waiting allows; submit the job again later"
_UNUSABLE = "{} cannot be read; its operator can see why with 'fedmine site check'"


def seal_of(entry: JobRecord, risks: Sequence[str]) -> str:
    """Stands for all that a person approves: the signed job, the snapshot, and the risks."""
    shown = [entry.signed.text, entry.snapshot, entry.view, list(risks)]
    return hashlib.sha256(json.dumps(shown).encode()).hexdigest()
