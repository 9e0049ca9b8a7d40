"""A sparse matrix as records. A clean CSR matrix is checked in one pass and used in place."""

from typing import Any

import numpy as np
import polars as pl

from federation.arrays import Int32s, Int64s, owners_of, renumbering
from federation.data.dataset import Dataset
from federation.data.records import Records, records_of
from federation.errors import FedmineError
from federation.job.spec import MAX_RECORDS, Job
from federation.kernels import kernel
from site_node.reading.records.entries import Entries, assemble
from site_node.reading.records.line_groups import Grouping
from site_node.reading.records.rename import Renaming
from site_node.reading.records.row_filter import in_period
from site_node.reading.source import Source
from site_node.reading.values.normalise import distinct

_CLEAN, _REPEATS, _DAMAGED = range(3)
_FEW_COLUMNS = 1 << 20


def read_matrix(matrix: Any, source: Source, job: Job | None, renaming: Renaming) -> Dataset:
    """Rows are records, and a row holds the columns in which it is neither zero nor NaN."""
    in_period(None, source, job)
    if matrix.ndim != 2 or matrix.shape[0] > MAX_RECORDS:
        raise FedmineError(f"a matrix needs two dimensions and at most {MAX_RECORDS:,} rows")
    if source.missing:
        raise FedmineError("missing does not apply to a matrix; store zeros there")
    records, columns = _in_place(matrix) or _rebuilt(matrix)
    labels = pl.Series(columns).cast(pl.String)
    if renaming.names or source.prefix:
        rows = owners_of(records.offsets)
        entries = renaming.items(Entries(rows, records.items, labels))
        return assemble([entries], Grouping.by_line(len(records)), source)
    # `clear` would take longer than the pass over a small matrix does.
    no_column = pl.Series([None], dtype=pl.String).new_from_index(0, len(labels))
    items = {"name": labels, "label": labels, "column": no_column}
    return Dataset(records, pl.DataFrame(items), prefixes=("",))


def _in_place(matrix: Any) -> tuple[Records, Int64s] | None:
    """The records and the columns in use, unless some entry must be dropped."""
    width = matrix.shape[1]
    if matrix.format == "csc":
        matrix = matrix.tocsr()
    # An array with a place for each column must cost no more than the entries do.
    if matrix.format != "csr" or width > min(max(matrix.nnz, _FEW_COLUMNS), 2**31 - 1):
        return None
    values = matrix.data[: matrix.nnz]
    if len(values) and not (values.all() if values.dtype == np.bool_ else values.min() > 0):
        return None
    offsets = np.ascontiguousarray(matrix.indptr, np.int64)
    items = np.ascontiguousarray(matrix.indices[: matrix.nnz], np.int32)
    state = _survey(offsets, items, width)
    if state == _DAMAGED:
        raise FedmineError("the matrix has indices outside its shape; build it again")
    if state == _REPEATS:
        return None
    records = Records(offsets, items, width)
    columns = np.flatnonzero(records.holders)
    if len(columns) == width:
        return records, columns
    if len(columns) and columns[-1] >= len(columns):
        items = renumbering(records.holders > 0).take(items)
    return Records(offsets, items, len(columns)), columns


def _rebuilt(matrix: Any) -> tuple[Records, Int64s]:
    entries = matrix.tocoo()
    present = (entries.data != 0) & ~np.isnan(entries.data)
    rows, items = entries.row[present].astype(np.int32), entries.col[present]
    items, columns = distinct(pl.Series(items))
    return records_of(rows, items, matrix.shape[0], len(columns)), columns.to_numpy()


@kernel
def _survey(offsets: Int64s, items: Int32s, width: int) -> int:
    """Finds any index out of range, and any item twice in a row."""
    # Rows that all rise have no repeats. That takes no branch an entry, so it vectorises.
    earlier, later = items[:-1], items[1:]
    falls, highest = 0, np.uint32(items[0] if len(items) else 0)
    for at in range(len(later)):
        falls += later[at] <= earlier[at]
        highest = max(highest, np.uint32(later[at]))
    if offsets[0] != 0 or offsets[-1] != len(items) or (len(items) and highest >= width):
        return _DAMAGED
    for row in range(len(offsets) - 1):
        start, end = offsets[row], offsets[row + 1]
        if not start <= end <= len(items):
            return _DAMAGED
        if 0 < start < end:
            falls -= items[start] <= items[start - 1]
    if not falls:
        return _CLEAN
    last_row = np.full(width, -1, np.int32)
    for row in range(len(offsets) - 1):
        held = items[offsets[row] : offsets[row + 1]]
        for at in range(len(held)):
            item = np.uint32(held[at])
            if last_row[item] == row:
                return _REPEATS
            last_row[item] = row
    return _CLEAN
