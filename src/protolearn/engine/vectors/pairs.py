"""Vectors whose 32-bit lanes each hold a pair of 16-bit whole numbers.

x86 multiplies both numbers of a lane in one instruction, and so twice as many as in float32.
"""

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from .vector import FEATURES, Typed, Vector

# With AVX-512, the multiplication and the addition share two ports, unless VNNI joins them.
PAIRS_ARE_FAST = ("+avx512vnni" if "+avx512f" in FEATURES else "+avx2") in FEATURES
_FLOATS, _PAIRS = Vector(types.float32), Vector(types.int32)
_ROUNDER = 1.5 * 2**23  # a float32 plus this has its nearest whole number in its low bits


def _of(element: ir.Type, each: int = 1) -> ir.VectorType:
    return ir.VectorType(element, each * _PAIRS.lanes)


def _every(element: ir.Type, value: float) -> ir.Constant:
    return ir.Constant(_of(element), [value] * _PAIRS.lanes)


@intrinsic
def rounded_pair(typing: object, first: Vector, second: Vector) -> Typed:
    """The nearest whole numbers of two float32 vectors, which must fit in 16 bits."""

    def emit(context: object, builder: ir.IRBuilder, _: object, args: list[ir.Value]) -> ir.Value:
        rounder, lane = _every(ir.FloatType(), _ROUNDER), ir.IntType(32)
        low, high = (
            builder.bitcast(builder.fadd(x, rounder, flags=["contract"]), _of(lane)) for x in args
        )
        return builder.or_(
            builder.and_(low, _every(lane, 0xFFFF)), builder.shl(high, _every(lane, 16))
        )

    return _PAIRS(_FLOATS, _FLOATS), emit


@intrinsic
def add_pair_products(typing: object, a: Vector, b: Vector, total: Vector) -> Typed:
    """`total` plus, in each lane, the dot product of `a`'s pair with `b`'s."""

    def emit(context: object, builder: ir.IRBuilder, _: object, args: list[ir.Value]) -> ir.Value:
        lane = ir.IntType(32)
        left, right = (
            builder.sext(builder.bitcast(x, _of(ir.IntType(16), 2)), _of(lane, 2)) for x in args[:2]
        )
        products = builder.mul(left, right)
        places = list(range(2 * _PAIRS.lanes))
        even, odd = (
            builder.shuffle_vector(products, products, ir.Constant(_of(lane), places[start::2]))
            for start in (0, 1)
        )
        return builder.add(builder.add(even, odd), args[2])

    return _PAIRS(_PAIRS, _PAIRS, _PAIRS), emit


@intrinsic
def as_floats(typing: object, x: Vector) -> Typed:
    """Each lane's 32-bit whole number, as a float32."""

    def emit(context: object, builder: ir.IRBuilder, _: object, args: list[ir.Value]) -> ir.Value:
        return builder.sitofp(args[0], _of(ir.FloatType()))

    return _FLOATS(_PAIRS), emit
