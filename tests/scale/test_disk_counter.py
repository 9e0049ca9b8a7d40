"""Pairs that are counted ahead of their batch."""

from functools import partial

import numpy as np
import pytest

from federation.counting.blocks import build_blocks
from federation.counting.candidates import all_pairs, single_items
from federation.data.records import Records
from site_node.partitions import disk_counter
from site_node.partitions.engine import ThisProcess
from site_node.partitions.packed_blocks import block_arrays, blocks_of

ITEMS = 30
HELD = np.random.default_rng(0).random((90, ITEMS)) < 0.3
BATCHES = [make() for make in all_pairs(single_items(ITEMS), 40)]


class Passes:
    def __init__(self, folder):
        parts = [
            Records(np.r_[0, held.sum(1).cumsum()], held.nonzero()[1].astype(np.int32), ITEMS)
            for held in np.split(HELD, 3)
        ]
        same = np.arange(ITEMS, dtype=np.int32)
        self.held = ThisProcess(folder).hold(partial(block_arrays, p, same, ITEMS) for p in parts)
        self.count = 0

    def apply(self, work):
        self.count += 1
        return self.held.apply(work)


@pytest.mark.parametrize(("room", "most"), [(1, len(BATCHES)), (220, 3), (435, 2)])
def test_batches_in_any_order_and_few_passes(tmp_path, monkeypatch, room, most):
    monkeypatch.setattr(disk_counter, "TABLE_PAIRS", 50)
    passes, together = Passes(tmp_path), HELD.T.astype(int) @ HELD
    counter = disk_counter.DiskCounter(passes, ITEMS, room)

    def check(batches):
        for batch in batches:
            assert counter.count(batch).tolist() == together[*batch.members.T].tolist()

    check(BATCHES)
    assert passes.count <= most
    check([*BATCHES[::-2], *BATCHES[3:5], *BATCHES[::-1]])


@pytest.mark.parametrize(("rows", "width"), [(0, 2), (90, 8), (70_000, 3), (3, 300), (2, 70_000)])
def test_blocks_are_the_same_after_packing(rows, width):
    items = 2 * max(width, 500)
    held = np.random.default_rng(0).integers(items // width, size=(rows, width))
    held = (held * width + np.arange(width)).astype(np.int32)
    records = Records(np.arange(rows + 1) * width, held.ravel(), items)
    same = np.arange(items, dtype=np.int32)
    blocks, arrays = build_blocks(records, same, items), block_arrays(records, same, items)
    for block, again in zip(blocks, blocks_of(arrays, range(items)), strict=True):
        np.testing.assert_equal(vars(again), vars(block))
    if rows * width > 10**5:
        size = sum(array.nbytes for block in blocks for array in vars(block).values())
        assert sum(array.nbytes for array in arrays) < 0.6 * size
