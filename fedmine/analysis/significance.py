"""Whether a rule is more than chance: Fisher's exact test, corrected for the whole search."""

import math
from statistics import NormalDist
from typing import Literal

import numpy as np

from federation.arrays import Floats, Int64s, Out
from federation.counting.itemsets import Itemsets
from federation.kernels import inlined, kernel
from federation.threads import each, pieces
from fedmine.analysis.measures import Contingency, odds_ratio

Correction = Literal["holm", "bh"]
ALPHA = 0.05
"""The level of every test for which a user sets none."""
_STEPS_PER_TEST = 100


def fisher(table: Contingency) -> Floats:
    """The chance of a joint count this high or higher, if the sides were independent."""
    chances = np.empty(len(table.both))

    def test(rows: slice) -> None:
        counts = table.both[rows], table.left[rows], table.right[rows]
        _upper_tails(*counts, table.records, chances[rows])

    each(test, pieces(len(chances), _STEPS_PER_TEST * len(chances)))
    return chances


def possible_rules(itemsets: Itemsets, max_size: int | None, max_consequent: int | None) -> int:
    """The rules that a search could have found: those whose two sides are each frequent.

    Every threshold on the joint count picks rules for looking good, so none may shrink this
    number. It is exact for consequents of one item, and an upper bound for longer ones.
    """
    return sum(
        len(left) * (len(right) - (left.size if right.size == 1 else 0))
        for left in itemsets.levels
        for right in itemsets.levels[:max_consequent]
        if max_size is None or left.size + right.size <= max_size
    )


def adjusted(chances: Floats, tests: int, correction: Correction) -> Floats:
    """p-values corrected for this many tests, of which all that are not given count as 1."""
    order = np.argsort(chances)
    rising, before = chances[order], np.arange(len(chances), dtype=np.float64)
    corrected = np.empty_like(chances)
    if correction == "holm":
        corrected[order] = np.maximum.accumulate(rising * (tests - before))
    else:
        corrected[order] = np.minimum.accumulate((rising * tests / (before + 1))[::-1])[::-1]
    return np.minimum(corrected, 1.0)


def odds_interval(
    table: Contingency, alpha: float, noise: Floats | float = 0.0
) -> tuple[Floats, Floats]:
    """Woolf's interval of level 1 − `alpha` for the odds ratio; NaN where a cell is empty.

    `noise` is a further variance of the ratio's logarithm.
    """
    cells = table.both, table.left_only, table.right_only, table.records - table.either
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        error = np.sqrt(sum(1 / cell for cell in cells) + noise)
        factor = np.exp(-NormalDist().inv_cdf(alpha / 2) * np.where(error < np.inf, error, np.nan))
        odds = odds_ratio(table)
        return odds / factor, odds * factor


@kernel
def _upper_tails(
    both: Int64s, left: Int64s, right: Int64s, records: int, chances: Out[Floats]
) -> None:
    """Sums the hypergeometric terms away from the mean, where they fall, until they vanish."""
    for row in range(len(both)):
        joint, rows, drawn = both[row], left[row], right[row]
        above = joint * records > rows * drawn
        if not above:  # fewer with the right side are more without it
            joint, drawn = rows - joint + 1, records - drawn
        tail = 0.0
        if joint <= min(rows, drawn):
            first, second = float(rows - joint), float(drawn - joint)
            met, neither = float(joint), float(records - rows - drawn + joint)
            term, total = 1.0, 1.0
            while term > 1e-13 * total:
                met, neither = met + 1, neither + 1
                term *= first * second / (met * neither)
                first, second, total = first - 1, second - 1, total + term
            ways = _log_choose(rows, joint) + _log_choose(records - rows, drawn - joint)
            tail = min(1.0, total * math.exp(ways - _log_choose(records, drawn)))
        chances[row] = tail if above else 1 - tail


@inlined
def _log_choose(total: int, chosen: int) -> float:
    return math.lgamma(total + 1) - math.lgamma(chosen + 1) - math.lgamma(total - chosen + 1)
