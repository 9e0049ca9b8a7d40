"""The top of the report: the headline figures, and what the reader must know first."""

from collections.abc import Sequence

from federation.job.spec import Job
from federation.members.receipt import Receipt
from federation.text import counted
from fedmine.outputs import summary
from fedmine.outputs.privacy import privacy_line, roughly
from fedmine.outputs.report.markup import Html, definitions, element, note, tiles
from fedmine.result_data import ResultData
from fedmine.tables.find_items import named
from fedmine.tables.registry import tables_of


def overview(result: ResultData, more_notes: Sequence[str]) -> list[Html]:
    declared = tables_of(result.outcome)
    figures: dict[str, int | str] = {"Records": f"{roughly(result.outcome)}{result.records:,}"}
    if result.sites and not result.job.has_cohort and result.outcome.shared_records is not None:
        figures["Held by several sites"] = int(result.outcome.shared_records)
    figures |= {declared[name].title: len(table) for name, table in result.tables().items()}
    absent = [
        f"{declared[name].title} absent: {reason}." for name, reason in result.absent().items()
    ]
    remarks = [*absent, *summary.notes(result.outcome), *result.warnings, *more_notes]
    return [*purpose_of(result.job), tiles(figures), *map(note, remarks)]


def purpose_of(job: Job) -> list[Html]:
    given = {name.capitalize(): text for name, text in job.grounds.items()}
    return [element("div", definitions(given), class_="purpose")] if given else []


def is_simulated(receipt: Receipt | None) -> bool:
    """Release 0.1.0 stored no receipt, so of its results the page says neither."""
    return receipt is not None and not receipt.signed_job


def owners_of(sites: Sequence[str], receipt: Receipt | None) -> str:
    if not sites:
        return "Mined alone"
    how = "Simulated on one machine, as" if is_simulated(receipt) else "Mined across"
    return f"{how} {counted(len(sites), 'site')}"


def subtitle_of(result: ResultData) -> str:
    owners = owners_of(result.sites, result.findings.receipt)
    return (
        f"{owners}. The result is {privacy_line(result.outcome)}. A pattern is frequent in "
        f"{roughly(result.outcome)}{result.min_count:,} or more records."
    )


def cohort_of(result: ResultData) -> str:
    """The end of a title. A code is shown by its label."""
    items, names = result.outcome.items, []
    for pattern in result.job.within:
        labels = items["label"].filter(named(items, [pattern]))
        names.append(labels[0] if len(labels) == 1 and "*" not in pattern else pattern)
    return summary.cohort_phrase(names, result.job.cohort)
