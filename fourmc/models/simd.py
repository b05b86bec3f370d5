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
def store_rectified(typing: Any, array: types.Array, start: types.Integer, values: _VectorType) -> Lowering:
    """array[start : start + 16] = max(values, 0), unchecked."""

    def lower(context: Any, builder: ir.IRBuilder, signature: Any, arguments: list[ir.Value]) -> None:
        zeros = _VECTOR(None)
        rectified = builder.select(builder.fcmp_ordered(">", arguments[2], zeros), arguments[2], zeros)
        builder.store(rectified, _address(context, builder, signature, arguments), align=4)

    return types.none(array, types.intp, values), lower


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
