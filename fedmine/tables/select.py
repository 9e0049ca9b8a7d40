"""The few patterns that are worth reading. docs/internals/measures.md explains each choice."""

from fractions import Fraction

import numpy as np
import polars as pl
from pydantic import Field

from federation.arrays import Bools, Int64s
from federation.counting.itemsets import Itemsets, one_smaller_rows
from federation.counting.tables import all_counts, measure_column
from federation.errors import FedmineError
from federation.job.outcome import Outcome
from federation.job.spec import exact
from federation.options import Options, Share
from fedmine.analysis.intervals import Intervals, beside, ratio, with_ends
from fedmine.analysis.measures import MEASURES, Contingency
from fedmine.analysis.negative import NegativeSearch
from fedmine.analysis.noisy_significance import NoisyContingency
from fedmine.analysis.significance import (
    ALPHA,
    Correction,
    adjusted,
    fisher,
    odds_interval,
    possible_rules,
)
from fedmine.tables.find_items import columns_of
from fedmine.tables.hierarchy import listed_itemsets, without_related
from fedmine.tables.rules import tests_of

TESTED = ("p_value", "p_adjusted", "odds_low", "odds_high")
"""The measures that `with_significance` adds."""
_COUNTS = ("count", "antecedent_count", "consequent_count")
_LOW_IS_BEST = ("p_value", "p_adjusted", "imbalance")


class _Arguments(Options):
    """What the functions here take, checked as options are."""

    k: int | None = Field(None, ge=0)
    delta: Share = Field(0.0, ge=0, le=1)
    epsilon: Share = Field(1.0, gt=0, le=1)
    max_size: int = Field(2, ge=2)
    alpha: Share = Field(0.5, gt=0, lt=1)
    correction: Correction = "holm"


def condensed(outcome: Outcome, itemsets: pl.DataFrame, delta: float | str) -> pl.DataFrame:
    given = _Arguments.parse({"delta": delta})
    counted, listed = outcome.itemsets, listed_itemsets(outcome)
    lows = highs = all_counts(counted)
    if (intervals := Intervals.of(outcome)) is not None:
        noisy = intervals.of_itemsets(counted)
        lows, highs = noisy.low, noisy.high
    if listed is not None:
        # With a count of 0, an itemset that is not listed covers no other.
        lows, highs = lows * listed, highs * listed
    stands = representatives(counted, lows, highs, exact(given.delta))
    kept = itemsets.filter(stands if listed is None else stands[listed])
    size = pl.col("items").list.len()
    return kept.with_columns(certain=certainty(outcome, size, len(counted.levels), given.delta))


def certainty(outcome: Outcome, size: pl.Expr, largest: int, delta: float) -> pl.Expr:
    """Whether the job would have found any larger pattern that covers a row's within `delta`."""
    certain = (size < largest) | (not outcome.stopped_at_max_size)
    if outcome.uncertainty is None:
        return certain
    # A pattern that would cover it, or a part of that, may lie under a real threshold.
    above = {at: hiding(outcome, at + 1) for at in range(1, largest + 1)}
    cover = (pl.col("count_low") * (1 - delta)).clip(outcome.min_count)
    certain &= pl.col("count_low") >= outcome.min_count
    return certain & (cover >= size.replace_strict(above, default=0))


def hiding(outcome: Outcome, size: int) -> int:
    """The count under which a set of up to `size` frequent items may be missing."""
    sizes = {} if (noise := outcome.uncertainty) is None else noise.sizes
    return max([outcome.min_count, *(sizes[at].threshold for at in sizes if 1 < at <= size)])


def negative(outcome: Outcome, epsilon: float | str, max_size: int) -> pl.DataFrame:
    given = _Arguments.parse({"epsilon": epsilon, "max_size": max_size})
    searched = outcome.job.max_size
    if outcome.stopped_at_max_size and searched is not None and given.max_size > searched:
        raise FedmineError(
            f"negative patterns of {given.max_size} items need a job with max_size "
            f"{given.max_size}, and this one has {searched}; mine again with that"
        )
    intervals = Intervals.of(outcome)
    search = NegativeSearch(
        outcome.itemsets,
        outcome.items["label"],
        columns_of(outcome),
        outcome.records,
        hiding(outcome, given.max_size),
        given.epsilon,
        outcome.job.max_rows,
    )
    table = without_related(search.table(given.max_size), outcome)
    if intervals is None:
        return table
    both, left, right = intervals.of_sides(
        *table["left", "right", "count", "left_count", "right_count"]
    )
    tests = possible_rules(outcome.itemsets, given.max_size, None)
    apart = NoisyContingency(both, left, right, intervals.total).stands_out(tests, -1)
    highest = (ratio([both], [left])[1] + ratio([both], [right])[1]) / 2
    ends = both.columns() | {"count_low": both.low * ~table["bound"].to_numpy()}
    return beside(table, ends).filter(apart & (highest < given.epsilon))


