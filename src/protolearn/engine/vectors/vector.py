"""A vector of floats for kernels, a few of this CPU's registers wide.

LLVM does not keep a tile of sums in registers by itself; with this type it has no choice.
Vectors have `+ - * /`. Positions are flat indices into C-contiguous arrays.
"""

import operator
from collections.abc import Callable, Sequence
from typing import TypeAlias

import llvmlite.binding
import numba
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.base import BaseContext
from numba.core.datamodel import DataModelManager
from numba.core.typing import Signature
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable


def vector_bytes(features: str) -> int:
    """Bytes in a vector, such that six of them and their operands fill the register file."""
    # AVX-512: four of 32 registers. AVX2: two of 16. NEON: four of 32, a quarter as wide.
    return 256 if "+avx512f" in features else 64


FEATURES: str = (
    llvmlite.binding.get_host_cpu_features().flatten()
    if numba.config.CPU_FEATURES is None
    else numba.config.CPU_FEATURES
)
BYTES = vector_bytes(FEATURES)
_INT32 = ir.IntType(32)
# What an intrinsic gives Numba: its signature, and the function that emits its instructions.
Typed: TypeAlias = tuple[Signature, Callable[..., ir.Value]]
Values: TypeAlias = Sequence[ir.Value]


class Vector(types.Type):
    """Numba's type for a vector of `dtype`."""

    def __init__(self, dtype: types.Number, size: int = BYTES) -> None:
        self.dtype = dtype
        self.lanes = size * 8 // dtype.bitwidth
        super().__init__(f"Vector({dtype}, {self.lanes})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: DataModelManager, vector: Vector) -> None:
        element = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(element, vector.lanes))


def _define_operator(symbol: Callable[..., object], instruction: str) -> None:
    @type_callable(symbol)
    def _(context: object) -> Callable[..., Vector | None]:
        return lambda a, b: a if isinstance(a, Vector) and a == b else None

    @lower_builtin(symbol, Vector, Vector)
    def _(context: BaseContext, builder: ir.IRBuilder, _: Signature, args: Values) -> ir.Value:
        return getattr(builder, instruction)(*args)


_define_operator(operator.add, "fadd")
_define_operator(operator.sub, "fsub")
_define_operator(operator.mul, "fmul")
_define_operator(operator.truediv, "fdiv")


def address_of(
    context: BaseContext,
    builder: ir.IRBuilder,
    array_type: types.Array,
    array: ir.Value,
    position: ir.Value,
) -> ir.Value:
    """The address of an array's element."""
    data = context.make_array(array_type)(context, builder, array).data
    return builder.gep(data, [position], inbounds=True)


def in_every_lane(builder: ir.IRBuilder, scalar: ir.Value, lanes: int) -> ir.Value:
    """A vector of `scalar`."""
    empty = ir.Constant(ir.VectorType(scalar.type, lanes), ir.Undefined)
    first = builder.insert_element(empty, scalar, _INT32(0))
    return builder.shuffle_vector(first, empty, ir.Constant(ir.VectorType(_INT32, lanes), None))


def emit_fma(builder: ir.IRBuilder, a: ir.Value, b: ir.Value, c: ir.Value) -> ir.Value:
    return builder.fadd(builder.fmul(a, b, flags=["contract"]), c, flags=["contract"])


@intrinsic
def lanes(typing: object, array: types.Array) -> Typed:
    """How many of `array`'s elements a vector holds; a constant to the compiler."""
    count = Vector(array.dtype).lanes
    return types.intp(array), lambda context, *_: context.get_constant(types.intp, count)


@intrinsic
def load(typing: object, array: types.Array, position: types.Integer) -> Typed:
    """The vector that starts at `position`."""
    vector = Vector(array.dtype)

    def emit(context: BaseContext, builder: ir.IRBuilder, _: Signature, args: Values) -> ir.Value:
        address = address_of(context, builder, array, *args)
        pointer = builder.bitcast(address, context.get_value_type(vector).as_pointer())
        return builder.load(pointer, align=4)

    return vector(array, types.intp), emit


@intrinsic
def store(typing: object, array: types.Array, position: types.Integer, vector: Vector) -> Typed:
    """Write `vector` from `position` on."""

    def emit(context: BaseContext, builder: ir.IRBuilder, _: Signature, args: Values) -> ir.Value:
        address = address_of(context, builder, array, args[0], args[1])
        builder.store(args[2], builder.bitcast(address, args[2].type.as_pointer()), align=4)

    return types.void(array, types.intp, Vector(array.dtype)), emit


@intrinsic
def broadcast(typing: object, array: types.Array, position: types.Integer) -> Typed:
    """The element at `position`, in every lane."""
    vector = Vector(array.dtype)

    def emit(context: BaseContext, builder: ir.IRBuilder, _: Signature, args: Values) -> ir.Value:
        scalar = builder.load(address_of(context, builder, array, *args))
        return in_every_lane(builder, scalar, vector.lanes)

    return vector(array, types.intp), emit


@intrinsic
def constant(typing: object, like: types.Array, value: types.Number) -> Typed:
    """`value` in every lane, with the element type of the array `like`."""
    vector = Vector(like.dtype)

    def emit(context: BaseContext, builder: ir.IRBuilder, _: Signature, args: Values) -> ir.Value:
        return in_every_lane(builder, args[1], vector.lanes)

    return vector(like, like.dtype), emit


