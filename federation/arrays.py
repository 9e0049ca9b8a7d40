"""Array types. Each carries its number of dimensions, from which a kernel's signature is built."""

from typing import Annotated, Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Bools = Annotated[NDArray[np.bool_], 1]
BoolMatrix = Annotated[NDArray[np.bool_], 2]
UInt8s = Annotated[NDArray[np.uint8], 1]
Int32s = Annotated[NDArray[np.int32], 1]
Int64s = Annotated[NDArray[np.int64], 1]
UInt32s = Annotated[NDArray[np.uint32], 1]
UInt64s = Annotated[NDArray[np.uint64], 1]
Floats = Annotated[NDArray[np.float64], 1]

UInt8Matrix = Annotated[NDArray[np.uint8], 2]
Int32Matrix = Annotated[NDArray[np.int32], 2]
Int64Matrix = Annotated[NDArray[np.int64], 2]
FloatMatrix = Annotated[NDArray[np.float64], 2]

Words = Annotated[NDArray[Any], 1]
"""Unsigned integers that wrap, of a width chosen at run time."""
WordMatrix = Annotated[NDArray[Any], 2]

_Array = TypeVar("_Array")
Out = Annotated[_Array, "out"]
"""Marks an array that a kernel writes to. It sees all others as read-only."""


def offsets_of(lengths: NDArray[Any]) -> Int64s:
    """Where each of several runs starts, followed by where the last one ends."""
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def owners_of(offsets: NDArray[Any]) -> Int32s:
    """The run that each entry belongs to."""
    return np.repeat(np.arange(len(offsets) - 1, dtype=np.int32), np.diff(offsets))


def renumbering(kept: Bools) -> Int32s:
    """The place of each kept one among them, and −1 for the others."""
    return np.where(kept, np.cumsum(kept) - 1, -1).astype(np.int32)


def kth_largest(counts: NDArray[Any], k: int) -> int:
    """0 if there are fewer than k."""
    return int(np.partition(counts, -k)[-k]) if k <= len(counts) else 0
