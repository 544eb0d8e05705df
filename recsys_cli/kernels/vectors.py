"""The few machine operations that numba does not reach by itself.

It vectorises long loops well, but not one over 20 factors. So a `Vector` is a short row of float32
that stays in registers. Its width is part of its type: a kernel takes a `shape`, a tuple with one
element for each group of 8 lanes.
"""

from collections.abc import Iterator
from functools import partial, reduce
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

GROUP = 8
_INT = ir.IntType(32)
_FUSE = ("contract",)


def shape_for(size: int) -> tuple[int, ...]:
    return (0,) * -(-size // GROUP)


class Vector(types.Type):
    """LLVM holds it as `count` pieces, of 16 lanes where those divide it, and otherwise of 8."""

    def __init__(self, groups: int) -> None:
        lanes = GROUP if groups % 2 else 2 * GROUP
        self.piece, self.count = ir.VectorType(ir.FloatType(), lanes), groups * GROUP // lanes
        super().__init__(f"Vector({groups})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        super().__init__(manager, vector, ir.ArrayType(vector.piece, vector.count))


def _address(context: Any, builder: Any, array_type: Any, array: Any, place: Any) -> Any:
    """The address of `array[place]`, or of the first element of that row."""
    array = context.make_array(array_type)(context, builder, array)
    inside = [place.type(0)] * (array_type.ndim - 1)
    return cgutils.get_item_pointer(context, builder, array_type, array, [place, *inside])


def _pieces_at(builder: Any, address: Any, vector: Vector) -> list[Any]:
    first = builder.bitcast(address, vector.piece.as_pointer())
    return [builder.gep(first, [_INT(piece)]) for piece in range(vector.count)]


def _pairs(builder: Any, left: Any, right: Any) -> Iterator[tuple[Any, Any]]:
    return zip(cgutils.unpack_tuple(builder, left), cgutils.unpack_tuple(builder, right))


def _pick(builder: Any, piece: Any, lanes: Any) -> Any:
    mask = ir.Constant(ir.VectorType(_INT, len(lanes)), list(lanes))
    return builder.shuffle_vector(piece, piece, mask)


@intrinsic
def load(typing: Any, matrix: Any, row: Any, shape: Any) -> Any:
    vector = Vector(len(shape))

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        places = _pieces_at(builder, _address(context, builder, matrix, *args[:2]), vector)
        return cgutils.pack_array(builder, [builder.load(place, align=4) for place in places])

    return vector(matrix, types.intp, shape), emit


@intrinsic
def store(typing: Any, matrix: Any, row: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        places = _pieces_at(builder, _address(context, builder, matrix, *args[:2]), vector)
        for piece, place in zip(cgutils.unpack_tuple(builder, args[2]), places):
            builder.store(piece, place, align=4)

    return types.void(matrix, types.intp, vector), emit


@intrinsic
def add_scaled(typing: Any, total: Any, factor: Any, vector: Any) -> Any:
    """total + factor * vector"""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        first = builder.insert_element(vector.piece(None), args[1], _INT(0))
        factors = _pick(builder, first, [0] * vector.piece.count)
        sums = [
            builder.fadd(a, builder.fmul(factors, b, flags=_FUSE), flags=_FUSE)
            for a, b in _pairs(builder, args[0], args[2])
        ]
        return cgutils.pack_array(builder, sums)

    return vector(total, types.float32, vector), emit


@intrinsic
def multiply(typing: Any, left: Any, right: Any) -> Any:
    """The product, lane by lane."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return cgutils.pack_array(builder, [builder.fmul(*pair) for pair in _pairs(builder, *args)])

    return left(left, right), emit


@intrinsic
def dot(typing: Any, left: Any, right: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        add = partial(builder.fadd, flags=_FUSE)
        products = [builder.fmul(*pair, flags=_FUSE) for pair in _pairs(builder, *args)]
        chains = min(4, -(-left.count // 4))  # One long chain of sums would wait on itself.
        total = reduce(add, [reduce(add, products[chain::chains]) for chain in range(chains)])
        while half := total.type.count // 2:
            total = add(*(_pick(builder, total, range(at, at + half)) for at in (0, half)))
        return builder.extract_element(total, _INT(0))

    return types.float32(left, right), emit


@intrinsic
def add_product(typing: Any, total: Any, a: Any, b: Any) -> Any:
    """total + a * b in the integer type of `total`. numba would widen all three to 64 bits."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.add(args[0], builder.mul(args[1], args[2]))

    return total(total, total, total), emit


@intrinsic
def larger(typing: Any, a: Any, b: Any) -> Any:
    """`max` of numbers that are not NaN. numba's own becomes a slow conditional store."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kind = args[0].type
        function = builder.module.declare_intrinsic(
            "llvm.maxnum", [kind], ir.FunctionType(kind, [kind, kind])
        )
        return builder.call(function, args, fastmath=("nnan", "nsz"))

    return a(a, a), emit


@intrinsic
def prefetch(typing: Any, array: Any, place: Any) -> Any:
    """Start to bring `array[place]` into the processor's cache. Any place is safe."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        address = builder.bitcast(_address(context, builder, array, *args), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, _INT, _INT, _INT])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, _INT(0), _INT(3), _INT(1)])

    return types.void(array, types.intp), emit
