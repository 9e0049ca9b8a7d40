"""The inhibitory mode: a strong connection damps the records that hold it. It sends nothing."""

import numpy as np
import polars as pl
from scipy import sparse

from federation.arrays import FloatMatrix, Floats, Int32Matrix, Int32s, Int64s, Out
from federation.counting.paths.matrices import incidence
from federation.data.dataset import Dataset
from federation.kernels import kernel
from federation.streams.item_numbers import numbers_in
from federation.streams.mind_map import MindMap


def ranked_records(dataset: Dataset, mind_map: MindMap) -> pl.DataFrame:
    """A pair of weight w lets 1 / (1 + w) through, and a record scores the mean of its pairs.

    `local` goes by the map of the other records here, and `global` by the stream's.
    """
    records, shape = dataset.records, (len(dataset.records), len(dataset.items))
    holders = incidence(records).tocsc()
    cells = numbers_in(mind_map.cells, dataset.items["name"])
    known = np.flatnonzero(cells >= 0)
    picks = sparse.csr_array(
        (np.ones(len(known)), (known, cells[known])), (shape[1], len(mind_map.cells))
    )
    weights = sparse.csr_array(picks @ mind_map.matrix() @ picks.T)
    sums, oddest = np.zeros((shape[0], 3)), np.zeros((shape[0], 2), np.int32)
    _inhibit(
        *(records.offsets, records.items),
        *(holders.indptr.astype(np.int64), holders.indices.astype(np.int32)),
        *(weights.indptr.astype(np.int64), weights.indices.astype(np.int32)),
        weights.data,
        sums,
        oddest,
    )
    sizes = np.diff(records.offsets)
    rows = np.flatnonzero(sizes >= 2)
    local, shared = sums[rows, :2].T / (sizes[rows] * (sizes[rows] - 1) / 2)
    pair = dataset.items["label"].gather(oddest[rows].ravel())
    return pl.DataFrame(
        {
            "id": dataset.record_ids().gather(rows),
            "size": sizes[rows],
            "pair": pair.reshape((len(rows), 2)).arr.to_list() if len(rows) else [],
            "local": local,
            "global": shared,
            "score": (local + shared) / 2,
        },
        schema_overrides={"pair": pl.List(pl.String)},
    ).sort("score", "size", descending=True, maintain_order=True)


@kernel
def _inhibit(
    offsets: Int64s,
    items: Int32s,
    holder_offsets: Int64s,
    holders: Int32s,
    weight_offsets: Int64s,
    partners: Int32s,
    weights: Floats,
    sums: Out[FloatMatrix],
    oddest: Out[Int32Matrix],
) -> None:
    """One item's row of both maps at a time. `sums` gets local, global and the oddest pair's."""
    item_count = len(holder_offsets) - 1
    local, shared = np.zeros(item_count), np.zeros(item_count)
    for item in range(item_count):
        mine = holders[holder_offsets[item] : holder_offsets[item + 1]]
        for at in range(weight_offsets[item], weight_offsets[item + 1]):
            shared[partners[at]] = weights[at]
        for record in mine:
            own = 1 / (offsets[record + 1] - offsets[record])
            for at in range(offsets[record], offsets[record + 1]):
                local[items[at]] += own
        for record in mine:
            own = 1 / (offsets[record + 1] - offsets[record])
            for at in range(offsets[record], offsets[record + 1]):
                other = items[at]
                if other > item:
                    here, there = 1 / (1 + (local[other] - own)), 1 / (1 + shared[other])
                    sums[record, 0] += here
                    sums[record, 1] += there
                    if here + there > sums[record, 2]:
                        sums[record, 2] = here + there
                        oddest[record, 0], oddest[record, 1] = item, other
        for record in mine:
            for at in range(offsets[record], offsets[record + 1]):
                local[items[at]] = 0
        for at in range(weight_offsets[item], weight_offsets[item + 1]):
            shared[partners[at]] = 0
