"""How far a private result's figures may be from the exact ones. The formulas are in
docs/internals/measures.md."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import NormalDist
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from federation.arrays import Floats, Int64s
from federation.counting.itemsets import Itemsets
from federation.counting.tables import all_counts
from federation.job.outcome import Outcome
from federation.privacy.uncertainty import Uncertainty, Z

_NORMAL = NormalDist()
_TAIL = 0.025
_UNSEEN = 0.005
"""For each item, the share of a count that may be lost unnoticed: a thin tail of long records hides
in the noise of the lengths, and its cut is not made up for. Less noise hides less."""
_REACH = np.linspace(8, Z + 1e-3, 300)
_ABOVE = np.array([z + _NORMAL.inv_cdf(_NORMAL.cdf(-z) / _TAIL) for z in _REACH])
"""A count that is `_ABOVE` deviations over its threshold may be `_REACH` of them too high: of the
counts that pass from so far below, one in forty gets that far."""


@dataclass(frozen=True)
class Estimates:
    """Noisy counts, each with its 95% interval."""

    count: Int64s
    low: Int64s
    high: Int64s
    deviation: Floats
    bias: Floats
    """How far the cut may have moved it."""

    def __getitem__(self, rows: NDArray[Any]) -> "Estimates":
        return Estimates(*(column[rows] for column in vars(self).values()))

    def columns(self) -> dict[str, Int64s]:
        return {"count_low": self.low, "count_high": self.high}


@dataclass(frozen=True)
class Intervals:
    noise: Uncertainty
    records: int

    @classmethod
    def of(cls, outcome: Outcome) -> Self | None:
        """None for an exact result."""
        noise = outcome.uncertainty
        return None if noise is None else cls(noise, outcome.records)

    @property
    def total(self) -> Estimates:
        """N."""
        deviation = np.array([self.noise.record_deviation])
        count, margin = np.array([self.records]), np.rint(Z * deviation).astype(np.int64)
        return Estimates(count, (count - margin).clip(1), count + margin, deviation, np.zeros(1))

    @property
    def unseen(self) -> float:
        """See `_UNSEEN`."""
        return min(_UNSEEN, 25 * self.noise.record_deviation / self.records)

    def cut_share(self, size: int) -> float:
        """The most share of a count by which the cut moves an end of its interval."""
        of_none, of_one = self.noise.margin(size, np.array([0, 1]))
        return float(of_one - of_none + self.unseen * size)

    def around(self, sizes: NDArray[Any] | int, counts: Int64s) -> Estimates:
        """For patterns of these sizes. One that was never counted is taken as the largest."""
        sizes = np.broadcast_to(np.minimum(sizes, max(self.noise.sizes)), counts.shape)
        margin, deviation, luck = np.zeros((3, len(counts)))
        for size, own in self.noise.sizes.items():
            rows = sizes == size
            margin[rows], deviation[rows] = self.noise.margin(size, counts[rows]), own.deviation
            # Near the threshold, those that were kept are the lucky ones.
            above = (counts[rows] - own.threshold) / max(own.deviation, 1e-9)
            reach = np.interp(above, _ABOVE, _REACH).clip(max=beyond_luck(own.candidates))
            luck[rows] = (reach - Z).clip(0) * own.deviation
        low = np.rint(counts - margin - luck).astype(np.int64).clip(0)
        unseen = self.unseen * sizes * counts + self.noise.overlong
        high = np.rint(counts + margin + unseen).astype(np.int64).clip(max=self.total.high[0])
        return Estimates(counts, low, high, deviation, margin - Z * deviation)

    def of_itemsets(self, itemsets: Itemsets) -> Estimates:
        """In the order of the itemset table."""
        lengths = list(map(len, itemsets.levels))
        return self.around(np.arange(1, len(lengths) + 1).repeat(lengths), all_counts(itemsets))

    def of_sides(self, left: pl.Series, right: pl.Series, *counts: pl.Series) -> list[Estimates]:
        """For a table's two lists of items, and its counts of both, the left and the right."""
        first, second = left.list.len().to_numpy(), right.list.len().to_numpy()
        sizes = first + second, first, second
        return [self.around(size, own.to_numpy()) for size, own in zip(sizes, counts, strict=True)]

    def of_rules(self, both: Estimates, left: Estimates, right: Estimates) -> dict[str, Any]:
        """The columns that a table of rules gains."""
        sure, most = ratio([both], [left])
        low, high = ratio([both, self.total], [left, right])
        highest = self.total.high / np.maximum(left.low, right.low).clip(1)
        return both.columns() | {
            "confidence_low": sure,
            "confidence_high": most.clip(max=1),
            "lift_low": low,
            "lift_high": np.minimum(high, highest),
        }


def ratio(above: Sequence[Estimates], below: Sequence[Estimates]) -> tuple[Floats, Floats]:
    """The interval of one product over another. On a log scale, the factors' errors add as
    squares (Zou and Donner, 2008)."""
    value: Any = 1.0
    down: Any = 0.0
    up: Any = 0.0
    for power, factors in ((1, above), (-1, below)):
        for one in factors:
            count = one.count.clip(1).astype(np.float64)
            ends = np.log(one.low.clip(1) / count), np.log(one.high.clip(1) / count)
            lower, higher = ends[::power]
            value, down, up = value * count**power, down + lower**2, up + higher**2
    return value * np.exp(-np.sqrt(down)) * (above[0].low > 0), value * np.exp(np.sqrt(up))


def beyond_luck(tries: int) -> float:
    """The deviations that the luckiest of so many passes only one time in forty."""
    return -_NORMAL.inv_cdf(_TAIL / max(tries, 1))


def with_count_interval(table: pl.DataFrame, outcome: Outcome, sizes: Any = None) -> pl.DataFrame:
    """An exact result's table stays as it is. Without `sizes`, they are those of its `items`."""
    if (intervals := Intervals.of(outcome)) is None:
        return table
    sizes = table["items"].list.len().to_numpy() if sizes is None else sizes
    ends = intervals.around(sizes, table["count"].fill_null(0).to_numpy()).columns()
    known = pl.col("count").is_not_null()
    return beside(table, {name: pl.when(known).then(pl.Series(end)) for name, end in ends.items()})


def beside(table: pl.DataFrame, ends: dict[str, Any]) -> pl.DataFrame:
    """With more columns, of which each end of an interval follows its figure."""
    whole = table.with_columns(**ends)
    return whole.select(with_ends(whole, [*table.columns, *ends]))


def with_ends(table: pl.DataFrame, names: Iterable[str]) -> list[str]:
    """These columns, each followed by the ends of its interval if it has one."""
    found = (name + end for name in names for end in ("", "_low", "_high"))
    return [name for name in dict.fromkeys(found) if name in table]
