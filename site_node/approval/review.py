"""An operator's look at a job, and the decision. It works whether or not the node is running."""

from federation.errors import FedmineError, PartyLostError
from federation.node.audit import at_terminal
from federation.node.signed_job import OPEN_STATES, SignedJob, State, Submission
from federation.wire.wire_pb2 import JobReport
from site_node.approval.brief import Brief, brief_of
from site_node.approval.gate import Gate, seal_of
from site_node.approval.holds import View
from site_node.approval.job_store import JobRecord, JobStore, Stage
from site_node.home import SiteHome
from site_node.network.coordinator_client import Asker
from site_node.network.diagnosis import diagnose
from site_node.policy import advice_on


class Review:
    def __init__(self, home: SiteHome, store: JobStore) -> None:
        self._home, self._store = home, store
        self._gate = Gate(home, store)

    def waiting(self) -> list[str]:
        return [entry.id for entry in self._store.open_entries() if entry.stage == Stage.WAITING]

    def missed(self, patience: float) -> list[JobReport] | None:
        """The jobs that came while the node is away, unchecked. None if the node is connected."""
        membership = self._home.membership()
        with Asker(membership, patience) as asker:
            if membership.identity.name in asker.greet().connected:
                return None
            waiting = (report for report in asker.jobs() if report.state == State.WAITING)
            return [report for report in waiting if self._store.entry(report.id) is None]

    def notices(self) -> list[str]:
        """Of each job that waits for a permission, even if it is approved."""
        return [
            f"{'stream' if entry.is_stream else 'job'} {entry.id} of release 0.1.0 is exact, and "
            f"waits until you {advice_on(awaited)}"
            for entry in self._store.open_entries()
            if (awaited := self._gate.awaited_by(entry))
        ]

    def waits(self, job_id: str) -> bool:
        return self._entry(job_id).stage == Stage.WAITING

    def is_approved(self, job_id: str) -> bool:
        return self._entry(job_id).stage in (Stage.APPROVED, Stage.SUCCEEDED)

    def brief(self, job_id: str) -> Brief:
        entry = self._entry(job_id)
        if entry.stage != Stage.WAITING:
            why = entry.detail or entry.reason
            raise FedmineError(f"job {job_id} does not wait for approval ({entry.stage}: {why})")
        settings, view = self._home.settings(), View.stored_with(entry)
        sources = settings.datasets.get(entry.signed.submission.dataset, ())
        balance = None if view.is_exact else self._gate.budgets.balance(view.origins, settings)
        risks = self._gate.risks(entry, settings.policy)
        seal = seal_of(entry, risks)
        return brief_of(entry.signed, view, sources, settings.policy, balance, risks, seal)

    def approve(self, job_id: str, seal: str, by: str | None = None) -> None:
        """`seal` is that of the brief which was shown, and `by` names the person for the log."""
        self._gate.approve(job_id, seal, by or at_terminal())

    def reject(self, job_id: str, reason: str, by: str | None = None) -> None:
        self._gate.reject(self._entry(job_id).id, reason, by or at_terminal())

    def objection_to(self, submission: Submission) -> str | None:
        """Why this site would refuse a job that is yet to be submitted."""
        return self._gate.objection_to(submission, self._home.settings())

    def _entry(self, job_id: str) -> JobRecord:
        """A job that the node has not yet recorded is fetched, and checked in the same way."""
        if entry := self._store.entry(job_id):
            return entry
        membership = self._home.membership()
        try:
            with Asker(membership) as asker:
                report = asker.show(job_id)
                if report.state in OPEN_STATES:
                    report.order = report.order or asker.order(job_id)
        except PartyLostError as error:
            raise FedmineError(
                f"job {job_id} has not come to this site, and the {diagnose(membership, error)}"
            ) from None
        if report.state == State.UNKNOWN:
            raise FedmineError(f"this site takes part in no job {job_id}; see 'fedmine job list'")
        if report.state not in OPEN_STATES:
            raise FedmineError(f"job {job_id} is over; see 'fedmine job show'")
        signed = SignedJob.decode(report.order)
        if signed.id != job_id:
            raise FedmineError(f"the coordinator sent another job than {job_id}; tell its operator")
        return self._gate.admit(signed, membership.roster)
