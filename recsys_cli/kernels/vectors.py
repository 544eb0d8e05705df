"""Short float32 vectors that kernels keep in registers.

The compiler vectorises long loops well, but not one over 20 factors. Here a vector's width is part
of its type: a kernel takes a `shape`, a tuple with one element for every 8 lanes.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

GROUP = 8
_FLOAT, _INT = ir.FloatType(), ir.IntType(32)
_FUSE = ("contract",)


def shape_for(size: int) -> tuple[int, ...]:
    return (0,) * -(-size // GROUP)


class Vector(types.Type):
    def __init__(self, width: int) -> None:
        self.width = width
        super().__init__(f"Vector({width})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        super().__init__(manager, vector, ir.VectorType(_FLOAT, vector.width))


def _address(context: Any, builder: Any, array_type: Any, array: Any, place: Any) -> Any:
    """The address of `array[place]`, or of the first element of that row."""
    array = context.make_array(array_type)(context, builder, array)
    inside = [place.type(0)] * (array_type.ndim - 1)
    return cgutils.get_item_pointer(context, builder, array_type, array, [place, *inside])


def _pick(builder: Any, vector: Any, lanes: Any) -> Any:
    mask = ir.Constant(ir.VectorType(_INT, len(lanes)), list(lanes))
    return builder.shuffle_vector(vector, vector, mask)


@intrinsic
def load(typing: Any, matrix: Any, row: Any, shape: Any) -> Any:
    vector = Vector(GROUP * len(shape))

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        address = _address(context, builder, matrix, args[0], args[1])
        pointer = builder.bitcast(address, context.get_value_type(vector).as_pointer())
        return builder.load(pointer, align=4)

    return vector(matrix, types.intp, shape), emit


@intrinsic
def store(typing: Any, matrix: Any, row: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        address = _address(context, builder, matrix, args[0], args[1])
        builder.store(args[2], builder.bitcast(address, args[2].type.as_pointer()), align=4)

    return types.void(matrix, types.intp, vector), emit


@intrinsic
def add_scaled(typing: Any, total: Any, factor: Any, vector: Any) -> Any:
    """total + factor * vector"""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        first = builder.insert_element(args[0], args[1], _INT(0))
        factors = _pick(builder, first, [0] * vector.width)
        return builder.fadd(args[0], builder.fmul(factors, args[2], flags=_FUSE), flags=_FUSE)

    return vector(total, types.float32, vector), emit


@intrinsic
def dot(typing: Any, left: Any, right: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        total = None
        for start in range(0, left.width, GROUP):
            a, b = (_pick(builder, side, range(start, start + GROUP)) for side in args)
            product = builder.fmul(a, b, flags=_FUSE)
            total = product if total is None else builder.fadd(total, product, flags=_FUSE)
        for half in (4, 2, 1):
            low, high = (_pick(builder, total, range(at, at + half)) for at in (0, half))
            total = builder.fadd(low, high)
        return builder.extract_element(total, _INT(0))

    return types.float32(left, right), emit


@intrinsic
def prefetch(typing: Any, array: Any, place: Any) -> Any:
    """Start to bring `array[place]` into the processor's cache. Any place is safe."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        address = builder.bitcast(_address(context, builder, array, *args), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, _INT, _INT, _INT])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, _INT(0), _INT(3), _INT(1)])

    return types.void(array, types.intp), emit
