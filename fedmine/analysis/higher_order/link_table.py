"""The rows of `higher_order` that record links give, from opened values alone."""

import numpy as np
import polars as pl

from federation.arrays import Int64s
from federation.counting.itemsets import Itemsets
from federation.counting.paths.ends import Ends
from federation.job.outcome import Outcome
from fedmine.analysis.higher_order.table import KIND
from fedmine.analysis.item_lists import Labels


def link_table(opened: pl.DataFrame, outcome: Outcome) -> pl.DataFrame:
    """`opened` has each pair once."""
    job, itemsets = outcome.job, outcome.itemsets
    # No joint count of more items than this is known.
    counted_size = job.max_size if outcome.stopped_at_max_size else None
    left, right = opened["left"].to_numpy(), opened["right"].to_numpy()
    levels = [level.members for level in itemsets.levels]
    needed = int(np.searchsorted(np.cumsum([len(level) for level in levels]), right.max(), "right"))
    ends = Ends(levels[: needed + 1])
    one_way = opened.with_columns(
        left_size=ends.sizes[left],
        right_size=ends.sizes[right],
        joint=_joint_counts(itemsets, ends, left, right),
    )
    other_way = one_way.with_columns(
        left="right", right="left", left_size="right_size", right_size="left_size"
    )
    paths, size = pl.col("paths"), pl.col("left_size") + pl.col("right_size")
    to_items = (paths * (pl.col("right_size") == 1)).sum()
    from_items = (paths * (pl.col("left_size") == 1)).sum()
    confidence = paths / to_items.over("order", "left")
    all_paths = (paths * (size == 2)).sum().over("order")
    rows = (
        pl.concat([one_way, other_way])
        .filter(pl.col("order") <= job.link_order, size <= job.max_higher_size)
        .sort(
            "order", pl.min_horizontal("left", "right"), pl.max_horizontal("left", "right"), "left"
        )
        .with_columns(
            support=(pl.col("joint") + 1).log10()
            + ((paths + 1).log10() / pl.col("order")).sum().over("left", "right"),
            confidence=confidence,
            lift=paths.cast(pl.Float64)
            * all_paths
            / (to_items.over("order", "left").cast(pl.Float64) * from_items.over("order", "right")),
            latent=pl.when(size <= (counted_size or job.max_higher_size)).then(
                pl.col("joint") == 0
            ),
        )
        .filter(pl.col("support") >= job.min_higher_support)
    )
    names = Labels(outcome.items["label"]).lists(levels[: needed + 1]).rechunk()
    return rows.select(
        names.gather(rows["left"]).alias("left"),
        names.gather(rows["right"]).alias("right"),
        *("order", "paths", "support", "confidence", "lift"),
        names.gather(rows["left"]).list.head(0).alias("via"),
        pl.lit(0, pl.Int64).alias("via_count"),
        "latent",
        pl.lit("links", KIND).alias("kind"),
    )


def _joint_counts(itemsets: Itemsets, ends: Ends, left: Int64s, right: Int64s) -> Int64s:
    """The count of both ends in one record, or 0 where it is not frequent."""
    counts = np.zeros(len(left), np.int64)
    sizes = ends.sizes[left] + ends.sizes[right]
    for level in itemsets.levels[1:]:
        rows = np.flatnonzero(sizes == level.size)
        both = np.sort(np.hstack([ends.members[left[rows]], ends.members[right[rows]]]))
        found = level.find(both[np.diff(both, prepend=-1) != 0].reshape(-1, level.size))
        counts[rows] = np.where(found >= 0, level.counts[found], 0)
    return counts
