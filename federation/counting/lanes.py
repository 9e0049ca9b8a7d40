"""Steps on whole vectors, for use inside kernels. Nothing checks bounds.

Most bitmaps and tails are too short for LLVM to vectorise a loop over them by itself.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numba
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

LANES = 8
STRIDE = 16
_WORD = ir.IntType(64)
_VECTOR = ir.VectorType(_WORD, LANES)


def _vector_at(context: Any, builder: Any, kind: Any, array: Any, at: Any, vector: Any) -> Any:
    data = context.make_array(kind)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [at]), vector.as_pointer())


@contextmanager
def _each_vector(context: Any, builder: Any, signature: Any, values: Any) -> Iterator[Any]:
    """A loop. Its body gets the AND of one vector, and the address of that at `other_at`."""
    with cgutils.for_range_slice(builder, _WORD(0), values[5], _WORD(LANES)) as (step, _):
        left, right, other = (
            _vector_at(
                context, builder, signature.args[of], values[of], builder.add(at, step), _VECTOR
            )
            for of, at in ((0, values[1]), (2, values[3]), (0, values[4]))
        )
        yield builder.and_(builder.load(left, align=8), builder.load(right, align=8)), other


def _llvm(builder: Any, name: str, returned: Any, vector: Any) -> Any:
    kind = ir.FunctionType(returned, [_VECTOR])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), [vector])


def _store(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    with _each_vector(context, builder, signature, values) as (common, other):
        builder.store(common, other, align=8)
    return _WORD(0)


def _count(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    totals = cgutils.alloca_once_value(builder, _VECTOR([0] * LANES))
    with _each_vector(context, builder, signature, values) as (common, shifts):
        ones = _llvm(builder, f"llvm.ctpop.v{LANES}i64", _VECTOR, common)
        weighted = builder.shl(ones, builder.load(shifts, align=8))
        builder.store(builder.add(builder.load(totals), weighted), totals)
    return _llvm(builder, f"llvm.vector.reduce.add.v{LANES}i64", _WORD, builder.load(totals))


def _copy_marked(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    vector = ir.VectorType(ir.IntType(32), STRIDE)
    source, target = (
        _vector_at(context, builder, signature.args[of], values[of], values[of + 1], vector)
        for of in (0, 2)
    )
    mark = builder.insert_element(vector(None), builder.trunc(values[4], vector.element), _WORD(0))
    marks = builder.shuffle_vector(mark, mark, vector(None))
    builder.store(builder.or_(builder.load(source, align=4), marks), target, align=4)
    return _WORD(0)


def _add_two(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    vector = ir.VectorType(_WORD, 2)
    target, source = (
        _vector_at(context, builder, signature.args[of], values[of], at, vector)
        for of, at in ((0, builder.mul(values[1], _WORD(2))), (2, builder.mul(values[3], _WORD(2))))
    )
    total = builder.add(builder.load(target, align=8), builder.load(source, align=8))
    builder.store(total, target, align=8)
    return _WORD(0)


def _step(generate: Callable[..., Any]) -> Any:
    """Its arguments are an array, an integer, another array and more integers."""

    def typed(_: Any, one: Any, at: Any, other: Any, *more: Any) -> Any:
        index = numba.int64
        packed = numba.types.StarArgTuple([index] * len(more))

        def unpacked(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            values = [*values[:3], *cgutils.unpack_tuple(builder, values[3])]
            return generate(context, builder, signature, values)

        return index(one, index, other, packed), unpacked

    return intrinsic(typed)


store_common: Callable[..., int] = _step(_store)
"""`(stack, at, words, bitmap_at, other_at, length)`: AND `length` words, a multiple of `LANES`, of
`stack` from `at` with those of `words` from `bitmap_at`. Write that to `stack` from `other_at`."""
count_common: Callable[..., int] = _step(_count)
"""Count the same AND's ones, each word's shifted left by the word of `stack` from `other_at` on."""
copy_marked: Callable[..., int] = _step(_copy_marked)
"""`(source, at, target, target_at, mark)`: copy `STRIDE` values of 32 bits, ORed with `mark`."""
add_two: Callable[..., int] = _step(_add_two)
"""`(target, row, source, source_row)`: add one row of two words to another."""
