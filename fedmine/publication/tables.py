"""The tables of a publication, built anew from the counts that may be shown."""

from dataclasses import dataclass, field, replace

import polars as pl

from federation.counting.itemsets import Itemsets, Level
from federation.errors import FedmineError, LimitError
from federation.job.outcome import Outcome
from fedmine.publication.convention import Convention
from fedmine.publication.itemsets import screen_itemsets
from fedmine.publication.sequences import screen_sequences
from fedmine.publication.study import published_contrasts, published_precedence
from fedmine.tables.registry import tables_of
from fedmine.tables.select import with_significance

PUBLISHED = {
    screen_itemsets: ("itemsets", "rules"),
    screen_sequences: ("sequences", "sequence_rules"),
}
"""Each screen, and the tables that follow from its counts alone. A study's have their own."""


@dataclass
class Publication:
    convention: Convention
    records: int
    tables: dict[str, pl.DataFrame] = field(default_factory=dict)
    withheld: dict[str, int] = field(default_factory=dict)
    """How many rows of each table."""
    left_out: list[str] = field(default_factory=list)


def publication_of(outcome: Outcome, convention: Convention) -> Publication:
    if outcome.job.is_private:
        convention = convention.model_copy(update={"round_to": 1})
    publication = Publication(convention, convention.rounded(outcome.records))
    present = tables_of(outcome)
    screens = {screen: names for screen, names in PUBLISHED.items() if names[0] in present}
    if not screens:
        raise FedmineError(
            f"a result of kind {outcome.job.kind!r} has no table that can be checked for small "
            "cells; only itemsets, sequences and their rules can be published"
        )
    if min(outcome.records, publication.records) < convention.min_cell:
        raise FedmineError(
            f"the number of records, true or rounded, is below min_cell {convention.min_cell:,}, "
            "so nothing can be published; mine more records"
        )
    too_long = {}
    for screen, names in screens.items():
        frequent, shown = screen(outcome, convention)
        for name in names:
            try:
                whole, table = (
                    present[name].build(one).filter(pl.col("count") > 0)
                    for one in (frequent, shown)
                )
            except LimitError as refusal:
                too_long[name] = f"{name}: {refusal}"
                continue
            if outcome.job.is_private:  # what counts as noise depends on the size of the search
                table = whole.join(table, on=[*_lists_of(table)], how="semi")
            if name == "rules":
                table = with_significance(_searched(frequent), table)
            publication.tables[name] = _in_neutral_order(_widened(table, convention))
            publication.withheld[name] = max(0, len(whole) - len(table))
    study = {}
    if "contrasts" in present:
        study["contrasts"] = published_contrasts(outcome, convention)
    if "precedence" in present:
        itemsets = publication.tables["itemsets"]
        study["precedence"] = published_precedence(outcome, convention, itemsets)
    for name, (table, withheld) in study.items():
        publication.tables[name], publication.withheld[name] = _widened(table, convention), withheld
    publication.left_out = [
        *(too_long.get(name, name) for name in present if name not in publication.tables),
        *["mind_map and skeleton"] * (outcome.weights is not None),
    ]
    return publication


def _searched(frequent: Outcome) -> Outcome:
    """Only for counting the tests: withheld itemsets were searched too."""
    levels = (
        Level(level.stored[level.counts > 0], level.counts[level.counts > 0])
        for level in frequent.itemsets.levels
    )
    return replace(frequent, itemsets=Itemsets(tuple(levels)))


def _widened(table: pl.DataFrame, convention: Convention) -> pl.DataFrame:
    """An interval that would begin at a small count begins at 0."""
    low = pl.col("^.*count(_a|_b)?_low$")
    return table.with_columns(low * (low >= convention.min_cell))


def _in_neutral_order(table: pl.DataFrame) -> pl.DataFrame:
    """Items are numbered by their true counts, and an Enum lists the withheld ones too."""
    lists = _lists_of(table)
    table = table.with_columns(
        pl.col(name).cast(pl.List(pl.List(pl.String))).list.eval(pl.element().list.sort())
        if dtype.inner == pl.List
        else pl.col(name).cast(pl.List(pl.String)).list.sort()
        for name, dtype in lists.items()
    )
    best = next(name for name in ("lift_low", "lift", "count") if name in table)
    return table.sort(-pl.col(best), *lists)


def _lists_of(table: pl.DataFrame) -> dict[str, pl.List]:
    return {name: dtype for name, dtype in table.schema.items() if isinstance(dtype, pl.List)}
