"""The table of higher-order associations."""

from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from federation.arrays import Floats, Int32Matrix
from federation.counting.itemsets import Itemsets
from federation.counting.sparse import any_equal, pair_keys
from federation.counting.tables import (
    best_first,
    column_numbers,
    list_column,
    measure_column,
)
from federation.job.spec import Job
from fedmine.analysis.higher_order.apriori import HigherOrderApriori, Rows
from fedmine.analysis.higher_order.sums import VIA_LENGTH, PathSums, exact_paths
from fedmine.analysis.item_lists import Labels

KIND = pl.Enum(["items", "links"])
"""What joins the records of a path."""


def higher_order_table(
    itemsets: Itemsets, labels: pl.Series, columns: pl.Series, job: Job
) -> pl.DataFrame:
    """A row for each pair of ends, direction and order from 2 on, best lift first.

    `columns` names the table column that each item is a value of, or is null. `itemsets` must
    have been mined up to size `max_higher_size + max_order - 1`.
    """
    search = HigherOrderApriori(itemsets, column_numbers(columns), job)
    search.run()
    items = Labels(labels)
    ends = items.lists(level.members for level in search.ends).rechunk()
    parts = [
        _measured(Rows.join(search.rows.pop(order)), order, search.reach[order], len(labels))
        for order in sorted(search.rows)
    ]
    ranking = best_first(np.concatenate([part["lift"] for part in parts]))

    def ranked(name: str) -> NDArray[Any]:
        """Takes the column out of `parts`, so that only one is ever held twice."""
        return np.concatenate([part.pop(name) for part in parts]).take(ranking, axis=0)

    return pl.DataFrame(
        {
            "left": ends.gather(ranked("left")),
            "right": ends.gather(ranked("right")),
            "order": ranked("order").astype(np.int64),
            "paths": exact_paths(ranked("paths"), ranked("low")),
            "support": ranked("support"),
            "confidence": measure_column(ranked("confidence")),
            "lift": measure_column(ranked("lift")),
            "via": _via_column(items.by_number, ranked("via")),
            "via_count": ranked("via_count"),
            "latent": ranked("latent"),
            "kind": pl.repeat("items", len(ranking), dtype=KIND, eager=True),
        }
    )


def _measured(rows: Rows, order: int, reach: Floats, items: int) -> dict[str, NDArray[Any]]:
    """The columns for one order, with the two directions of each pair side by side."""
    left, right = rows.sums.left, rows.sums.right
    pairs = pair_keys(np.minimum(left, right), np.maximum(left, right).astype(np.int64) << 1)
    rows = rows.take(np.argsort(pairs | (left > right)))
    sums = rows.sums
    # A sum that was clamped at 0 can leave an end with paths to a larger end but to no item.
    reach = np.where(reach > 0, reach, np.nan)
    return {
        "left": sums.left,
        "right": sums.right,
        "order": np.full(len(sums), order, np.int8),
        "paths": sums.paths,
        "low": sums.low,
        "support": rows.support,
        "confidence": sums.paths / reach[sums.left],
        "lift": sums.paths * np.nansum(reach[:items]) / (reach[sums.left] * reach[sums.right]),
        "via": _best_of_both_links(sums) if sums.loads.size else sums.via,
        "via_count": sums.choices,
        "latent": rows.latent,
    }


def _best_of_both_links(sums: PathSums) -> Int32Matrix:
    """A product ranks last links. At order 3, the first links are the reverse row's last ones."""
    via = sums.via.reshape(-1, 2 * VIA_LENGTH)
    ranks = np.lexsort((via, -sums.loads.reshape(via.shape)), axis=1)
    via = np.take_along_axis(via, ranks, axis=1)
    for place in range(1, 2 * VIA_LENGTH):
        via[any_equal(via[:, :place], via[:, place : place + 1]), place] = -1
    first_named = np.argsort(via < 0, axis=1, kind="stable")[:, :VIA_LENGTH]
    return np.take_along_axis(via, first_named, axis=1).repeat(2, axis=0)


def _via_column(items: pl.Series, via: Int32Matrix) -> pl.Series:
    lists = list_column(items, [np.maximum(via, 0)])
    if via.min(initial=0) >= 0:
        return lists
    named = pl.DataFrame({"via": lists, "length": (via >= 0).sum(axis=1)})
    return named.select(pl.col("via").list.head(pl.col("length"))).to_series()
