"""Two results side by side, with bounds where one has not opened an itemset."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from federation.arrays import Bools, Floats, Int32Matrix, Int32s
from federation.counting.itemsets import find_rows
from federation.counting.tables import measure_column
from federation.errors import FedmineError
from federation.job.outcome import Outcome
from federation.kinds.hierarchy.categories import categories_of
from federation.kinds.numbers.bins import BINS
from federation.names import column_name, item_name
from federation.steps.vocabulary import is_chosen, places_in
from fedmine.analysis.intervals import Intervals
from fedmine.analysis.item_lists import Labels
from fedmine.tables.hierarchy import listed_by_size

STATES = pl.Enum(["counted", "rare", "left out"])
_COUNTED, _RARE, _LEFT_OUT = range(3)


@dataclass(frozen=True)
class _Known:
    """What one result says of the itemsets of one size; NaN where it says nothing."""

    count: Floats
    low: Floats
    high: Floats
    state: Int32s
    listed: Bools
    """Whether its own table has the itemset. The other counts still give bounds."""


def compare_outcomes(a: Outcome, b: Outcome) -> pl.DataFrame:
    """The surest change first."""
    for outcome in a, b:
        if not outcome.job.traits.finds_itemsets:
            raise FedmineError(
                f"a result of kind {outcome.job.kind!r} has no itemsets; compare two that have"
            )
        if not outcome.records:
            raise FedmineError("a result of no records has no supports; compare two that have some")
    # A private job opens no spelling, so an exact one's is the better.
    spelt = [one.items for one in sorted((b, a), key=lambda one: one.job.is_private)]
    items = pl.concat(spelt).unique("name", keep="first").sort("name")
    levels = _all_itemsets(items["name"], a, b)
    table = Labels(items["label"]).lists(levels).cast(pl.List(pl.String)).alias("items").to_frame()
    is_listed = np.zeros(len(table), np.bool_)
    for side, own, other in ("a", a, b), ("b", b, a):
        known = _known(own, items["name"], levels, _is_left_out(items, own, other))
        count, low, high, state, listed = (
            np.concatenate([vars(level)[name] for level in known]) for name in vars(known[0])
        )
        is_listed |= listed
        columns = {
            f"count_{side}": measure_column(count).cast(pl.Int64),
            f"support_{side}": measure_column(count / own.records),
            f"support_{side}_low": measure_column((low / own.records).clip(max=1)),
            f"support_{side}_high": measure_column((high / own.records).clip(max=1)),
            f"state_{side}": STATES.categories.gather(state).cast(STATES),
        }
        table = table.with_columns(**columns)
    table = table.filter(is_listed).with_columns(
        change=pl.col("support_b") - pl.col("support_a"),
        change_low=pl.col("support_b_low") - pl.col("support_a_high"),
        change_high=pl.col("support_b_high") - pl.col("support_a_low"),
    )
    surest = pl.max_horizontal("change_low", -pl.col("change_high"))
    first = "items", "support_a", "support_b", "change", "change_low", "change_high"
    return table.select(*first, pl.exclude(first)).sort(
        surest, descending=True, nulls_last=True, maintain_order=True
    )


def _all_itemsets(names: pl.Series, *outcomes: Outcome) -> list[Int32Matrix]:
    """Those of either result, by size, as sorted rows of places in `names`."""
    numbers, levels = [places_in(names, one.items["name"]) for one in outcomes], []
    for size in range(1, max(1, *(len(one.itemsets.levels) for one in outcomes)) + 1):
        parts = zip(numbers, outcomes, strict=True)
        rows = np.sort(np.vstack([own[one.itemsets.of_size(size).members] for own, one in parts]))
        rows = rows[np.lexsort(rows.T[::-1])]
        levels.append(rows[np.diff(rows, axis=0, prepend=-1).any(axis=1)])
    return levels


def _is_left_out(items: pl.DataFrame, own: Outcome, other: Outcome) -> Bools:
    """What a job could not have found: not chosen, or another job's bins or categories."""
    names, binned = items["name"], list(map(column_name, own.job.bins))
    is_foreign = names.is_in(_made_by(other)) | items["column"].is_in(binned).fill_null(False)
    is_missing: Bools = (is_foreign & ~names.is_in(_made_by(own))).to_numpy()
    return is_missing | ~is_chosen(names, own.job)


