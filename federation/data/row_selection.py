"""Picking and counting within records."""

from functools import partial

import numpy as np
from numpy.typing import NDArray

from federation.arrays import Bools, Int32s, Int64s, Out, offsets_of
from federation.data.out_of_core import Partitioned, each_part
from federation.data.records import Records
from federation.kernels import kernel
from federation.threads import each, pieces


def take_rows(records: Records, rows: Int64s) -> Records:
    """Of records in memory."""
    starts = records.offsets[rows]
    lengths = records.offsets[rows + 1] - starts
    offsets = offsets_of(lengths)
    entries = np.repeat(starts - offsets[:-1], lengths) + np.arange(offsets[-1])
    return Records(offsets, records.items[entries], records.item_count)


def first_rows(records: Records, count: int) -> Records:
    """In memory; of partitions, at most the first."""
    return next(each_part(records, partial(_first_rows, count)))


def _first_rows(count: int, records: Records) -> Records:
    return take_rows(records, np.arange(min(len(records), count)))


def only_rows(records: Records, rows: Int64s) -> Records:
    """The `rows` must rise. Partitions stay on disk."""
    if not len(rows):
        return Records.none(records.item_count)
    if len(rows) == len(records):
        return records
    if isinstance(records, Partitioned):
        return records.changed(records.for_rows(take_rows, rows), records.item_count)
    return take_rows(records, rows)


def count_held(records: Records, wanted: Bools) -> Int64s:
    """How many of the `wanted` items each record holds."""
    if wanted.all():
        return np.diff(records.offsets)
    counts = np.empty(len(records), np.int64)

    def count(rows: slice) -> None:
        _count_held(records.offsets[rows.start :], records.items, wanted, counts[rows])

    each(count, pieces(len(records), len(records.items)))
    return counts


@kernel
def _count_held(offsets: Int64s, items: Int32s, wanted: Bools, counts: Out[Int64s]) -> None:
    for record in range(len(counts)):
        count = 0
        for entry in range(np.uint64(offsets[record]), np.uint64(offsets[record + 1])):
            count += wanted[np.uint32(items[entry])]
        counts[record] = count


def holding(records: Records, wanted: list[Bools]) -> NDArray[np.bool_]:
    """For each record and each set of `wanted` items, whether the record holds one of them."""
    met = np.empty((len(records), len(wanted)), np.bool_)
    for at, items in enumerate(wanted):
        met[:, at] = count_held(records, items) > 0
    return met


def narrowed(records: Records, rows: Int64s, wanted: list[Bools]) -> Records:
    """Without these `rows`, and without the records that lack one of the sets of `wanted` items."""
    if isinstance(records, Partitioned):
        changes = records.for_rows(partial(narrowed, wanted=wanted), rows)
        return records.changed(changes, records.item_count)
    return take_rows(records, other_rows(records, rows, wanted))


def other_rows(records: Records, rows: Int64s, wanted: list[Bools]) -> Int64s:
    """The rows that `narrowed` keeps."""
    kept = np.asarray(holding(records, wanted).all(axis=1))
    kept[rows] = False
    return np.flatnonzero(kept)


def renumber_items(records: Records, numbers: Int32s, item_count: int) -> Records:
    """Item i becomes `numbers[i]`, or is dropped if that is -1."""
    items = numbers[records.items]
    kept = items >= 0
    return Records(offsets_of(kept)[records.offsets], items[kept], item_count)


def count_items(records: Records) -> Int64s:
    if isinstance(records, Partitioned):
        return sum(each_part(records, count_items), np.zeros(records.item_count, np.int64))
    return records.holders.copy()
