"""From a source of any format to a table, or to lines without columns."""

import io
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias, cast

import numpy as np
import polars as pl

from federation.data.out_of_core import needs_whole
from federation.errors import FedmineError
from site_node.reading.budget import budget_of
from site_node.reading.formats import json_lines, parquet, workbook
from site_node.reading.formats.containers import dict_lines, list_lines
from site_node.reading.formats.frames import is_frame, is_sparse, table_of
from site_node.reading.formats.text.read import open_grid, open_text, utf8_lines
from site_node.reading.records.baskets import Lines
from site_node.reading.source import Source
from site_node.reading.table import Table
from site_node.reading.values.as_text import is_collection

if TYPE_CHECKING:
    from scipy.sparse import sparray

Opened: TypeAlias = "Table | Lines | sparray"

_OTHER_FORMATS = {
    *(".xml", ".html", ".toml", ".feather", ".arrow", ".pdf", ".docx"),
    *(".zip", ".bz2", ".xz", ".zst", ".tar"),
}


def open_source(source: Source, private: bool = False) -> Opened:
    """For a `private` job, whatever would let one record change how others are read is refused."""
    path, query = source.path, source.query
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix if path else ""
    if path and query is None and suffix == ".sql":
        if source.database is None:
            raise FedmineError("a query needs a database; set database to its URL")
        query = utf8_lines(path, source.encoding).decode()
    if query is not None:
        from site_node.reading.formats.sql import read_query

        return read_query(query, source)
    if path is None:
        return _open_memory(source.data, source, private)
    if parquet.is_parquet(path):
        files, budget = parquet.Parquet(path), budget_of([source])
        if files.need(budget) > budget:
            raise needs_whole("this")
        return table_of(files.read(), source)
    if suffix in workbook.SUFFIXES:
        frame, warnings = workbook.read_frame(path, source)
        if suffix not in workbook.SHEET_SUFFIXES:
            return table_of(frame, source)
        opened = open_grid(workbook.grid_of(frame, source), source, private, False)
        # A sheet starts at its first filled column, which one record could move.
        bare = opened if private and isinstance(opened, Table) and not opened.has_header else None
        if bare and bare.column(0).has_nulls():
            raise FedmineError("a private job needs a header above a first column with blanks")
        return replace(opened, warnings=opened.warnings + warnings)
    if suffix == ".arff":
        return table_of(_read_arff(utf8_lines(path, source.encoding).decode()), source)
    if suffix in json_lines.SUFFIXES:
        data: Any = json_lines.read_json_lines(utf8_lines(path, source.encoding), suffix, private)
        if not data and source.named_columns:
            data = pl.DataFrame(schema=dict.fromkeys(source.named_columns, pl.String))
        return data if isinstance(data, Table) else _open_memory(data, source, private)
    if suffix in (".db", ".sqlite", ".sqlite3"):
        raise FedmineError("a database needs a query; set query, as in SELECT * FROM visits")
    if suffix in _OTHER_FORMATS:
        raise FedmineError(
            f"{suffix} files cannot be read; save the data as CSV, xlsx, Parquet or JSON Lines"
        )
    return open_text(path, suffix, source, private)


def _read_arff(text: str) -> pl.DataFrame:
    from scipy.io import arff

    try:
        rows, _ = arff.loadarff(io.StringIO(text))
    except (OSError, ValueError, LookupError, NotImplementedError, StopIteration):
        raise FedmineError(
            "ARFF is read only with full rows of numeric, date and ASCII nominal attributes; "
            "check the file, or save it as CSV"
        ) from None
    frame = pl.DataFrame({name: rows[name].tolist() for name in rows.dtype.names or ()})
    return frame.with_columns(pl.col(pl.Binary).cast(pl.String).replace("?", None))


def _open_memory(data: Any, source: Source, private: bool) -> Opened:
    if isinstance(data, pl.Series):
        data = data.to_frame(data.name or "items")
    if is_frame(data):
        return table_of(data, source)
    if source.named_columns or source.declared_layout in ("long", "table"):
        raise FedmineError(
            f"a {type(data).__name__} has no named columns, so layout and options that name "
            "columns do not apply; pass a frame, or a dict from key to items"
        )
    if isinstance(data, np.ndarray) and data.dtype == np.bool_:
        from scipy.sparse import csr_array  # SciPy is slow to import

        data = csr_array(data)
    if is_sparse(data):
        return cast("sparray", data)
    if isinstance(data, np.ndarray) and data.dtype.kind in "iuf" and source.layout is None:
        raise FedmineError(
            "an array of numbers may hold flags or items; pass array != 0, or set layout=baskets"
        )
    if isinstance(data, Mapping):
        return dict_lines(data, source, private)
    if is_collection(type(data)):
        return list_lines(data, source, private)
    raise FedmineError(
        f"cannot read data of type {type(data).__name__}; pass a path, a frame, a sparse matrix, "
        "a list of item collections or a dict from key to items"
    )
