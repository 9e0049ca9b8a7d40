"""What an operator must know before approving a job, as data for any page or terminal."""

from collections.abc import Sequence
from dataclasses import dataclass

from federation.job.coalitions import coalitions
from federation.job.disclosure_plan import plan_of
from federation.job.spec import Job
from federation.members.roles import Roles
from federation.node.signed_job import SignedJob
from federation.tally.disclosures import Disclosure
from site_node.approval.balance import Balance
from site_node.approval.holds import View
from site_node.policy import Policy, advice_on
from site_node.reading.source import Source

_IN_WORDS = (
    *("epsilon", "delta", "exact", "cohort", "groups", "strata", "precedence"),
    *("purpose", "reference"),
)
"""The options that have a heading of their own."""
_NO_ROOM = "it no longer fits, and will be refused unless you raise the budget"


@dataclass(frozen=True)
class Brief:
    signed: SignedJob
    warning: str
    """To be read before all else. Empty for a private job."""
    terms: dict[str, str]
    """What is asked, and of which records here, by heading."""
    disclosures: Sequence[Disclosure]
    implications: Sequence[str]
    coalitions: Sequence[str]
    """Who must not compare notes, and what they would learn."""
    risks: Sequence[str]
    """Why the job is held for a person, whatever the rules say."""
    seal: str
    """An approval quotes it, and so covers only this job, on this snapshot, with these risks."""
    balance: Balance | None
    """Only a private job has one."""

    @property
    def cautions(self) -> dict[str, Sequence[str]]:
        """The implications, coalitions and risks that there are, by heading."""
        implied = "What exact results can imply" if self.warning else "What the noise protects"
        lists = {
            implied: self.implications,
            "Who must not compare notes": self.coalitions,
            "Held for a person, whatever the rules say": self.risks,
        }
        return {heading: texts for heading, texts in lists.items() if texts}


def terms_of(signed: SignedJob) -> dict[str, str]:
    """Those that are the same at every party."""
    submission, usual = signed.submission, Job().model_dump(mode="json")
    chosen = submission.job.model_dump(mode="json").items()
    shown = {
        name: value for name, value in chosen if value != usual[name] and name not in _IN_WORDS
    }
    shown |= {name: getattr(submission.job, name) for name in {"taxonomy", "start_from"} & {*shown}}
    options = [f"{name} = {_written(value)}" for name, value in shown.items()]
    terms = {"purpose": "none given"} | submission.job.grounds
    terms["mines"] = f"{submission.job.kind} in the data set {submission.dataset}"
    if submission.continues:
        terms["goes on"] = f"with the stream of job {submission.continues}"
    terms |= _study_terms(submission.job)
    committee = Roles.among(submission.sites, submission.job.committee).committee
    return terms | {
        "privacy": _privacy_of(submission.job),
        "sites": ", ".join(submission.sites),
        "committee": f"{', '.join(committee)}, which compute on shares of the records with keys",
        "options": "; ".join(options) or "the defaults",
    }


def _written(value: object) -> str:
    if isinstance(value, float):  # 1.1% is held as 0.011000000000000001
        return f"{value:.15g}"
    return "all" if value is None else str(value)


def brief_of(
    signed: SignedJob,
    view: View,
    sources: Sequence[Source],
    policy: Policy,
    balance: Balance | None,
    risks: Sequence[str],
    seal: str,
) -> Brief:
    job, sites = signed.submission.job, signed.submission.sites
    terms = terms_of(signed) | {
        "here": f"{view.records:,} records{_which_records(job, policy)}",
        "frequent": f"{_threshold_of(job)}; this site refuses fewer than {policy.floor}",
    }
    identities = bool(view.roles)
    if identities:
        terms["matches"] = f"people with other sites' by identity: {', '.join(view.roles)}"
    plan = plan_of(job, len(sites), identities=identities)
    groups = [
        f"{who.capitalize()} could together learn {facts}."
        for who, facts in coalitions(job, len(sites), identities=identities).items()
    ]
    if balance:
        terms |= {"unit": _unit_of(sources)} | _budget_terms(signed, balance)
        return Brief(signed, "", terms, plan.opens, plan.implications, groups, risks, seal, balance)
    terms["budget"] = "none applies, and nothing bounds what exact jobs add up to"
    if awaited := policy.awaited_by(signed.submission, identities):
        terms["needs"] = f"you to {advice_on(awaited)}; until then it waits"
    warning, *implications = plan.implications
    return Brief(signed, warning, terms, plan.opens, implications, groups, risks, seal, None)


def _study_terms(job: Job) -> dict[str, str]:
    terms = {}
    if job.cohort:
        terms["cohort"] = f"only the records that meet {job.cohort}"
        if job.period_bounds != (None, None):
            terms["cohort"] += ", judged by their lines of all times, also outside the period"
    if job.groups:
        terms["groups"] = (
            f"compares the records that meet {' with those that meet '.join(job.groups)}"
        )
    if job.strata:
        terms["strata"] = f"compares them again within each item that fits {job.strata}"
    if job.precedence:
        terms["order"] = "counts which item of each frequent pair came first, by the sites' times"
    return terms


def _privacy_of(job: Job) -> str:
    if job.is_private:
        return f"private, with epsilon {job.epsilon:g} and delta {2 * job.cost.delta:g}"
    return "exact, with no noise"


def _unit_of(sources: Sequence[Source]) -> str:
    units = [
        f"all lines with the same {' and '.join(source.key)}, here and at the other sites"
        if source.key
        else f"the lines with the same {' and '.join(source.id)}, here alone"
        if source.id
        else "one basket or row, here alone"
        for source in sources
    ]
    return f"one record: {'; or '.join(dict.fromkeys(units)) or 'as site.toml described it'}"


def _budget_terms(signed: SignedJob, balance: Balance) -> dict[str, str]:
    job, dataset = signed.submission.job, signed.submission.dataset
    others = ", ".join(name for name in balance.datasets if name != dataset)
    after = balance.standing(job, more=1) if balance.fits(job.cost) else _NO_ROOM
    return {
        "budget": balance.standing(job) + (f"; shared with {others}" if others else ""),
        "after it": after,
    }


def _which_records(job: Job, policy: Policy) -> str:
    if not job.traits.runs_in_rounds:
        return ", as they were when the job arrived"
    return (
        f" now, and all that come until the stream is stopped; every {job.every} a round, "
        f"if it has {policy.floor} new records from here and {policy.least_in_round} sites"
    )


def _threshold_of(job: Job) -> str:
    if job.traits.runs_in_rounds:
        share, least = float(job.round_support) * 100, job.threshold(0)
        return f"in at least {share:g}% of a round's records, and at least {least:,}"
    if job.top_k:
        given = f", {_usual_threshold_of(job)}" if job.has_threshold else ""
        return f"among the {job.top_k:,} commonest, and never below a site's floor{given}"
    own = [
        f"{support:,} records" if isinstance(support, int) else f"{support * 100:g}%"
        for support in job.own_supports
    ]
    return ", or in ".join([_usual_threshold_of(job), *dict.fromkeys(own)])


def _usual_threshold_of(job: Job) -> str:
    if job.min_count is not None:
        return f"in at least {job.min_count:,} records"
    if job.min_support is not None:
        return f"in at least {job.min_support * 100:g}% of all records"
    return "in at least 1% of all records, and at least 10"
