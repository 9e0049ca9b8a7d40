"""Counting over partitions: the ordinary `Counter` on each, and the sum."""

from collections.abc import Callable
from functools import partial, reduce
from operator import iadd, methodcaller
from typing import Any

from numpy.typing import NDArray

from federation.arrays import Int32s, Int64s, WordMatrix
from federation.counting.candidates import AllPairs, Batch
from federation.counting.counter import Counter
from site_node.partitions.engine import Arrays, Held
from site_node.partitions.packed_blocks import blocks_of


class SummedCounter(Counter):
    is_in_memory = False

    def __init__(self, blocks: Held, item_count: int) -> None:
        self.item_count, self._held = item_count, blocks
        self._pairs: WordMatrix | None = None

    def prepare(self, pairs: WordMatrix) -> None:
        self._pairs = pairs

    def count(self, batch: Batch) -> Int32s:
        pairs = self._pairs if batch.smaller.shape[1] > 1 else None
        return self._sum(methodcaller("count", batch), anchors_of(batch), pairs)

    def weigh(self, pairs: WordMatrix) -> Int64s:
        return self._sum(methodcaller("weigh", pairs), range(self.item_count), None)

    def _sum(
        self, ask: Callable[[Counter], Any], anchors: range, pairs: WordMatrix | None
    ) -> NDArray[Any]:
        answers = self._held.apply(partial(_answer, ask, self.item_count, anchors, pairs))
        total: NDArray[Any] = reduce(iadd, answers, next(answers).copy())
        return total


def anchors_of(batch: Batch) -> range:
    """The items that its candidates start with, and any between."""
    if isinstance(batch, AllPairs):
        return range(batch.first, batch.first + len(batch.starts) - 1)
    anchors = batch.smaller[batch.prefix, 0]
    return range(int(anchors.min()), int(anchors.max()) + 1) if len(anchors) else range(0)


def _answer(
    ask: Callable[[Counter], Any],
    item_count: int,
    anchors: range,
    pairs: WordMatrix | None,
    arrays: Arrays,
) -> Any:
    return ask(Counter.of_blocks(blocks_of(arrays, anchors), item_count, pairs))
