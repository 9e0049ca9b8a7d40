"""The record graph, as the coordinator builds it from numbers that stand for records and values."""

import os
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import scipy.sparse
from scipy.sparse.csgraph import connected_components

from federation.arrays import Bools, Int32Matrix, Int32s, UInt64s, offsets_of, owners_of
from federation.counting.paths.matrices import Matrix, pattern
from federation.counting.paths.path_counts import path_counts
from federation.counting.sparse import entries_of
from federation.errors import LimitError
from federation.kinds.record_links.statistics import MEASURES


class Neighbourhood(NamedTuple):
    """All that one site is told of the graph. Edges and ties name nodes by row of `nodes`."""

    nodes: Int32Matrix
    """The two halves of a handle, a holder's place among the sites, and for the site's own records
    only (else -1) the member and the node's number in the whole graph."""
    edges: Int32Matrix
    ties: Int32Matrix
    """A row of the site's holdings, and a neighbour that has the same value."""


def random_words(count: int) -> UInt64s:
    return np.frombuffer(os.urandom(8 * count), np.uint64)


class TieGraph:
    """Its nodes are the records that have a tie, in the order of their random handles.

    A site's holdings are rows of a member and a value's number. Members below `shared` are shared
    records, the same at every site; each also has a row with the value -1 at every holder.
    """

    def __init__(
        self, holdings: Mapping[str, Int32Matrix], shared: int, max_link_size: int, max_ties: int
    ) -> None:
        self._holdings = holdings
        records, count = _number_records(holdings, shared)
        record = np.concatenate(list(records.values()))
        value = np.concatenate([rows[:, 1] for rows in holdings.values()])
        held = value >= 0
        holders = pattern(value[held], record[held], (int(value.max(initial=-1)) + 1, count))

        sizes = np.diff(holders.indptr).astype(np.int64)
        self.left_out = int((sizes > max_link_size).sum())
        tying = (sizes >= 2) & (sizes <= max_link_size)
        if (sizes * (sizes - 1) // 2)[tying].sum() > max_ties:
            raise LimitError(
                f"the link values tie more than {max_ties:,} pairs of records; lower "
                "max_link_size, leave out a links column whose values are common, or raise max_ties"
            )
        value = owners_of(holders.indptr)
        value, record = value[tying[value]], holders.indices[tying[value]]
        tied = np.flatnonzero(np.bincount(record, minlength=count))
        self.handles, order = _draw_handles(len(tied))
        node_of = np.full(count, -1, np.int32)
        node_of[tied[order]] = np.arange(len(tied))
        self._nodes = {site: node_of[numbers] for site, numbers in records.items()}
        self._holders = pattern(value, node_of[record], (len(sizes), len(tied)))
        self.adjacency = _without_loops(self._holders.T.tocsr() @ self._holders)

        self._first_holder = np.zeros(len(tied), np.int32)
        for place, nodes in reversed(list(enumerate(self._nodes.values()))):
            self._first_holder[nodes[nodes >= 0]] = place

    def __len__(self) -> int:
        return len(self.handles)

    def edges(self, near: Bools | None = None) -> Int32Matrix:
        """Each edge once, or those with an end that is `near`."""
        one, other = owners_of(self.adjacency.indptr), self.adjacency.indices
        kept = one < other
        if near is not None:
            kept &= near[one] | near[other]
        return np.stack([one[kept], other[kept]], axis=1, dtype=np.int32)

    def neighbourhood(self, site: str, order: int) -> Neighbourhood:
        """The edges on the paths of up to `order` records that start at the site's records."""
        holdings, nodes = self._holdings[site], self._nodes[site]
        member = np.full(len(self), -1, np.int32)
        member[nodes[nodes >= 0]] = holdings[nodes >= 0, 0]
        near = own = member >= 0
        for _ in range(order - 2):
            near = near | (self.adjacency @ near)
        edges = self.edges(near)
        seen = np.bincount(edges.ravel(), minlength=len(self)) > 0
        place = np.cumsum(seen, dtype=np.int32) - 1

        rows = np.flatnonzero((nodes >= 0) & (holdings[:, 1] >= 0))
        among, entries = entries_of(self._holders.indptr.astype(np.int64), holdings[rows, 1])
        rows, neighbours = rows[among], self._holders.indices[entries]
        other = neighbours != nodes[rows]
        described = [
            *self.handles.view(np.int32).reshape(-1, 2).T,
            np.where(own, list(self._holdings).index(site), self._first_holder),
            member,
            np.where(own, np.arange(len(self)), -1),
        ]
        return Neighbourhood(
            np.stack([column[seen] for column in described], axis=1, dtype=np.int32),
            place[edges],
            np.stack([rows[other], place[neighbours[other]]], axis=1, dtype=np.int32),
        )


def _number_records(
    holdings: Mapping[str, Int32Matrix], shared: int
) -> tuple[dict[str, Int32s], int]:
    """The record of each holding, numbered through all sites, and how many there are."""
    unshared = [int(rows[:, 0].max(initial=shared - 1)) + 1 - shared for rows in holdings.values()]
    *starts, count = offsets_of(np.array(unshared)).tolist()
    records = {
        site: np.where(rows[:, 0] < shared, rows[:, 0], rows[:, 0] + start)
        for (site, rows), start in zip(holdings.items(), starts, strict=True)
    }
    return records, shared + count


def _draw_handles(count: int) -> tuple[UInt64s, Int32s]:
    """Distinct and rising, with the random order that sorted them."""
    while True:
        drawn = random_words(count)
        order = np.argsort(drawn).astype(np.int32)
        handles = drawn[order]
        if (handles[1:] != handles[:-1]).all():
            return handles, order


def _without_loops(matrix: Matrix) -> Matrix:
    """In rising order, since the product's own order would tell which values made each edge."""
    cleared = scipy.sparse.csr_array(matrix)
    cleared.data &= owners_of(cleared.indptr) != cleared.indices
    cleared.eliminate_zeros()
    cleared.sort_indices()
    return cleared


def measure(graph: TieGraph, order: int, max_ties: int) -> Int32Matrix:
    """Rows of a measure's number, a size and a count. Refuses an order that would explode."""
    _, component = connected_components(graph.adjacency, directed=False)
    paths = [path_counts(graph.adjacency, n, max_ties).data.sum() // 2 for n in range(2, order + 1)]
    counts_by_size = [
        np.bincount(np.diff(graph.adjacency.indptr)),
        np.bincount(np.bincount(component)),
        np.array([0, 0, *paths]),
        np.array([graph.left_out]),
    ]
    rows = [
        (number, size, counts[size])
        for number, counts in enumerate(counts_by_size)
        for size in (range(2, order + 1) if MEASURES[number] == "paths" else counts.nonzero()[0])
    ]
    return np.array(rows, np.int32)