def with_significance(
    outcome: Outcome, rules: pl.DataFrame, alpha: float | str = ALPHA, correction: str = "holm"
) -> pl.DataFrame:
    given = _Arguments.parse({"alpha": alpha, "correction": correction})
    both, left, right = (rules[name].to_numpy() for name in _COUNTS)
    table = Contingency(both, left, right, outcome.records)
    if (intervals := Intervals.of(outcome)) is None:
        chances, odds = fisher(table), odds_interval(table, given.alpha)
    else:
        first, second, third = intervals.of_sides(*rules["antecedent", "consequent", *_COUNTS])
        noisy = NoisyContingency(first, second, third, intervals.total)
        chances, odds = noisy.chances(), odds_interval(table, given.alpha, noisy.odds_variance())
    corrected = adjusted(chances, tests_of(outcome), given.correction)
    columns = map(measure_column, (chances, corrected, *odds))
    return rules.with_columns(
        **dict(zip(TESTED, columns, strict=True)), significant=pl.Series(corrected <= given.alpha)
    )


def best(rules: pl.DataFrame, k: int | None, by: str, records: int) -> pl.DataFrame:
    """The best `k` rules by a measure. Ties keep their order, and undefined values come last."""
    given = _Arguments.parse({"k": k})
    known = with_ends(rules, ["count", *MEASURES]) + [*TESTED] * (_COUNTS[1] in rules)
    if by not in known:
        raise FedmineError(f"there is no measure {by}; choose from {', '.join(known)}")
    order = pl.arg_sort_by(
        _assured(rules, by, records),
        descending=by not in _LOW_IS_BEST,
        nulls_last=True,
        maintain_order=True,
    )
    return rules[rules.select(order).to_series()[: given.k]]


def _assured(rules: pl.DataFrame, by: str, records: int) -> str | pl.Series:
    """What ranks. Under noise it is a measure's low end, or the luckiest rules would lead."""
    if f"{by}_low" in rules:
        return f"{by}_low"
    if "count_low" not in rules or by not in MEASURES or by in _LOW_IS_BEST:
        return by
    if by == "support" and _COUNTS[1] not in rules:  # a sequence's rule
        return "count_low"
    low, high, left, right = rules["count_low", "count_high", *_COUNTS[1:]].to_numpy().T
    # Chi-squared is least where the sides are independent.
    both = (left * right // records).clip(low, high) if by == "chi_squared" else low
    table = Contingency(np.maximum(both, left + right - records), left, right, records)
    with np.errstate(divide="ignore", invalid="ignore"):
        return measure_column(MEASURES[by](table))


def representatives(itemsets: Itemsets, lows: Int64s, highs: Int64s, delta: Fraction) -> Bools:
    """Which itemsets no larger representative covers, in the order of the itemset table.

    R covers its subset P if it is in all but a share `delta` of P's records. So 0 gives the closed
    itemsets, and 1 the maximal ones. Under noise, R's count is taken at its highest and P's at its
    lowest.
    """
    least = 1 - delta
    kept = [np.zeros(0, np.bool_)]
    # For each itemset of a level, the highest count of a representative that contains it.
    best = np.zeros(len(itemsets.levels[-1]) if itemsets.levels else 0, np.int64)
    for level in reversed(itemsets.levels):
        low, high = lows[-len(level) :], highs[-len(level) :]
        lows, highs = lows[: -len(level)], highs[: -len(level)]
        own = (best == 0) | (best * least.denominator < low * least.numerator)
        kept.append(own)
        if level.size > 1:
            passed_on = np.where(own, high, best)
            best = np.zeros(len(itemsets.of_size(level.size - 1)), np.int64)
            for rows in one_smaller_rows(itemsets, level):
                np.maximum.at(best, rows, passed_on)
    return np.concatenate(kept[::-1])
