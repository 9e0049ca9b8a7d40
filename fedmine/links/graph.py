"""Paths and groups around one record, in a graph that is expanded only as far as they need."""

import io
import os
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from federation.arrays import Bools, Int32Matrix, Int32s, owners_of
from federation.counting.paths.matrices import Matrix
from federation.counting.sparse import any_equal, blocks
from federation.counting.tables import list_column
from federation.errors import FedmineError, LimitError
from fedmine.links.names import Names, Record

if TYPE_CHECKING:
    import networkx

MAX_PATHS = 1_000_000
MAX_STEPS = 200_000_000
_STEPS_AT_ONCE = 2**21


class RecordGraph:
    """Two records are neighbours where the product `left @ right` has an entry.

    Records and their items are such factors, and their product is never formed whole.
    `order` is the default of every query, and its limit too if it was `agreed` in a job.
    """

    def __init__(self, left: Matrix, right: Matrix, names: Names, order: int, agreed: bool) -> None:
        self._left, self._right, self._names = left, right, names
        self._order, self._agreed = order, agreed

    def paths(
        self,
        record: Record,
        to: Record | None = None,
        order: int | None = None,
        *,
        max_paths: int = MAX_PATHS,
    ) -> pl.DataFrame:
        """The simple paths of up to `order` records, shortest first: `order`, `to`, `path`."""
        order, start = self._checked(order), self._names.own(record)
        end = None if to is None else self._names.any(to)
        if end == start:
            raise FedmineError(
                f"a path never returns to {record}; a ring shows as two paths to another record"
            )
        distances = None if end is None else self._distances(end, order)
        found: list[Int32Matrix] = []
        paths = np.array([[start]], np.int32)
        for left in reversed(range(order - 1)):
            allowed = None if distances is None else distances <= left
            paths = self._extend(paths, allowed, max_paths - sum(map(len, found)), max_paths)
            found.append(paths if end is None else paths[paths[:, -1] == end])
            paths = paths if end is None else paths[paths[:, -1] != end]
            if not len(paths):
                break
        met = np.unique(np.concatenate([paths.ravel() for paths in found]))
        places = (np.searchsorted(met, paths).astype(np.int32) for paths in found)
        path = list_column(self._names.labels(met), places).alias("path")
        return path.to_frame().select(
            order=pl.col("path").list.len().cast(pl.Int64),
            to=pl.col("path").list.last(),
            path="path",
        )

    def group(self, record: Record, order: int | None = None) -> pl.DataFrame:
        """The records that such paths reach, nearest first: `record`, `site`, `order`."""
        order = self._checked(order)
        distances = self._distances(self._names.own(record), order)
        nodes = np.flatnonzero(distances < order).astype(np.int32)
        nodes = nodes[np.argsort(distances[nodes], kind="stable")]
        return self._names.describe(nodes).with_columns(order=distances[nodes].astype(np.int64) + 1)

    def graph(
        self, record: Record | None = None, order: int | None = None, *, max_edges: int = MAX_PATHS
    ) -> "networkx.Graph[str]":
        """The edges on a record's paths, or with no record all edges. Nodes have a `site`."""
        import networkx

        edges = self._edges(record, order, max_edges=max_edges)
        graph: networkx.Graph[str] = networkx.Graph()
        alone = np.array([] if record is None else [self._names.own(record)], np.int32)
        nodes = np.union1d(edges, alone)
        labels, sites = self._names.labels(nodes), self._names.describe(nodes)["site"]
        graph.add_nodes_from(
            (label, {"site": site}) for label, site in zip(labels, sites, strict=True)
        )
        ends = (labels.gather(np.searchsorted(nodes, column)) for column in edges.T)
        graph.add_edges_from(zip(*ends, strict=True))
        return graph

    def write_graphml(
        self,
        path: str | os.PathLike[str],
        record: Record | None = None,
        order: int | None = None,
        *,
        force: bool = False,
    ) -> None:
        """Without `force`, it replaces only an earlier export that nobody has edited."""
        from fedmine.outputs.files import write_export
        from fedmine.outputs.graphml import write_graphml

        write_graphml(self.graph(record, order), content := io.BytesIO())
        write_export(Path(path).expanduser(), content.getvalue(), force=force)

    def _edges(self, record: Record | None, order: int | None, *, max_edges: int) -> Int32Matrix:
        near = np.ones(self._left.shape[0], np.bool_)
        if record is not None:
            order = self._checked(order)
            near = self._distances(self._names.own(record), order) < order - 1
        elif order is not None:
            raise FedmineError("order limits the paths from one record; name that record too")
        nodes, parts = np.flatnonzero(near).astype(np.int32), [np.zeros((0, 2), np.int32)]
        for places, other in self._neighbours(nodes, None):
            one = nodes[places]
            parts.append(np.stack([one, other], axis=1)[(one < other) | ~near[other]])
            if sum(map(len, parts)) > max_edges:
                raise LimitError(
                    f"the graph has more than {max_edges:,} edges; name a record and a lower "
                    "order, or raise max_edges"
                )
        return np.concatenate(parts)

    def _checked(self, order: int | None) -> int:
        order = self._order if order is None else order
        if not isinstance(order, int | np.integer) or not 2 <= order <= 1000:
            raise FedmineError(
                f"order counts the records on a path, from 2 to 1000 (got {order!r})"
            )
        if self._agreed and order > self._order:
            raise FedmineError(
                f"this job agreed on paths of up to {self._order} records; "
                f"run it again with max_link_order {order}"
            )
        return int(order)

    def _distances(self, start: int, order: int) -> Int32s:
        """The ties from `start` to each node, or `order` where it takes that many or more."""
        distances = np.full(self._left.shape[0], order, np.int32)
        frontier = np.array([start])
        for distance in range(order):
            distances[frontier] = distance
            if distance == order - 1 or not len(frontier):
                break
            reached = self._right[np.unique(self._left[frontier].indices)].indices
            frontier = np.unique(reached[distances[reached] == order])
        return distances

    def _extend(
        self, paths: Int32Matrix, allowed: Bools | None, room: int, most: int
    ) -> Int32Matrix:
        parts = [np.zeros((0, paths.shape[1] + 1), np.int32)]
        for places, onward in self._neighbours(paths[:, -1], allowed):
            new = ~any_equal(paths[places], onward[:, None])
            room -= int(new.sum())
            if room < 0:
                raise LimitError(
                    f"there are more than {most:,} paths of up to {paths.shape[1] + 1} records; "
                    "lower the order, name the record that they lead to, ask for the group "
                    "instead, or raise max_paths"
                )
            parts.append(np.column_stack([paths[places[new]], onward[new]]))
        return np.concatenate(parts)

    def _neighbours(self, nodes: Int32s, allowed: Bools | None) -> Iterator[tuple[Int32s, Int32s]]:
        """In blocks: places in `nodes`, and a neighbour of each, which may be that node itself."""
        right = self._right
        if allowed is not None:
            right = right.copy()
            right.data &= allowed[right.indices]
            right.eliminate_zeros()
        steps = (self._left @ np.diff(right.indptr).astype(np.int64))[nodes]
        if steps.sum() > MAX_STEPS:
            raise LimitError(
                f"these records have too many neighbours to list (over {MAX_STEPS:,} steps); "
                "lower the order, leave out the commonest items, or ask for the group instead"
            )
        for block in blocks(steps, _STEPS_AT_ONCE):
            product = self._left[nodes[block]] @ right
            product.sort_indices()
            yield (
                block.start + owners_of(product.indptr),
                product.indices.astype(np.int32, copy=False),
            )
