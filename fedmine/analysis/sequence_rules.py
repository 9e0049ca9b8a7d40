"""Which of the rules that frequent sequences give are wanted."""

from collections.abc import Iterator
from fractions import Fraction

import numpy as np

from federation.arrays import Bools, Int64s
from federation.kinds.sequences.steps import items_of
from federation.kinds.sequences.tree import Cut, Tree
from fedmine.analysis.constraints import Constraints


def wanted_rules(
    tree: Tree,
    records: int,
    constraints: Constraints,
    ends: tuple[Int64s, Int64s],
    *,
    min_confidence: Fraction,
    max_consequent: int | None,
    max_rows: int,
    limits_gaps: bool,
) -> tuple[Int64s, Int64s, Int64s]:
    """As `Tree.rules`. `ends` has the least and the most that each count may be."""
    of_item, bits = constraints.item_tags()
    tags, counts = np.zeros(len(tree.counts), np.int64), tree.counts
    words = np.zeros(1, np.int64)
    for level, start in zip(tree.levels if of_item.any() else (), tree.starts, strict=False):
        words = words[level.prefix] | of_item[items_of(level.last, tree.item_count)]
        tags[start : start + len(level)] = words
    redundant = {}
    if not constraints.keep_redundant:
        redundant = dict(_redundant(tree, *ends, max_consequent, limits_gaps))

    def wanted(cut: Cut) -> Bools:
        kept = Constraints.allow(bits, tags[cut.left], tags[cut.right])
        if constraints.min_lift:
            expected = (counts[cut.left] * counts[cut.right]).clip(1)
            kept &= counts[cut.whole] * records / expected >= constraints.min_lift
        return kept & ~redundant[cut.sizes] if redundant else kept

    return tree.rules(min_confidence, max_consequent, max_rows, wanted)


def _redundant(
    tree: Tree, lows: Int64s, highs: Int64s, max_consequent: int | None, limits_gaps: bool
) -> Iterator[tuple[tuple[int, int], Bools]]:
    """For each cut, whether a shorter antecedent gives the consequent with as much confidence.

    Confidence can dip and rise again as items go, so each rule hands the best of its own and its
    shorter ones' up a size. Under noise, a rule's own is taken at its lowest.
    """
    best: dict[int, tuple[Int64s, Int64s]] = {}
    for cuts, places in zip(tree.cuts(max_consequent), tree.one_shorter(limits_gaps), strict=True):
        shorter, below, best = list(places), best, {}
        for cut in cuts:
            left_size, right_size = cut.sizes
            both, left = tree.counts[cut.whole], tree.counts[cut.left]
            redundant = np.zeros(len(both), np.bool_)
            for rows, found in shorter[: left_size if left_size > 1 else 0]:
                top, bottom = (counts[found] for counts in below[right_size])
                redundant[rows] |= top * highs[cut.left[rows]] >= lows[cut.whole[rows]] * bottom
                better = top * left[rows] > both[rows] * bottom
                both[rows[better]], left[rows[better]] = top[better], bottom[better]
            best[right_size] = both, left
            yield cut.sizes, redundant
