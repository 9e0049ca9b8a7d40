"""Which records hold which itemsets."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from federation.data.row_selection import holding
from federation.errors import FedmineError
from federation.steps.vocabulary import places_in
from fedmine.apply.matches import Patterns, find_matches
from fedmine.apply.own_records import OwnRecords, compared

if TYPE_CHECKING:
    from scipy import sparse

_CELL_BYTES, _ROW_BYTES = 8, 100


def itemset_matrix(own: OwnRecords, itemsets: pl.DataFrame) -> "sparse.csr_array[np.int32]":
    from scipy import sparse  # it is slow to import

    found = find_matches(own, _patterns(own, itemsets), match_bytes=_CELL_BYTES)
    # Some of scikit-learn's solvers refuse wide indices.
    offsets: Any = found.offsets.astype(np.int32 if len(found.patterns) < 2**31 else np.int64)
    ones = np.ones(len(found.patterns), np.int32)
    return sparse.csr_array((ones, found.patterns, offsets), (len(own), len(itemsets)))


def itemset_rows(own: OwnRecords, itemsets: pl.DataFrame) -> pl.DataFrame:
    """The matrix as a table. A record that holds no itemset has one row, of nulls."""
    found = find_matches(own, _patterns(own, itemsets), match_bytes=_ROW_BYTES)
    lengths = np.diff(found.offsets)
    numbers = np.insert(found.patterns, found.offsets[:-1][lengths == 0], -1)
    rows = pl.Series("itemset", numbers).replace(-1, None)
    records = own.names.gather(np.repeat(np.arange(len(own)), lengths.clip(1)))
    return pl.DataFrame([records, rows + 1, itemsets["items"].gather(rows)])


def holders(own: OwnRecords, pattern: Sequence[str]) -> pl.DataFrame:
    wanted, items = compared(pattern, own.outcome), own.whole.items
    numbers = places_in(items["name"], wanted)
    unknown = (numbers < 0) & (places_in(own.outcome.items["name"], wanted) < 0)
    for at in np.flatnonzero(unknown).tolist():
        raise FedmineError(
            f"neither the result nor the data has an item {pattern[at]!r}; "
            "spell it as the result's itemsets do"
        )
    held = holding(own.whole.records, [np.arange(len(items)) == number for number in numbers])
    return own.names.filter(np.asarray(held.all(axis=1))).to_frame()


def _patterns(own: OwnRecords, itemsets: pl.DataFrame) -> Patterns:
    if not isinstance(itemsets, pl.DataFrame) or itemsets.schema.get("items") != pl.List:
        raise FedmineError("itemsets must be rows of the result's itemsets, as in result.closed()")
    return Patterns.of(itemsets["items"], own.outcome.items["label"])