@intrinsic
def transpose(
    typing: object,
    X: types.Array,
    starts: types.UniTuple,
    column: types.Integer,
    centre: types.Array,
    tile: types.Array,
    lane: types.Integer,
) -> Typed:
    """Four columns from `column` on, less `centre`, of the eight rows at the positions `starts`.

    They go to eight lanes, from `lane` on, of the same four vectors of `tile`.
    """
    width = Vector(X.dtype).lanes

    def emit(context: BaseContext, builder: ir.IRBuilder, _: Signature, args: Values) -> ir.Value:
        element = context.get_value_type(X.dtype)

        def pointer(kind: types.Array, array: ir.Value, position: ir.Value, count: int) -> ir.Value:
            address = address_of(context, builder, kind, array, position)
            return builder.bitcast(address, ir.VectorType(element, count).as_pointer())

        def mixed(a: ir.Value, b: ir.Value, *picks: int) -> ir.Value:
            return builder.shuffle_vector(a, b, ir.Constant(ir.VectorType(_INT32, 8), picks))

        at = [builder.add(start, args[2]) for start in cgutils.unpack_tuple(builder, args[1])]
        rows = [builder.load(pointer(X, args[0], position, 4), align=4) for position in at]
        shift = builder.load(pointer(centre, args[3], args[2], 4), align=4)
        shift = mixed(shift, shift, *range(8))
        a, b, c, d = (builder.fsub(mixed(rows[r], rows[r + 4], *range(8)), shift) for r in range(4))
        for half in (0, 2):
            zipped = [half + pick for pick in (0, 8, 1, 9, 4, 12, 5, 13)]
            ab, cd = mixed(a, b, *zipped), mixed(c, d, *zipped)
            for odd in (0, 1):
                values = mixed(ab, cd, *(2 * odd + pick for pick in (0, 1, 8, 9, 4, 5, 12, 13)))
                vector = builder.add(args[2], args[2].type(half + odd))
                position = builder.add(builder.mul(vector, args[2].type(width)), args[5])
                builder.store(values, pointer(tile, args[4], position, 8), align=4)

    return types.void(X, types.UniTuple(types.intp, 8), types.intp, centre, tile, types.intp), emit


@intrinsic
def fma(typing: object, a: Vector, b: Vector, c: Vector) -> Typed:
    """a b + c, in one instruction where the CPU has it."""
    return a(a, a, a), lambda context, builder, signature, args: emit_fma(builder, *args)


def _selector(comparison: str) -> Callable[..., Vector]:
    def select(typing: object, a: Vector, b: Vector, then: Vector, otherwise: Vector) -> Typed:
        def emit(
            context: BaseContext, builder: ir.IRBuilder, _: Signature, args: Values
        ) -> ir.Value:
            return builder.select(builder.fcmp_ordered(comparison, *args[:2]), *args[2:])

        return a(a, a, a, a), emit

    return intrinsic(select)


if_less = _selector("<")
if_equal = _selector("==")


@intrinsic
def minimum(typing: object, a: Vector, b: Vector) -> Typed:
    """The smaller of each pair of lanes."""

    def emit(context: BaseContext, builder: ir.IRBuilder, _: Signature, args: Values) -> ir.Value:
        return builder.select(builder.fcmp_ordered("<", *args), *args)

    return a(a, a), emit


@intrinsic
def maximum(typing: object, a: Vector, b: Vector) -> Typed:
    """The larger of each pair of lanes."""

    def emit(context: BaseContext, builder: ir.IRBuilder, _: Signature, args: Values) -> ir.Value:
        return builder.select(builder.fcmp_ordered(">", *args), *args)

    return a(a, a), emit


@intrinsic
def absolute(typing: object, x: Vector) -> Typed:
    """Each lane without its sign."""

    def emit(context: BaseContext, builder: ir.IRBuilder, _: Signature, args: Values) -> ir.Value:
        bits = ir.VectorType(ir.IntType(x.dtype.bitwidth), x.lanes)
        all_but_sign = ir.Constant(bits, [2 ** (x.dtype.bitwidth - 1) - 1] * x.lanes)
        cleared = builder.and_(builder.bitcast(args[0], bits), all_but_sign)
        return builder.bitcast(cleared, args[0].type)

    return x(x), emit


def _reduced(
    builder: ir.IRBuilder, vector: ir.Value, count: int, join: Callable[..., ir.Value]
) -> ir.Value:
    """One number from `count` lanes, by joining the two halves over and over."""
    while count := count // 2:
        halves = (
            ir.Constant(ir.VectorType(_INT32, count), list(range(at, at + count)))
            for at in (0, count)
        )
        vector = join(*[builder.shuffle_vector(vector, vector, half) for half in halves])
    return builder.extract_element(vector, _INT32(0))


@intrinsic
def lowest(typing: object, x: Vector) -> Typed:
    """The least of the lanes."""

    def emit(context: BaseContext, builder: ir.IRBuilder, _: Signature, args: Values) -> ir.Value:
        def lesser(a: ir.Value, b: ir.Value) -> ir.Value:
            return builder.select(builder.fcmp_ordered("<", a, b), a, b)

        return _reduced(builder, args[0], x.lanes, lesser)

    return x.dtype(x), emit


@intrinsic
def any_less(typing: object, a: Vector, b: Vector) -> Typed:
    """Whether any lane of `a` is below that of `b`."""

    def emit(context: BaseContext, builder: ir.IRBuilder, _: Signature, args: Values) -> ir.Value:
        mask = builder.bitcast(builder.fcmp_ordered("<", *args), ir.IntType(a.lanes))
        return cgutils.is_not_null(builder, mask)

    return types.boolean(a, a), emit


@intrinsic
def total(typing: object, x: Vector) -> Typed:
    """The sum of the lanes."""

    def emit(context: BaseContext, builder: ir.IRBuilder, _: Signature, args: Values) -> ir.Value:
        return _reduced(builder, args[0], x.lanes, builder.fadd)

    return x.dtype(x), emit
