"""Result tables, built from arrays with no Python object for a row."""

from collections.abc import Iterable

import numpy as np
import polars as pl

from federation.arrays import Floats, Int64s, WordMatrix
from federation.counting.itemsets import Itemsets

_LISTS_AT_ONCE = 2**19


def all_counts(itemsets: Itemsets) -> Int64s:
    """The count of each itemset, smallest first."""
    return np.concatenate([np.zeros(0, np.int64), *(level.counts for level in itemsets.levels)])


def item_enum(labels: pl.Series) -> pl.Series:
    """The labels as an Enum whose codes are the item numbers. Make it once: it hashes them all."""
    return labels.cast(pl.Enum(labels))


def list_column(items: pl.Series, matrices: Iterable[WordMatrix]) -> pl.Series:
    """A list of `item_enum`'s values for each row of each matrix of item numbers."""
    parts = [members for members in matrices if len(members)]
    if not parts:
        return items.clear().implode().clear()
    numbers = np.concatenate([part.ravel() for part in parts], dtype=np.uint32, casting="unsafe")
    # Indexing by a series of unsigned numbers is far quicker than `gather`.
    values, start, lists, kind = items[pl.Series(numbers)], 0, [], pl.List(items.dtype)
    for part in parts:
        rows = values.slice(start, part.size).reshape(part.shape)
        # A cast skips the query engine, but hashes every label again.
        lists.append(rows.cast(kind) if len(items) <= 256 else rows.arr.to_list())
        start += part.size
    return pl.concat(lists, rechunk=False)


def column_numbers(columns: pl.Series) -> Int64s:
    """Equal for the values of one column, and distinct for all other items."""
    own = pl.Series(-np.arange(len(columns)))
    return columns.cast(pl.String).rank("dense").cast(pl.Int64).fill_null(own).to_numpy()


def measure_column(values: Floats) -> pl.Series:
    """Null where the measure is undefined, which NumPy marks as NaN."""
    return pl.Series(values, nan_to_null=True)


def best_first(values: Floats) -> Int64s:
    """The rows by falling value. Ties keep their order, and undefined values come last."""
    # Two of NumPy's vectorised sorts, by value and then by rank and row, beat its stable one.
    keys = np.where(np.isnan(values), np.inf, -values)
    rows = np.argsort(keys)
    keys = keys.take(rows)
    rows[1:] |= np.cumsum(keys[1:] != keys[:-1]) << 32
    rows.sort()
    return rows & 0xFFFFFFFF


def gather_lists(lists: pl.Series, rows: WordMatrix) -> pl.Series:
    """In blocks, since Polars needs several times a gathered list's memory to make it."""
    starts = range(0, max(len(rows), 1), _LISTS_AT_ONCE)
    return pl.concat([lists.gather(rows[at : at + _LISTS_AT_ONCE]) for at in starts], rechunk=False)
