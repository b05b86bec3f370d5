"""A vector of sixteen floats as one Numba value.

Numba keeps a loop's running sums in memory. Held as LLVM vectors they stay in registers, on any processor, which
makes the lookup kernel several times faster. Every sum also has one fixed order, so a score never depends on its batch.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import models, register_model

VECTOR_SIZE = 16
_VECTOR = ir.VectorType(ir.FloatType(), VECTOR_SIZE)
_INDEX = ir.IntType(32)

Lowering = tuple[Any, Callable[..., Any]]  # A signature, and the function that writes its instructions.

# Numba's type stubs count the typing context among an intrinsic's arguments, which callers never pass.
intrinsic: Callable[[Callable[..., Lowering]], Callable[..., Any]] = extending.intrinsic


class _VectorType(types.Type):
    def __init__(self) -> None:
        super().__init__(name="FloatVector")


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: _VectorType) -> None:
        super().__init__(manager, numba_type, _VECTOR)


_vector = _VectorType()


def _address(context: Any, builder: ir.IRBuilder, signature: Any, arguments: list[ir.Value]) -> ir.Value:
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    return builder.bitcast(builder.gep(array.data, [arguments[1]]), _VECTOR.as_pointer())


@intrinsic
def load(typing: Any, array: types.Array, start: types.Integer) -> Lowering:
    """array[start : start + 16] of a contiguous float32 array, unchecked."""

    def lower(context: Any, builder: ir.IRBuilder, signature: Any, arguments: list[ir.Value]) -> ir.Value:
        return builder.load(_address(context, builder, signature, arguments), align=4, typ=_VECTOR)

    return _vector(array, types.intp), lower


@intrinsic
def store(typing: Any, array: types.Array, start: types.Integer, values: _VectorType) -> Lowering:
    """array[start : start + 16] = values, unchecked."""

    def lower(context: Any, builder: ir.IRBuilder, signature: Any, arguments: list[ir.Value]) -> None:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=4)

    return types.none(array, types.intp, values), lower


@intrinsic
def rectified(typing: Any, values: _VectorType) -> Lowering:
    """max(values, 0)."""

    def lower(context: Any, builder: ir.IRBuilder, signature: Any, arguments: list[ir.Value]) -> ir.Value:
        zeros = _VECTOR(None)
        return builder.select(builder.fcmp_ordered(">", arguments[0], zeros), arguments[0], zeros)

    return _vector(values), lower


@intrinsic
def multiply(typing: Any, left: _VectorType, right: _VectorType) -> Lowering:
    return _vector(left, right), lambda context, builder, signature, arguments: builder.fmul(*arguments)


@intrinsic
def total_of(typing: Any, values: _VectorType) -> Lowering:
    """The sum of the sixteen, by adding the upper half to the lower until one is left."""

    def lower(context: Any, builder: ir.IRBuilder, signature: Any, arguments: list[ir.Value]) -> ir.Value:
        (sums,) = arguments
        while (half := sums.type.count // 2) > 0:
            halves = [ir.VectorType(_INDEX, half)(list(range(first, first + half))) for first in (0, half)]
            sums = builder.fadd(*(builder.shuffle_vector(sums, sums, places) for places in halves))
        return builder.extract_element(sums, _INDEX(0))

    return types.float32(values), lower


@intrinsic
def add(typing: Any, left: _VectorType, right: _VectorType) -> Lowering:
    return _vector(left, right), lambda context, builder, signature, arguments: builder.fadd(*arguments)


@intrinsic
def add_scaled(typing: Any, total: _VectorType, factor: types.Float, values: _VectorType) -> Lowering:
    """total + factor * values."""

    def lower(context: Any, builder: ir.IRBuilder, signature: Any, arguments: list[ir.Value]) -> ir.Value:
        first = builder.insert_element(_VECTOR(None), arguments[1], _INDEX(0))
        factors = builder.shuffle_vector(first, first, ir.VectorType(_INDEX, VECTOR_SIZE)(None))
        kind = ir.FunctionType(_VECTOR, [_VECTOR] * 3)
        multiply_add = cgutils.get_or_insert_function(builder.module, kind, f"llvm.fmuladd.v{VECTOR_SIZE}f32")
        return builder.call(multiply_add, [factors, arguments[2], arguments[0]])

    return _vector(total, types.float32, values), lower
