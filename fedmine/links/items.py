"""The graph of one owner's records, in which two are neighbours if they share an item."""

from typing import Any

import numpy as np
import polars as pl

from federation.arrays import owners_of
from federation.counting.paths.matrices import incidence
from federation.data.dataset import Dataset
from federation.job.spec import Job
from federation.observer import Observer
from federation.tally.interface import ALONE
from fedmine.inputs import read_input, sort_options
from fedmine.links.graph import RecordGraph
from fedmine.links.names import Names, Record
from site_node.reading.source import Source


class ItemGraph(RecordGraph):
    """It keeps only which record holds which item, so a popular item costs nothing until asked."""

    def __init__(self, dataset: Dataset, site: str = ALONE) -> None:
        self._labels, holds = dataset.items["label"], incidence(dataset.records)
        nodes = dataset.record_ids().to_frame("record")
        nodes = nodes.with_columns(site=pl.lit(site), handle=pl.lit(None, pl.String))
        super().__init__(holds, holds.T.tocsr(), Names(nodes), order=2, agreed=False)

    def neighbours(self, record: Record) -> pl.DataFrame:
        """One record's adjacency list: a row for each `neighbour` and shared `item`."""
        node = self._names.own(record)
        items = self._left[[node]].indices
        holders = self._right[items]
        other, item = holders.indices.astype(np.int32), items[owners_of(holders.indptr)]
        rows = np.lexsort((item, other))
        rows = rows[other[rows] != node]
        return pl.DataFrame(
            {"neighbour": self._names.labels(other[rows]), "item": self._labels.gather(item[rows])}
        )


def through_items(data: Any, **options: Any) -> ItemGraph:
    """The graph of your own records. It takes the data and `Source` options that `mine` takes."""
    (source_options,) = sort_options(options, Source)
    return ItemGraph(read_input(data, source_options, Job(), Observer()))
