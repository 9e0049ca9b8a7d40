"""The mind-map over time: it learns from each round, and forgets."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from federation.arrays import Bools, Int32Matrix, Int32s, Int64s
from federation.counting.itemsets import find_rows
from federation.counting.paths.matrices import pattern
from federation.counting.weights import WEIGHT_UNIT
from federation.digest import digest_over
from federation.job.spec import Job
from federation.names import item_name
from federation.streams.item_numbers import labels_of, numbers_in, united, united_rows
from federation.streams.window import Window

ACTIVATION_RATE = 0.5
"""The most of the way to 1, or to -1, that a cell's activation moves in a round."""

MAX_WEIGHT = 2**62


@dataclass(frozen=True)
class MindMap:
    """`cells` has `name`, `label` and `activation`, in name order. Each has a connection.

    `pairs` are sorted, and their `weights` are in units of `WEIGHT_UNIT`, as is the last `bias`.
    """

    cells: pl.DataFrame
    pairs: Int32Matrix
    weights: Int64s
    bias: int = 0

    @classmethod
    def starting(cls, job: Job) -> "MindMap":
        labels = [text.strip() for connection in job.start_map for text in connection[:2]]
        named = {"name": list(map(item_name, labels)), "label": labels}
        cells = pl.DataFrame(named, dict.fromkeys(named, pl.String)).with_columns(activation=0.0)
        weights = np.array([math.ceil(one[2] / WEIGHT_UNIT) for one in job.start_map], np.int64)
        pairs = np.arange(len(labels), dtype=np.int32).reshape(-1, 2)
        return cls(cells, pairs, weights)._regrouped()

    @cached_property
    def digest(self) -> str:
        arrays = self.pairs.astype("<i4"), self.weights.astype("<i8")
        return digest_over(int(self.bias), self.cells, *arrays)

    def after(self, round_: Window, update: Int64s, job: Job) -> "MindMap":
        """Add the round's update, then subtract the bias from every connection."""
        known = self._under_names_of(round_.items) if job.start_map else self
        cells, (old, new) = united([known.cells, round_.items])
        tables = [old.take(known.pairs), new.take(round_.of_size(2).members)]
        pairs, (stayed, came) = united_rows(tables, len(cells))
        weights = np.zeros(len(pairs), np.int64)
        weights[stayed] = known.weights - (known.weights * job.decay).astype(np.int64)
        weights[came] += update
        bias = self._bias(update, job)
        weights = (weights - bias).clip(max=MAX_WEIGHT)

        activation, pull = np.zeros(len(cells)), np.full(len(cells), ACTIVATION_RATE)
        activation[old] = known.cells["activation"].to_numpy()
        counts, target = round_.of_size(1).low, np.full(len(cells), -1.0)
        target[new] = 1.0
        pull[new] *= counts / (counts + float(job.support) * round_.period.records)
        activation += pull * (target - activation)
        cells = cells.with_columns(activation=activation)
        return MindMap(cells, pairs, weights, bias).only(weights > 0)

    def only(self, kept: Bools) -> "MindMap":
        """Without the other connections, and the cells that then have none."""
        pairs = self.pairs.compress(kept, axis=0)
        connected = np.zeros(len(self.cells), np.bool_)
        connected[pairs.ravel()] = True
        numbers = (np.cumsum(connected) - 1).astype(np.int32)
        cells = self.cells[np.flatnonzero(connected)]
        return MindMap(cells, numbers.take(pairs), self.weights.compress(kept), self.bias)

    def least_weight(self, min_weight: float | None) -> float:
        """The skeleton's threshold: `min_weight`, or else the upper quartile."""
        if min_weight is not None or not len(self.weights):
            return min_weight or 0.0
        return float(np.quantile(self.weights, 0.75, method="higher")) * WEIGHT_UNIT

    def skeleton(self, min_weight: float | None) -> "MindMap":
        return self.only(self.weights * WEIGHT_UNIT >= self.least_weight(min_weight))

    def matrix(self) -> sparse.csr_array:
        """The weights, in both directions."""
        both = np.concatenate([self.pairs, self.pairs[:, ::-1]])
        weights = np.tile(self.weights * WEIGHT_UNIT, 2)
        return sparse.csr_array((weights, (both[:, 0], both[:, 1])), (len(self.cells),) * 2)

    def groups(self) -> Int32s:
        """The connected group of each cell, numbered by its first cell."""
        ties = pattern(self.pairs[:, 0], self.pairs[:, 1], (len(self.cells), len(self.cells)))
        return connected_components(ties, directed=False)[1].astype(np.int32)

    def weight(self, names: pl.Series) -> float:
        """Of the connection between two sorted names; 0 if there is none."""
        (row,) = find_rows(self.pairs, np.resize(numbers_in(self.cells, names), (1, 2)))
        return 0.0 if row < 0 else float(self.weights[row]) * WEIGHT_UNIT

    def connections(self) -> pl.DataFrame:
        labels = labels_of(self.cells)
        source, target = (labels.gather(ends) for ends in self.pairs.T)
        return pl.DataFrame(
            {"source": source, "target": target, "weight": self.weights * WEIGHT_UNIT}
        )

    def _bias(self, update: Int64s, job: Job) -> int:
        if job.bias is not None:
            return round(job.bias / WEIGHT_UNIT)
        return int(update.sum(dtype=np.float64) / (2 * len(update))) if len(update) else self.bias

    def _under_names_of(self, items: pl.DataFrame) -> "MindMap":
        """A given map has only labels. Its cell takes the name of the item that is shown so."""
        new = items.filter(numbers_in(self.cells, items["name"]) < 0)
        shown = pl.Series([item_name(label) for label in new["label"]], dtype=pl.String)
        cells = numbers_in(self.cells, shown)
        found = np.flatnonzero((cells >= 0) & (numbers_in(items, shown) < 0))
        if not len(found):
            return self
        names = self.cells["name"].to_numpy()
        names[cells[found]] = new["name"].gather(found).to_numpy()
        renamed = self.cells.with_columns(name=pl.Series(names, dtype=pl.String))
        return replace(self, cells=renamed)._regrouped()

    def _regrouped(self) -> "MindMap":
        """In order, with cells of one name as one, and their connections added up."""
        cells, (numbers,) = united([self.cells])
        activation = np.zeros(len(cells))
        activation[numbers] = self.cells["activation"].to_numpy()
        pairs, (places,) = united_rows([np.sort(numbers[self.pairs], axis=1)], len(cells))
        weights = np.zeros(len(pairs), np.int64)
        np.add.at(weights, places, self.weights)
        whole = MindMap(cells.with_columns(activation=activation), pairs, weights, self.bias)
        return whole.only(pairs[:, 0] != pairs[:, 1])
