"""Vectors of float32 that are one register long or less, for sums whose result is a few numbers."""

from llvmlite import ir
from numba import types
from numba.core.base import BaseContext
from numba.extending import intrinsic

from .vector import FEATURES, Typed, Values, Vector, address_of, in_every_lane

_REGISTER = Vector(types.float32, 64 if "+avx512f" in FEATURES else 32)
REGISTER_LANES = _REGISTER.lanes
_INT32 = ir.IntType(32)


def _pointer_to(builder: ir.IRBuilder, address: ir.Value, count: int) -> ir.Value:
    """`address`, as that of `count` floats."""
    return builder.bitcast(address, ir.VectorType(ir.FloatType(), count).as_pointer())


def _picked(builder: ir.IRBuilder, a: ir.Value, b: ir.Value, lanes: range) -> ir.Value:
    """These `lanes` of `a` followed by `b`."""
    return builder.shuffle_vector(a, b, ir.Constant(ir.VectorType(_INT32, len(lanes)), list(lanes)))


def _add_into(builder: ir.IRBuilder, address: ir.Value, values: ir.Value) -> None:
    into = _pointer_to(builder, address, values.type.count)
    builder.store(builder.fadd(builder.load(into, align=4), values), into, align=4)


@intrinsic
def load_register(typing: object, array: types.Array, position: types.Integer) -> Typed:
    """The `REGISTER_LANES` floats from `position` on."""

    def emit(context: BaseContext, builder: ir.IRBuilder, _: object, args: Values) -> ir.Value:
        address = address_of(context, builder, array, *args)
        return builder.load(_pointer_to(builder, address, REGISTER_LANES), align=4)

    return _REGISTER(array, types.intp), emit


@intrinsic
def store_register(
    typing: object, array: types.Array, position: types.Integer, register: Vector
) -> Typed:
    """Write `register` from `position` on."""

    def emit(context: BaseContext, builder: ir.IRBuilder, _: object, args: Values) -> None:
        address = address_of(context, builder, array, args[0], args[1])
        builder.store(args[2], _pointer_to(builder, address, REGISTER_LANES), align=4)

    return types.void(array, types.intp, _REGISTER), emit


@intrinsic
def repeated(typing: object, value: types.Number) -> Typed:
    """A register with `value` in every lane."""

    def emit(context: object, builder: ir.IRBuilder, _: object, args: Values) -> ir.Value:
        return in_every_lane(builder, args[0], REGISTER_LANES)

    return _REGISTER(types.float32), emit


@intrinsic
def add_totals(
    typing: object, target: types.Array, at: types.Integer, four: types.UniTuple
) -> Typed:
    """Add the sums of the lanes of `four` registers to the four elements from `at` on."""

    def emit(context: BaseContext, builder: ir.IRBuilder, _: object, args: Values) -> None:
        def folded(a: ir.Value, b: ir.Value, count: int = 2 * REGISTER_LANES) -> ir.Value:
            return builder.fadd(*(_picked(builder, a, b, range(odd, count, 2)) for odd in (0, 1)))

        a, b, c, d = (builder.extract_value(args[2], k) for k in range(4))
        sums = folded(folded(a, b), folded(c, d))
        while sums.type.count > 4:
            sums = folded(sums, sums, sums.type.count)
        _add_into(builder, address_of(context, builder, target, args[0], args[1]), sums)

    return types.void(target, types.intp, types.UniTuple(_REGISTER, 4)), emit


@intrinsic
def add_eight(
    typing: object,
    target: types.Array,
    at: types.Integer,
    source: types.Array,
    start: types.Integer,
) -> Typed:
    """Add the eight elements of `source` from `start` on to those of `target` from `at` on."""

    def emit(context: BaseContext, builder: ir.IRBuilder, _: object, args: Values) -> None:
        address = address_of(context, builder, source, args[2], args[3])
        added = builder.load(_pointer_to(builder, address, 8), align=4)
        _add_into(builder, address_of(context, builder, target, args[0], args[1]), added)

    return types.void(target, types.intp, source, types.intp), emit
