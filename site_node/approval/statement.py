"""What each budget has paid for, as data for any page or terminal."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from federation.errors import FedmineError
from federation.privacy.accounting import Cost
from federation.text import counted
from site_node.approval.balance import LEAST_EPSILON, Balance
from site_node.approval.budget import Budgets
from site_node.approval.charges import RECOVERED, RUNNING, Charge, DamagedLedgerError
from site_node.approval.holds import View
from site_node.approval.job_store import JobRecord, JobStore, Stage
from site_node.home import SiteHome

HEADINGS = (
    *("Job", "Attempt", "When (UTC)", "By", "Data set"),
    *("Epsilon", "Used", "Total", "Outcome"),
)


@dataclass(frozen=True)
class Line:
    """One attempt at a private job."""

    charge: Charge
    submitter: str
    outcome: str
    total: float
    """The budget's ε that is spent, up to and with this attempt."""


@dataclass(frozen=True)
class Statement:
    balance: Balance
    lines: Sequence[Line]
    exact_jobs: Sequence[JobRecord]
    """Those that began on the same data. No budget bounds them."""

    @property
    def title(self) -> str:
        if datasets := self.balance.datasets:
            return ", ".join(datasets) + (" (one budget)" if datasets[1:] else "")
        gone = [line.charge.dataset for line in self.lines]
        gone += [entry.signed.submission.dataset for entry in self.exact_jobs]
        return f"{', '.join(dict.fromkeys(gone))} (no longer in site.toml)"

    @property
    def figures(self) -> dict[str, str]:
        balance, policy = self.balance, self.balance.policy
        job, taken = balance.usual_job, balance.taken
        room, most = balance.room_for(job.cost), balance.largest_epsilon(2 * job.cost.delta)
        left = f"{counted(room, 'job')} at epsilon {job.epsilon:g}"
        if not room:
            left = f"one job at epsilon {most:g}" if most >= LEAST_EPSILON else "nothing"
        figures = {
            "spent": f"epsilon {balance.epsilon_of(taken):.2f} of {policy.budget:g}, "
            f"delta {taken.delta:.2g} of {policy.total_delta:g}",
            "left": left,
        }
        if self.exact_jobs:
            figures["exact"] = f"{counted(len(self.exact_jobs), 'job')}, which no budget bounds"
        return figures | ({"note": self.notice} if self.notice else {})

    def rows(self, last_exact: int | None = None) -> list[tuple[str, ...]]:
        """Under `HEADINGS`: the private jobs, and all the exact ones or the last so many."""
        exact = self.exact_jobs[-last_exact:] if last_exact else self.exact_jobs
        return [*map(_private_row, self.lines), *map(_exact_row, exact)]

    @property
    def notice(self) -> str | None:
        """If its data sets are gone, one of the others may be the same people, renamed."""
        names = [charge.dataset for charge in self.balance.charges if charge.taken.rho]
        if self.balance.datasets or not names:
            return None
        return (
            f"{names[-1]} has spent from its budget, and is no longer in site.toml; if a data set "
            f'holds the same people, give it shares_budget_with = "{names[-1]}"'
        )


def statements_of(home: SiteHome, store: JobStore) -> list[Statement]:
    views = [(entry, View.stored_with(entry)) for entry in store.begun()]
    exact = [(entry, view.origins) for entry, view in views if view.is_exact]
    settings = home.settings()
    try:
        balances = Budgets(home, store).balances(settings)
    except DamagedLedgerError as error:
        raise FedmineError(f"{home.folder}: {error}") from None
    for entry, origins in exact:  # of data sets that are gone
        if not any(origins & balance.origins for balance in balances):
            origins |= {entry.signed.submission.dataset}
            balances.append(Balance([], origins, [], settings.policy))
    return [
        Statement(
            balance,
            _lines_of(balance, store),
            [entry for entry, origins in exact if origins & balance.origins],
        )
        for balance in balances
    ]


def _lines_of(balance: Balance, store: JobStore) -> list[Line]:
    lines, total = [], Cost()
    for charge in balance.charges:
        if charge.taken.rho:
            entry, total = store.entry(charge.job), total + charge.taken
            submitter = entry.signed.submission.submitter if entry and entry.served else ""
            lines.append(
                Line(charge, submitter, _outcome(charge, entry), balance.epsilon_of(total))
            )
    return lines


def _private_row(line: Line) -> tuple[str, ...]:
    charge = line.charge
    share = charge.taken.rho / charge.whole.rho
    used = f"{share:.0%}" if share >= 0.01 else "<1%"
    return (
        *(charge.job, str(charge.attempt), _time(charge.time), line.submitter),
        *(charge.dataset, f"{charge.epsilon:g}", used, f"{line.total:.2f}", line.outcome),
    )


def _exact_row(entry: JobRecord) -> tuple[str, ...]:
    submission, when = entry.signed.submission, _time(entry.served or 0)
    outcome = "running" if entry.stage == Stage.APPROVED else entry.stage
    return (
        *(entry.id, str(entry.attempt), when, submission.submitter, submission.dataset),
        *("exact", "-", "-", outcome),
    )


def _time(seconds: float) -> str:
    return f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%d %H:%M}"


def _outcome(charge: Charge, entry: JobRecord | None) -> str:
    if charge.state == RUNNING:
        return "running: all is reserved"
    if charge.state == RECOVERED or entry is None:
        return "missing from a restored ledger"
    has_ended_it = entry.attempt == charge.attempt and entry.stage != Stage.APPROVED
    return entry.stage if has_ended_it else "cut off"
