"""Bounding what each record gives. What becomes of one record never depends on another."""

from functools import partial, reduce
from operator import add

import numpy as np

from federation.arrays import Bools, Int32s, Int64s, Out, UInt32s
from federation.data.out_of_core import Partitioned, each_part
from federation.data.records import Records
from federation.data.row_selection import count_held
from federation.kernels import kernel
from federation.key_stream import expand, fresh_key
from federation.privacy.lengths import histogram
from federation.privacy.norms import NAME_UNITS
from federation.threads import each, pieces


def count_lengths(records: Records, wanted: Bools) -> Int64s:
    """The `histogram` of the records' numbers of `wanted` items."""
    return reduce(add, each_part(records, partial(_count_lengths, wanted)))


def name_units(records: Records, wanted: Bools, longest: int) -> Int64s:
    """For each wanted item, the units of its records. One with over `longest` gives none."""
    return reduce(add, each_part(records, partial(_name_units, wanted, longest)))


def cut(records: Records, wanted: Bools, cap: int, *, blanked: bool = False) -> Records:
    """Only the `wanted` items. A record with over `cap` keeps that many at random, or none."""
    if not isinstance(records, Partitioned):
        return _cut(wanted, cap, blanked, fresh_key(), records)
    # Each pass over a partition must find the same items.
    changes = [partial(_cut, wanted, cap, blanked, fresh_key()) for _ in range(records.partitions)]
    return records.changed(changes, records.item_count)


def _count_lengths(wanted: Bools, records: Records) -> Int64s:
    return histogram(count_held(records, wanted))


def _name_units(wanted: Bools, longest: int, records: Records) -> Int64s:
    units = np.zeros(longest + 2, np.int64)
    units[1:-1] = NAME_UNITS / np.sqrt(np.arange(1, longest + 1))
    own = units.take(count_held(records, wanted), mode="clip")

    def add_up(rows: slice) -> Int64s:
        return _add_by_item(records.offsets[rows.start :], records.items, own[rows], len(wanted))

    sums = each(add_up, pieces(len(records), len(records.items)))
    return sum(sums, np.zeros(len(wanted), np.int64)) * wanted


def _cut(wanted: Bools, cap: int, blanked: bool, key: bytes, records: Records) -> Records:
    lengths = count_held(records, wanted)
    over = int(lengths[lengths > cap].sum())
    if not over and wanted.all():
        return records
    draws = expand(key, np.dtype("<u4"), (0 if blanked else over,))
    # NumPy asks the system for huge pages, and Numba does not.
    offsets, kept = np.zeros(len(records) + 1, np.int64), np.empty(lengths.sum() + 1, np.int32)
    _keep(records.items, wanted, lengths, cap, blanked, draws, offsets, kept)
    return Records(offsets, kept[: offsets[-1]], records.item_count)


@kernel
def _add_by_item(offsets: Int64s, items: Int32s, values: Int64s, item_count: int) -> Int64s:
    sums = np.zeros(item_count, np.int64)
    for record in range(len(values)):
        value = values[record]
        for entry in range(np.uint64(offsets[record]), np.uint64(offsets[record + 1])):
            sums[np.uint32(items[entry])] += value
    return sums


@kernel
def _keep(
    items: Int32s,
    wanted: Bools,
    lengths: Int64s,
    cap: int,
    blanked: bool,
    draws: UInt32s,
    ends: Out[Int64s],
    kept: Out[Int32s],
) -> None:
    count = np.uint64(0)
    for item in items:
        kept[count] = item
        count += np.uint64(wanted[np.uint32(item)])
    start, end, drawn = 0, 0, 0
    for record in range(len(lengths)):
        length = lengths[record]
        if length <= cap:
            for entry in range(np.uint64(length if start > end else 0)):
                kept[np.uint64(end) + entry] = kept[np.uint64(start) + entry]
            end += length
        elif not blanked:
            # Each item stays with the chance of the places left over the items left.
            for entry in range(length):
                kept[end] = kept[start + entry]
                end += (np.int64(draws[drawn]) * (length - entry) >> 32) < cap - (
                    end - ends[record]
                )
                drawn += 1
        start, ends[record + 1] = start + length, end
