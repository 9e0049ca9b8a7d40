"""Which contrasts and which rows of precedence may be shown."""

from dataclasses import replace

import numpy as np
import polars as pl

from federation.arrays import Bools, Int64s
from federation.job.outcome import Outcome
from federation.kinds.groups import GROUP_COUNTS, GROUP_SIZES
from federation.names import item_name
from fedmine.analysis.item_lists import itemsets_of
from fedmine.publication.convention import Convention
from fedmine.publication.itemsets import without_small_cells
from fedmine.tables.contrasts import (
    IS_WHOLE,
    build_contrasts,
    group_sizes,
    is_listed,
    overall_counts,
)
from fedmine.tables.precedence import directed, opened_orders, with_ratios

_COUNTS = "count_a", "count_b"


def published_contrasts(outcome: Outcome, convention: Convention) -> tuple[pl.DataFrame, int]:
    """Each group's counts are checked as a result of its own. Also how many rows are withheld."""
    counts, sizes = outcome.opened[GROUP_COUNTS], outcome.opened[GROUP_SIZES]
    rows = counts.filter(IS_WHOLE)
    frequent, shown = _screened(outcome, rows, convention)
    if not outcome.job.is_private:
        counts = _without_small_strata(counts, sizes, convention)
    counts = counts.with_columns(
        pl.when(pl.Series(np.tile(shown, len(sizes)))).then(pl.col(_COUNTS))
    )
    counts = counts.filter(np.tile(frequent, len(sizes)))
    rounded = {
        name: table.with_columns(convention.rounded(pl.col(_COUNTS)))
        for name, table in {GROUP_COUNTS: counts, GROUP_SIZES: sizes}.items()
    }
    table = build_contrasts(replace(outcome, opened=outcome.opened | rounded), bound_hidden=False)
    return table.drop_nulls(_COUNTS), len(rows.filter(frequent & ~shown).filter(is_listed(outcome)))


def _screened(outcome: Outcome, rows: pl.DataFrame, convention: Convention) -> tuple[Bools, Bools]:
    """The rows that are frequent in either group once rounded, and those that may be shown."""
    frequent, fit = np.zeros(len(rows), np.bool_), np.ones(len(rows), np.bool_)
    overall = np.nan_to_num(overall_counts(outcome, rows["items"])).astype(np.int64)
    for column, size in zip(_COUNTS, group_sizes(outcome), strict=True):
        counts = rows[column].fill_null(0).to_numpy().clip(0, size)
        is_open = rows[column].is_not_null().to_numpy()
        group, order = _as_outcome(outcome, rows["items"], counts, size)
        frequent |= convention.rounded(counts) >= convention.least_count(group)
        fit[order] &= without_small_cells(group, convention, is_open[order])
        # The table of itemsets shows what is left outside the group.
        fit &= ~convention.is_small(overall - counts)
        fit &= ~convention.is_small(convention.rounded(overall) - convention.rounded(counts))
    return frequent, frequent & fit


def _as_outcome(
    outcome: Outcome, items: pl.Series, counts: Int64s, records: int
) -> tuple[Outcome, Int64s]:
    """One group as a result, and the row of `items` that each of its itemsets is."""
    labels = items.filter(items.list.len() == 1).list.first()
    names = dict(outcome.items["label", "name"].iter_rows())
    named = pl.Series("name", [names.get(one) or item_name(one) for one in labels], pl.String)
    itemsets, order = itemsets_of(items, labels, counts)
    group = replace(outcome, records=records, items=named.to_frame(), itemsets=itemsets)
    return group, order


def _is_unfit(cell: pl.Expr, convention: Convention) -> pl.Expr:
    return ((cell != 0) & (cell < convention.min_cell)).fill_null(False)


def _without_small_strata(
    counts: pl.DataFrame, sizes: pl.DataFrame, convention: Convention
) -> pl.DataFrame:
    """A stratum's counts are not shown, but a ratio over few strata could be solved for them."""
    for name in _COUNTS:
        own, size = (
            pl.col(name),
            pl.lit(sizes[name].gather(np.arange(len(sizes)).repeat(len(counts) // len(sizes)))),
        )
        shown, shown_size = convention.rounded(own), convention.rounded(size)
        cells = own, size - own, shown, shown_size - shown
        is_unfit = pl.any_horizontal(_is_unfit(cell, convention) for cell in cells)
        counts = counts.with_columns(pl.when(IS_WHOLE | ~is_unfit).then(own))
    return counts


def published_precedence(
    outcome: Outcome, convention: Convention, itemsets: pl.DataFrame
) -> tuple[pl.DataFrame, int]:
    """Of the pairs among the published `itemsets`. Also how many rows are withheld."""
    least, directions = convention.least_count(outcome), pl.col("before", "after")
    orders = opened_orders(outcome).filter(convention.rounded(pl.col("both")) >= least)
    tests = len(orders)
    orders = orders.with_columns(pl.when(convention.rounded(directions) >= least).then(directions))
    # What is in neither order is often a small cell. Without the reverse, it does not show.
    before, after, both = pl.col("before"), pl.col("after"), pl.col("both")
    rounded = directed(orders.with_columns(convention.rounded(pl.col("before", "after", "both"))))
    true = orders.filter(pl.any_horizontal(directions.is_not_null())).select(
        count=pl.when(pl.col("left") == rounded["first"]).then(before).otherwise(after),
        reverse=pl.when(pl.col("left") == rounded["first"]).then(after).otherwise(before),
        both=both,
    )

    def has_unfit(*cells: pl.Expr) -> pl.Series:
        is_unfit = pl.any_horizontal(_is_unfit(cell, convention) for cell in cells)
        return true.select(is_unfit).to_series() | rounded.select(is_unfit).to_series()

    count, reverse = pl.col("count"), pl.col("reverse")
    is_blank = has_unfit(reverse, both - count - reverse)
    shown = (
        rounded.with_columns(
            pl.when(~is_blank).then(reverse).alias("reverse"),
            most=pl.when(is_blank).then(both).otherwise(least),
            items=pl.concat_list("first", "then").list.sort(),
        )
        .filter(~has_unfit(count, both - count))
        .join(itemsets, on="items", how="semi")
    )
    table = with_ratios(shown.drop("most", "items"), shown["most"], tests)
    return table, len(rounded) - len(table)
