"""Who took part, and what each party learned. docs/security.md is the long form."""

from collections.abc import Iterable, Sequence

from federation.job.coalitions import IF_IDENTITIES, coalitions
from federation.job.disclosure_plan import plan_of
from federation.job.spec import Job
from federation.members.receipt import Receipt
from federation.members.roles import Roles
from fedmine.outputs.highlights import Highlight
from fedmine.outputs.report.markup import Html, element, paragraph, plain_table
from fedmine.outputs.report.overview import is_simulated
from fedmine.outputs.report.page import Section
from fedmine.result_data import ResultData

ORDER = 90
_TRUST = (
    "As long as parties follow the protocol and do not pool what they see, each learns only what "
    "is listed here."
)


def section(result: ResultData) -> Section:
    return disclosure_section(result.job, result.sites, result.findings.receipt)


def disclosure_section(job: Job, sites: Sequence[str], receipt: Receipt | None) -> Section:
    plan = plan_of(job, len(sites))
    heading = element(
        "h3", f"What {'private' if job.is_private else 'exact'} results can give away"
    )
    if not sites:
        intro = "One owner mined these records alone, so nothing went to another party."
        return Section("Disclosure", intro, [heading, _list(plan.implications)])
    intro = f"Every party holds this same result. {_TRUST}"
    if is_simulated(receipt):
        intro = (
            "This was a simulation: one person held every site's records and keys, so nothing was "
            f"hidden from them. What follows would hold between real sites. {_TRUST}"
        )
    # A result does not say how its sites named their records.
    widest = plan_of(job, len(sites), identities=True)
    opened = [
        [
            name.value + ("" if name in plan.opens else f", {IF_IDENTITIES}"),
            name.to_sites,
            name.to_coordinator,
        ]
        for name in widest.opens
    ]
    parties = [element("span", site, class_="party") for site in sites]
    return Section(
        "Disclosure",
        intro,
        [
            element("h3", "Who took part"),
            paragraph(*parties, element("span", "coordinator", class_="party hub")),
            paragraph(_committee(job, sites)),
            element("h3", "What this job could open"),
            _table(["value", "each site learns", "the coordinator learns"], opened),
            element("h3", "What running it shows besides"),
            _table(["who", "learns"], _besides(job)),
            element("h3", "If parties compare notes"),
            _table(["who", "could learn"], coalitions(job, len(sites), identities=None).items()),
            heading,
            _list([*plan.implications, *_inferences(job)]),
        ],
    )


def _committee(job: Job, sites: Sequence[str]) -> str:
    if len(sites) < 2:
        return "With one site there is no committee."
    seats = ", ".join(Roles.among(sites, job.committee).committee)
    told = f"The committee, which computes on shares of the records that have keys: {seats}."
    if job.traits.runs_in_rounds:
        told += " In a round that one of them missed, the next site by name took its seat."
    if "neutral_coordinator" in plan_of(job, len(sites)).permissions:
        told += " This job needs a coordinator that no site runs or colludes with."
    return told


def _besides(job: Job) -> list[list[str]]:
    rows = [
        ["every member", "the roster, and which sites are connected"],
        [
            "the job's parties",
            "its options, with every item that they name; why a site refused; and how long each "
            "step took, which hints at how much data a site has",
        ],
        ["the coordinator", "the options and the whole result, which it keeps"],
    ]
    if job.traits.runs_in_rounds:
        rows[1][1] += "; each round's period, sites and result, also of rounds that they missed"
        rows[2][1] += "; when each site is connected, has new records, or was restored"
    return rows


def _inferences(job: Job) -> list[str]:
    """Those that the approval text has no line for."""
    if job.is_private:
        return []
    told = [
        "A site knows its own items for each of its people, so from enough counts it can solve "
        "for another site's. Neither a floor nor rounding prevents that.",
        "A site that adds one person and runs the job again sees whether another site has them.",
    ]
    if job.traits.runs_in_rounds:
        told.append("The coordinator chooses each round's sites, and can cut rounds short.")
    return told


def _table(heads: list[str], rows: Iterable[Sequence[str]]) -> Html:
    shown = Highlight("", dict.fromkeys(heads, False), [*map(list, rows)])
    return element("div", plain_table(shown), class_="scroll prose")


def _list(lines: Iterable[str]) -> Html:
    return element("ul", *(element("li", line) for line in lines))
