"""What a reader must know about a job, in words. The terminal and the report share them."""

from collections.abc import Mapping, Sequence

import polars as pl

from federation.job.outcome import Findings, Local, Outcome
from federation.kinds.record_links import SEARCHED, STATISTICS
from federation.kinds.record_links.statistics import Statistics
from federation.linkage.summary import LINKAGE
from federation.privacy.uncertainty import Z
from federation.text import counted, printable
from fedmine.outputs.advice import rule_notes
from fedmine.outputs.privacy import finding_notes, noise_facts, noise_notes, privacy_line, roughly
from fedmine.result_data import ResultData
from fedmine.tables.contrasts import group_sizes
from fedmine.tables.higher_order import items_refusal
from fedmine.tables.registry import tables_of


def result_summary(result: ResultData) -> str:
    text = summary_text(result.outcome, result.tables(), result.absent())
    return "\n".join([text, *_untold_warnings(result.local, result.warnings)])


def summary_text(
    outcome: Outcome, tables: Mapping[str, pl.DataFrame], absent: Mapping[str, str]
) -> str:
    found = facts(outcome, tables, absent)
    width = max(12, *map(len, found)) + 2
    lines = [f"{label:<{width}}{value}" for label, value in found.items()]
    return "\n".join(
        printable(line) for line in lines + notes(outcome) + table_notes(outcome, tables)
    )


def provenance(findings: Findings) -> dict[str, str]:
    """Of a job between organisations: which it was, who asked, and under which cards."""
    if (receipt := findings.receipt) is None or not receipt.signed_job:
        return {}
    from federation.node.signed_job import SignedJob  # `mine` loads no cryptography

    submission = SignedJob.decode(receipt.signed_job).submission
    return {
        "job_id": receipt.job_id,
        "dataset": submission.dataset,
        "submitter": submission.submitter,
        "submitted": submission.submitted.isoformat(),
        "roster": receipt.roster,
        "digest": receipt.digest,
    }


def facts(
    outcome: Outcome, tables: Mapping[str, pl.DataFrame], absent: Mapping[str, str]
) -> dict[str, str]:
    found = {"Records": f"{roughly(outcome)}{outcome.records:,}"}
    if (noise := outcome.uncertainty) is not None:
        found["Records"] += f" (±{Z * noise.record_deviation:,.0f})"
    if outcome.job.has_cohort:
        found["Records"] += cohort_phrase(outcome.job.within, outcome.job.cohort)
    elif outcome.sites and outcome.shared_records is not None:
        found["Records"] += f", of which {outcome.shared_records:,} are shared"
    if outcome.sites:
        found["Sites"] = ", ".join(outcome.sites)
    if LINKAGE in outcome.opened:
        found["Linkage"] = _linkage(outcome.opened[LINKAGE])
    if outcome.job.groups:
        found["Groups"] = groups_line(outcome)
    found |= {name.capitalize(): text for name, text in outcome.job.grounds.items()}
    found["Privacy"] = privacy_line(outcome)
    found["Threshold"] = counted(outcome.min_count, "record")
    if outcome.records:
        found["Threshold"] += f" ({100 * outcome.min_count / outcome.records:.4g}%)"
    found |= noise_facts(outcome)
    for name, table in tables_of(outcome).items():
        if name in absent:
            found[table.title] = f"absent: {absent[name]}"
        elif table.size is not None:
            found[table.title] = table.size(outcome)
        elif name in tables:
            found[table.title] = f"{len(tables[name]):,}"
    if STATISTICS in outcome.opened:
        found["Record links"] = _links(outcome)
    return found


def cohort_phrase(within: Sequence[str], cohort: str | None) -> str:
    """Follows a number of records."""
    phrase = f" with {' and '.join(within)}" if within else ""
    return phrase + (f" where {' '.join(cohort.split())}" if cohort else "")


def groups_line(outcome: Outcome) -> str:
    a, b = (
        f"{group} ({roughly(outcome)}{counted(size, 'record')})"
        for group, size in zip(outcome.job.groups, group_sizes(outcome), strict=True)
    )
    return f"a: {a}; b: {b}" + (f"; within {outcome.job.strata}" if outcome.job.strata else "")


def _linkage(linkage: pl.DataFrame) -> str:
    people = linkage.filter(what="people")
    line = f"{people['count'][1:].sum():,} of {people['count'].sum():,} people at two or more sites"
    unclear = linkage.filter(pl.col("what") != "people", pl.col("count") > 0)["what", "count"]
    return line + "".join(f"; {counted(count, f'{what} record')}" for what, count in unclear.rows())


def notes(outcome: Outcome) -> list[str]:
    declared = [note for table in tables_of(outcome).values() for note in table.notes(outcome)]
    return _search_notes(outcome) + declared + _link_notes(outcome)


def table_notes(outcome: Outcome, tables: Mapping[str, pl.DataFrame]) -> list[str]:
    refusal = items_refusal(outcome, tables["higher_order"]) if "higher_order" in tables else None
    told = [f"Higher order has only the paths through record links: {refusal}."] if refusal else []
    if "contrasts" in tables and not tables["contrasts"]["significant"].any():
        told.append("No itemset is shown to differ between the groups.")
    return told + finding_notes(tables) + rule_notes(outcome, tables)


def _untold_warnings(local: Local, told: Sequence[str]) -> list[str]:
    """What a real site found in its own data during the job. It stays out of the report."""
    texts = (text for _, text in local.warnings)
    return [printable(f"Here, {text}.") for text in texts if not any(text in one for one in told)]


def _links(outcome: Outcome) -> str:
    shape = Statistics.of(outcome.opened[STATISTICS])
    return (
        f"{counted(shape.edges, 'tie')} among {counted(shape.records, 'record')}; "
        f"{counted(shape.left_out, 'value')} of more than {outcome.job.max_link_size:,} records "
        "left out"
    )


def _link_notes(outcome: Outcome) -> list[str]:
    if SEARCHED not in outcome.opened:
        return []
    order, size = outcome.opened[SEARCHED].row(0)
    if outcome.job.link_order <= order and outcome.job.max_higher_size <= size:
        return []
    return [
        f"Paths through record links were counted up to order {order} and {size} items; "
        "run the job again for more."
    ]


def _search_notes(outcome: Outcome) -> list[str]:
    if not outcome.records:
        return ["The data has no records."]
    noise = outcome.uncertainty
    told = [] if noise is None else noise_notes(outcome, noise)
    if not outcome.itemsets.levels:
        return told or [_nothing_frequent(outcome)]
    if outcome.stopped_at_max_size:
        patterns = "itemsets" if outcome.job.traits.finds_itemsets else "patterns"
        told.append(
            f"The search stopped at max_size {outcome.job.max_size}, and larger {patterns} may be "
            "frequent too. Raise max_size, or set it to 'all'."
        )
    return told


def _nothing_frequent(outcome: Outcome) -> str:
    cause = f"Nothing is frequent: no item is in {outcome.min_count:,} or more records."
    if outcome.min_count == 1:
        return f"{cause} Check the layout and the columns that were read."
    return f"{cause} Set a lower min_support or min_count."
