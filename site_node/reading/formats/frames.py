"""Polars and pandas frames as tables, with no need of pyarrow."""

import functools
import sys
from typing import Any

import numpy as np
import polars as pl

from site_node.reading.source import Source
from site_node.reading.table import Table, check_width, loosely
from site_node.reading.values.as_text import column_of, series_of

_TYPES = {"b": pl.Boolean, "i": pl.Int64, "u": pl.UInt64, "f": pl.Float64}


def is_sparse(data: Any) -> bool:
    sparse = sys.modules.get("scipy.sparse")
    return sparse is not None and bool(sparse.issparse(data))


def is_frame(data: Any) -> bool:
    pandas = sys.modules.get("pandas")
    return isinstance(data, pl.DataFrame | pl.LazyFrame) or (
        pandas is not None and isinstance(data, pandas.DataFrame)
    )


def table_of(frame: Any, source: Source) -> Table:
    if isinstance(frame, pl.LazyFrame):
        frame = frame.collect()
    check_width(frame.shape[1])
    if isinstance(frame, pl.DataFrame):
        return Table(frame.columns, frame.height, frame.to_series, types=frame.dtypes)
    # An index is no column to mine, but it often holds the key.
    named = {part for name in source.named_columns for part in (name, *name.split(","))}
    wanted = set(map(loosely, named)) - {loosely(str(name)) for name in frame}
    levels = [name for name in frame.index.names if name and loosely(str(name)) in wanted]
    if levels:
        frame = frame.reset_index(levels)
    names = [str(name) for name in frame.columns]
    column = functools.cache(lambda at: _from_pandas(frame.iloc[:, at], source).alias(names[at]))
    types = [_TYPES.get(dtype.kind, pl.String)() for dtype in frame.dtypes]
    return Table(names, len(frame), column, types=types)


def _from_pandas(column: Any, source: Source) -> pl.Series:
    if column.dtype == object:
        return column_of(column.tolist(), source.decimal)
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "biuf":
        return pl.Series(np.ascontiguousarray(column.to_numpy()), nan_to_null=True)
    codes, values = column.factorize()
    series = series_of([*values.tolist(), None])
    if column.dtype.kind == "b":
        series = series.cast(pl.Boolean) if len(values) else pl.Series([None], dtype=pl.Boolean)
    return series.gather(np.where(codes < 0, len(values), codes))
