"""Counting over partitions on this machine's disk, in few passes.

Pairs are asked for in batches: 10,000 items make about a hundred. A pass for each would read every
partition a hundred times, and from the disk once they outgrow the system's cache.
"""

import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np

from federation.arrays import Int32s, Int64s, offsets_of
from federation.counting.blocks import Block
from federation.counting.candidates import AllPairs, Batch
from federation.counting.scans import add_all_pairs
from federation.threads import CORES
from site_node.partitions.counter import SummedCounter, anchors_of
from site_node.partitions.engine import Arrays, Held
from site_node.partitions.packed_blocks import blocks_of

TABLE_PAIRS = 2**18
"""A thread counts about this many at a time, so that they stay in the processor's cache."""

_Table = tuple[int, Int64s, Int32s]
"""The first item, the starts and the counts, as `add_all_pairs` takes them."""


class DiskCounter(SummedCounter):
    """Counts up to `room` pairs in one pass, and answers the next batches from those."""

    def __init__(self, blocks: Held, item_count: int, room: int) -> None:
        super().__init__(blocks, item_count)
        self._room = room
        self._starts = offsets_of(np.arange(item_count - 1, 0, -1))
        self._rows: dict[int, Int32s] = {}
        """An item's counts with each later item, until they are asked for."""
        self._lock = threading.Lock()

    def count(self, batch: Batch) -> Int32s:
        # The first batch may be the only one, and its time is taken as a guide to the others.
        if not isinstance(batch, AllPairs) or not batch.first:
            return super().count(batch)
        items = anchors_of(batch)
        with self._lock:
            for item in items:
                if item not in self._rows:
                    self._count_rows(item, self._stop(item, items.stop))
            return np.concatenate([self._rows.pop(item) for item in items])

    def _stop(self, first: int, least: int) -> int:
        """As far as there is room, but no further than a row that is counted already."""
        fits = int(self._starts.searchsorted(self._starts[first] + self._room, "right")) - 1
        return min([max(fits, least), *(item for item in self._rows if item > first)])

    def _count_rows(self, first: int, stop: int) -> None:
        anchors = range(first, stop)
        tables: list[_Table] = []
        while first < stop:
            end = min(int(self._starts.searchsorted(self._starts[first] + TABLE_PAIRS)), stop)
            starts = self._starts[first : end + 1] - self._starts[first]
            tables.append((first, starts, np.zeros(starts[-1], np.int32)))
            first = end
        # Threads of its own: the usual ones have a batch each, and wait for this.
        with ThreadPoolExecutor(CORES) as threads:

            def add_partition(arrays: Arrays) -> None:
                list(threads.map(partial(_add, blocks_of(arrays, anchors)), tables))

            list(self._held.apply(add_partition))
        for first, starts, counts in tables:
            self._rows.update(enumerate(np.split(counts, starts[1:-1]), first))


def _add(blocks: list[Block], table: _Table) -> None:
    for block in blocks:
        add_all_pairs(*block.index, *table)