def _made_by(outcome: Outcome) -> list[str]:
    bins = map(item_name, outcome.opened[BINS]["item"]) if BINS in outcome.opened else ()
    taxonomy = outcome.job.taxonomy
    return [*bins, *map(item_name, () if taxonomy is None else categories_of(taxonomy).labels)]


def _known(
    outcome: Outcome, names: pl.Series, levels: list[Int32Matrix], left_out: Bools
) -> list[_Known]:
    numbers, intervals = places_in(outcome.items["name"], names), Intervals.of(outcome)
    known: list[_Known] = []
    own_listed = listed_by_size(outcome)
    for size, members in enumerate(levels, 1):
        own = outcome.itemsets.of_size(size)
        rows = own.find(np.sort(numbers[members]))
        is_counted, is_unknown = rows >= 0, left_out[members].any(axis=1)
        low, high = np.zeros(len(members)), np.full(len(members), np.inf)
        is_tried, has_rare = _was_searched(outcome, names, members), np.zeros(len(members), bool)
        for place in range(size if size > 1 else 0):
            below = known[-1]
            parts = find_rows(levels[size - 2], np.delete(members, place, axis=1))
            is_tried &= (parts >= 0) & (below.state[parts] == _COUNTED)
            has_rare |= (parts >= 0) & (below.state[parts] == _RARE)
            high = np.where(parts >= 0, np.fmin(high, below.high[parts]), high)
            if intervals is None:
                overlap = below.low[parts] + known[0].low[members[:, place]] - outcome.records
                low = np.fmax(low, overlap)
        high = np.where(is_tried, np.minimum(high, _most_if_rare(outcome, size)), high)
        low[is_unknown] = high[is_unknown] = np.nan
        state = np.where((is_tried | has_rare) & ~is_unknown, _RARE, _LEFT_OUT).astype(np.int32)
        count, counts = np.full(len(members), np.nan), own.counts[rows[is_counted]]
        count[is_counted] = low[is_counted] = high[is_counted] = counts
        state[is_counted] = _COUNTED
        if intervals is not None:
            around = intervals.around(size, counts)
            low[is_counted], high[is_counted] = around.low, around.high
        listed = is_counted.copy()
        if len(own):
            listed &= own_listed[size - 1][rows]
        known.append(_Known(count, low, high, state, listed))
    return known


def _was_searched(outcome: Outcome, names: pl.Series, members: Int32Matrix) -> Bools:
    """Whether the job would have tested each itemset, if its subsets were frequent."""
    job, noise, size = outcome.job, outcome.uncertainty, members.shape[1]
    reached = size <= (job.max_size or size) and (noise is None or size in noise.sizes)
    searched = np.full(len(members), reached)
    if size == 2 and job.taxonomy is not None:  # an item is never counted with its category
        related = find_rows(members, np.sort(categories_of(job.taxonomy).ancestry(names)))
        searched[related[related >= 0]] = False
    return searched


def _most_if_rare(outcome: Outcome, size: int) -> float:
    if (intervals := Intervals.of(outcome)) is None:
        return min(outcome.min_count - 1, outcome.records)
    noise = intervals.noise
    if size not in noise.sizes:
        return outcome.records
    # An item has no name until one site has enough of it.
    unnamed = noise.name_threshold * max(len(outcome.sites), 1) * (size == 1)
    least = np.array([max(noise.sizes[size].threshold, unnamed)])
    return int(intervals.around(size, least).high[0])
