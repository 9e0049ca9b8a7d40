"""Records as numbered items, in compressed rows."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from federation.arrays import Int32s, Int64s
from federation.kernels import kernel

_SHORT_ROW = 256


@dataclass(frozen=True)
class Records:
    """Record r holds `items[offsets[r]:offsets[r + 1]]`: each item once, in any order.

    Both arrays are contiguous, and may be read-only views of the caller's data.
    """

    offsets: Int64s
    items: Int32s
    item_count: int

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @cached_property
    def holders(self) -> Int64s:
        """How many records in memory hold each item."""
        return _histogram(self.items, self.item_count)

    @classmethod
    def none(cls, item_count: int = 0) -> "Records":
        return cls(np.zeros(1, np.int64), np.zeros(0, np.int32), item_count)


@kernel
def _histogram(items: Int32s, item_count: int) -> Int64s:
    counts = np.zeros(item_count, np.int64)
    for item in items:
        counts[np.uint32(item)] += 1
    return counts


def records_of(records: Int32s, items: Int32s, record_count: int, item_count: int) -> Records:
    """Records from pairs of a record and an item, which may repeat and come in any order."""
    records, items = (np.ascontiguousarray(one, np.int32) for one in (records, items))
    return Records(*_rows(records, items, record_count, item_count), item_count)


@kernel
def _rows(
    records: Int32s, items: Int32s, record_count: int, item_count: int
) -> tuple[Int64s, Int32s]:
    """A counting sort by record, and then each record's distinct items in order."""
    ends, held = np.zeros(record_count + 2, np.int64), np.empty(len(items), np.int32)
    for at in range(len(items)):
        if np.uint32(records[at]) >= record_count or np.uint32(items[at]) >= item_count:
            raise IndexError
        ends[np.uint32(records[at] + 2)] += 1
    ends = np.cumsum(ends)[1:]
    for at in range(len(items)):
        held[np.uint64(ends[np.uint32(records[at])])] = items[at]
        ends[np.uint32(records[at])] += 1
    offsets, holder = np.zeros(record_count + 1, np.int64), np.full(item_count, -1, np.int32)
    row = np.empty(item_count + 1, np.int32)
    for record in range(record_count):
        size, rises, last = 0, True, -1
        for item in held[ends[record - 1] if record else 0 : ends[record]]:
            row[np.uint64(size)], rises, last = item, rises & (item >= last), item
            size += holder[np.uint32(item)] != record
            holder[np.uint32(item)] = record
        if size > _SHORT_ROW and not rises:
            row[:size].sort()
            rises = True
        for at in range(size):
            # Counting the smaller items takes no branch, so it beats sorting a short row.
            rank = np.int32(at if rises else 0)
            for other in range(0 if rises else size):
                rank = np.int32(rank + (row[other] < row[at]))
            held[np.uint64(offsets[record] + rank)] = row[at]
        offsets[record + 1] = offsets[record] + size
    return offsets, held[: offsets[-1]].copy()
