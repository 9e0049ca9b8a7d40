"""Itemsets over a taxonomy: their generalisations, and the rules that those explain.

`ancestry` is a matrix with a row for each item and each of its ancestors, in that order.
"""

from collections.abc import Sequence

import numpy as np
import polars as pl

from federation.arrays import Bools, Int32Matrix, Int64s, WordMatrix, offsets_of
from federation.counting.itemsets import Itemsets, Level, find_rows
from federation.counting.sparse import entries_of, row_starts
from federation.data.records import Records


def with_ancestors(records: Records, ancestry: Int32Matrix, item_count: int) -> Records:
    """The records, in which each item also brings its ancestors."""
    from federation.counting.paths.matrices import incidence, pattern  # SciPy is slow to import

    own = np.arange(records.item_count, dtype=np.int32)
    cells = np.append(own, ancestry[:, 0]), np.append(own, ancestry[:, 1])
    both = incidence(records) @ pattern(*cells, (len(own), item_count))
    return Records(both.indptr.astype(np.int64), both.indices.astype(np.int32), item_count)


def related_pairs(ancestry: Int32Matrix) -> Int32Matrix:
    """Each item with each ancestor, as a sorted table of itemsets."""
    return np.unique(np.sort(ancestry, axis=1), axis=0)


def generalise(level: WordMatrix, ancestry: Int32Matrix) -> pl.DataFrame:
    """Each way to turn a `row` into the row `general`, by an `ancestor` in place of an `item`."""
    items = level.astype(np.int32).ravel()
    cells, entries = entries_of(row_starts(ancestry[:, 0], items.max(initial=0) + 1), items)
    pairs = ancestry[entries]
    rows, places = np.divmod(cells, level.shape[1])
    members = level[rows].astype(np.int32)
    members[np.arange(len(rows)), places] = pairs[:, 1]
    general = find_rows(level, np.sort(members, axis=1)).astype(np.int64)
    ways = {"row": rows, "item": pairs[:, 0], "ancestor": pairs[:, 1], "general": general}
    return pl.DataFrame(ways).filter(general >= 0)


def predicting_rules(
    counts: Int64s, ways: pl.DataFrame, rules: Int32Matrix, factor: float
) -> pl.DataFrame:
    """Each `rule` with the `whole` and `left` of each ancestor rule that predicts it.

    An ancestor rule has one item of the rule replaced by an ancestor. It predicts that the item
    has its share of the ancestor's records. `rules` holds each one's itemset and sides by number.
    """
    sides = pl.DataFrame(rules[:, :3].astype(np.int64), ["whole", "left", "right"], orient="row")
    found = (
        sides.with_row_index("rule")
        .join(ways, left_on="whole", right_on="row")
        .join(
            ways,
            left_on=["left", "item", "ancestor"],
            right_on=["row", "item", "ancestor"],
            how="left",
            suffix="_left",
        )
    )
    # On the left, the item's share cancels out of the confidence.
    on_left = found["general_left"].is_not_null().to_numpy()
    found = found.with_columns(pl.col("general_left").fill_null(pl.col("left")))
    whole, left, general, general_left, item, ancestor = (
        counts[found[name].to_numpy()].astype(np.float64)
        for name in ("whole", "left", "general", "general_left", "item", "ancestor")
    )
    ratio_of_counts = whole * ancestor / (general * item)
    ratio_of_confidences = np.where(
        on_left, whole * general_left / (general * left), ratio_of_counts
    )
    close = [
        (ratio < factor) & (ratio * factor > 1) for ratio in (ratio_of_counts, ratio_of_confidences)
    ]
    return found.filter(close[0] & close[1]).select("rule", whole="general", left="general_left")


def generalise_all(levels: Sequence[Level], ancestry: Int32Matrix) -> pl.DataFrame:
    """`generalise` for all itemsets, which are numbered in a row through the levels."""
    firsts = offsets_of(np.array([len(level) for level in levels], np.int64))
    return pl.concat(
        generalise(level.stored, ancestry).with_columns(pl.col("row", "general") + int(first))
        for level, first in zip(levels, firsts, strict=False)
    )


def reaching_own_support(itemsets: Itemsets, least_counts: Int64s) -> Bools:
    """Which itemsets reach the lowest of their items' minimum counts (Liu, Hsu and Ma, 1999)."""
    kept = [level.counts >= least_counts[level.stored].min(axis=1) for level in itemsets.levels]
    return np.concatenate([np.zeros(0, np.bool_), *kept])


def over_items(itemsets: Itemsets, kept: Bools) -> Itemsets:
    """The itemsets that hold only these items, which are numbered anew."""
    numbers = (np.cumsum(kept) - 1).astype(np.int32)
    rows = [kept[level.stored].all(axis=1) for level in itemsets.levels]
    return Itemsets(
        tuple(
            Level(numbers[level.stored[chosen]], level.counts[chosen])
            for level, chosen in zip(itemsets.levels, rows, strict=True)
            if chosen.any()
        )
    )
