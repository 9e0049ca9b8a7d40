"""Ratios and tests for two groups whose counts have noise, and may have been cut differently."""

from dataclasses import dataclass, replace

import numpy as np

from federation.arrays import Floats, Int64s
from federation.counting.itemsets import Itemsets
from federation.privacy.uncertainty import DOUBT
from fedmine.analysis.intervals import Intervals
from fedmine.analysis.two_groups import Cells, Ratio, Z

_CLEAR = 3
"""A stratum is used if both groups' sizes in it are this many deviations above 0."""


def records_cut(intervals: Intervals, itemsets: Itemsets, sizes: Int64s, kept: Floats) -> Floats:
    """At most how many of all the records would lose a given itemset to the cut, if they held it.

    The job makes up for the cut by one average, but all the long records may be in one group.
    One that was cut had over `cap` items, so the items lost in all bound what any one of them lost.
    """
    noise, singles = intervals.noise, itemsets.of_size(1).counts
    first = noise.sizes[1]
    items = singles.sum() + (first.candidates - len(singles)) * first.threshold
    by_items = sizes * (1 - first.kept) * items / (noise.cap + 1)
    by_own_size = (1 - kept) / kept * intervals.records
    cut: Floats = np.minimum(by_items, by_own_size) + intervals.unseen * sizes * intervals.records
    return cut + noise.overlong


def most_lost(cut: Floats, kept: Floats, group_size: float) -> Floats:
    """The share of a group's count that the cut may have taken."""
    return np.maximum(cut / group_size, (1 + DOUBT) * (1 - kept)).clip(max=0.999)


@dataclass(frozen=True)
class NoisyCells:
    """Nothing here is clipped before it is summed, which would bias the ratios."""

    cells: Cells
    noise: Cells
    """The deviation of each."""
    kept: Floats
    lost_a: Floats
    lost_b: Floats

    def without_faint_strata(self) -> "NoisyCells":
        cells, noise = self.cells, self.noise
        clear = (cells.size_a > _CLEAR * noise.size_a) & (cells.size_b > _CLEAR * noise.size_b)
        return replace(self, cells=replace(cells, a=np.where(clear, cells.a, np.nan)))

    def count_ends(self) -> list[tuple[Floats, Floats]]:
        """Of the first stratum, for each group."""
        (less_a, less_a_noise), (less_b, less_b_noise) = self._against_a(), self._against_b()
        return [
            ((less_a.a - Z * less_a_noise.a)[0], (less_b.a + Z * less_b_noise.a)[0]),
            ((less_b.b - Z * less_b_noise.b)[0], (less_a.b + Z * less_a_noise.b)[0]),
        ]

    def ratio(self, *, of_odds: bool) -> Ratio:
        top, bottom = _sides(self.cells, of_odds)
        ratio = top.clip(0) / bottom.clip(0)
        low = _lower_end(*self._against_a(), of_odds=of_odds)
        high = 1 / _lower_end(*map(_swapped, self._against_b()), of_odds=of_odds)
        known = np.where(self.cells.usable.any(axis=0), 1, np.nan)
        return ratio, np.fmin(low, ratio) * known, np.fmax(high, ratio) * known

    def chances(self) -> Floats:
        """Two-sided. The cut is no matter of chance, so the worst of it is assumed."""
        from scipy.special import ndtr  # slow to import

        score = np.maximum(_score(*self._against_a()), _score(*map(_swapped, self._against_b())))
        return np.where(self.cells.usable.any(axis=0), 2 * ndtr(-score.clip(0)), np.nan)

    def _against_a(self) -> tuple[Cells, Cells]:
        """The counts and their noise, had the cut spared a and taken the most from b."""
        return self._scaled(self.kept, self.kept / (1 - self.lost_b))

    def _against_b(self) -> tuple[Cells, Cells]:
        return self._scaled(self.kept / (1 - self.lost_a), self.kept)

    def _scaled(self, a: Floats, b: Floats) -> tuple[Cells, Cells]:
        cells, noise = (replace(one, a=one.a * a, b=one.b * b) for one in (self.cells, self.noise))
        return cells, noise


def _swapped(cells: Cells) -> Cells:
    return Cells(cells.b, cells.a, cells.size_b, cells.size_a)


def _sides(cells: Cells, of_odds: bool) -> tuple[Floats, Floats]:
    """The sums above and below the line of Mantel and Haenszel's ratio."""
    total = cells.size_a + cells.size_b
    return (
        cells.sum(cells.a * (cells.size_b - of_odds * cells.b) / total),
        cells.sum(cells.b * (cells.size_a - of_odds * cells.a) / total),
    )


def _chance_variance(count: Floats, size: Floats) -> Floats:
    share = (count.clip(0, size) + 0.5) / (size + 1)
    variance: Floats = size * share * (1 - share)
    return variance


def _lower_end(cells: Cells, noise: Cells, *, of_odds: bool) -> Floats:
    """Fieller's: the least r at which top − r × bottom is within its error of 0."""
    a, b, total = cells.a, cells.b, cells.size_a + cells.size_b
    of_a = _chance_variance(a, cells.size_a) + noise.a**2
    of_b = _chance_variance(b, cells.size_b) + noise.b**2
    # Each figure's variance, and its slopes in the top and the bottom.
    slopes = [
        (of_a, cells.size_b - of_odds * b, -b * of_odds),
        (of_b, -a * of_odds, cells.size_a - of_odds * a),
        (noise.size_a**2, 0 * b, b),
        (noise.size_b**2, a, 0 * a),
    ]
    in_top, in_both, in_bottom = (
        Z**2 * cells.sum(sum(one[0] * one[left] * one[right] for one in slopes) / total**2)
        for left, right in ((1, 1), (1, 2), (2, 2))
    )
    top, bottom = (side.clip(0) for side in _sides(cells, of_odds))
    constant, linear, square = top**2 - in_top, top * bottom - in_both, bottom**2 - in_bottom
    root = constant / (linear + np.sqrt((linear**2 - square * constant).clip(0)))
    return np.where(constant > 0, root, 0.0).clip(0)


def _score(cells: Cells, noise: Cells) -> Floats:
    """By how many deviations the itemset is commoner in a."""
    total = cells.size_a + cells.size_b
    share = ((cells.a + cells.b) / total).clip(0, 1)
    variance: Floats = np.zeros_like(cells.a)
    for own, error in (cells, noise), (_swapped(cells), _swapped(noise)):
        # In a small group, the pooled share alone would make the normal curve's tail too thin.
        chance = np.maximum(own.size_a * share * (1 - share), _chance_variance(own.a, own.size_a))
        variance += (own.size_b / total) ** 2 * (chance + error.a**2 + (share * error.size_a) ** 2)
    top, bottom = _sides(cells, of_odds=False)
    return (top - bottom) / np.sqrt(cells.sum(variance))
