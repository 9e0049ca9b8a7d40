"""The two rings that secrets are shared in."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from federation.arrays import Out, UInt8Matrix, UInt64s
from federation.kernels import kernel

Elements = NDArray[Any]
"""Unsigned integers of any width and shape."""
Word = np.dtype[Any]


class Ring(NamedTuple):
    add: Callable[..., Elements]
    subtract: Callable[..., Elements]
    multiply: Callable[..., Elements]


BITS = Ring(np.bitwise_xor, np.bitwise_xor, np.bitwise_and)
"""Bits, packed eight to a byte."""
INTEGERS = Ring(np.add, np.subtract, np.multiply)
"""Integers that wrap at the width of their type."""

BYTE = np.dtype("u1")
LONG = np.dtype("<u8")


def word_for(bits: int) -> Word:
    """The narrowest unsigned type with this many bits."""
    return np.dtype(f"<u{next(size for size in (1, 2, 4, 8) if 8 * size >= bits)}")


def bit_planes(values: Elements, bits: int) -> Elements:
    """Row b has bit b of every value, packed."""
    planes = np.empty((bits, -(-len(values) // 8)), BYTE)
    for low in range(0, bits, 8):
        octets = np.empty(8 * planes.shape[1], BYTE)
        octets[len(values) :] = 0
        octets[: len(values)] = values >> low if low else values
        _pack_planes(octets.view(LONG), planes[low : low + 8])
    return planes


@kernel
def _pack_planes(octets: UInt64s, planes: Out[UInt8Matrix]) -> None:
    """A product gathers one bit of each of a word's eight bytes, in the order of `np.packbits`."""
    for bit in range(len(planes)):
        plane = planes[bit]
        for at in range(len(octets)):
            ones = (octets[at] >> np.uint64(bit)) & np.uint64(0x0101010101010101)
            plane[at] = (ones * np.uint64(0x8040201008040201)) >> np.uint64(56)
