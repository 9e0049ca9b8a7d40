"""Graphs and records as SciPy's compressed rows."""

from typing import Any, TypeAlias

import numpy as np
import scipy.sparse
from numpy.typing import NDArray

from federation.arrays import Int32Matrix
from federation.data.records import Records

Matrix: TypeAlias = "scipy.sparse.csr_array[Any]"


def pattern(rows: NDArray[Any], columns: NDArray[Any], shape: tuple[int, int]) -> Matrix:
    """True at these cells, each stored once."""
    return scipy.sparse.csr_array((np.ones(len(rows), np.bool_), (rows, columns)), shape=shape)


def undirected(edges: Int32Matrix, nodes: int) -> Matrix:
    return pattern(edges.ravel(), edges[:, ::-1].ravel(), (nodes, nodes))


def incidence(records: Records) -> Matrix:
    """A row for each record, and a column for each item."""
    cells = np.ones(len(records.items), np.bool_), records.items.copy(), records.offsets.copy()
    return scipy.sparse.csr_array(cells, shape=(len(records), records.item_count))
