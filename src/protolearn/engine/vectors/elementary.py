"""The square root, exponential and logarithm of a vector."""

import math

from llvmlite import ir
from numba.core import cgutils
from numba.core.base import BaseContext
from numba.core.typing import Signature
from numba.extending import intrinsic

from .vector import Typed, Values, Vector, emit_fma


@intrinsic
def sqrt(typing: object, x: Vector) -> Typed:
    """The square root of each lane."""

    def emit(context: BaseContext, builder: ir.IRBuilder, _: Signature, args: Values) -> ir.Value:
        kind, name = ir.FunctionType(args[0].type, [args[0].type]), f"v{x.lanes}f{x.dtype.bitwidth}"
        return builder.call(
            cgutils.get_or_insert_function(builder.module, kind, f"llvm.sqrt.{name}"), args
        )

    return x(x), emit


@intrinsic
def exp(typing: object, x: Vector) -> Typed:
    """exp(x), short of overflow. Results negligible beside 1 are 0: subnormals are slow."""
    bits = x.dtype.bitwidth
    mantissa, bias, degree, floor = (23, 127, 7, -40.0) if bits == 32 else (52, 1023, 12, -300.0)

    def emit(context: BaseContext, builder: ir.IRBuilder, _: Signature, args: Values) -> ir.Value:
        floats, integers = args[0].type, ir.VectorType(ir.IntType(bits), x.lanes)

        def every(value: float, kind: ir.Type = floats) -> ir.Value:
            return ir.Constant(kind, [value] * x.lanes)

        # exp(x) = 2^n exp(r). Adding `magic` leaves n + bias in the low bits of the sum.
        magic = every(1.5 * 2**mantissa + bias)
        shifted = emit_fma(builder, args[0], every(1 / math.log(2)), magic)
        n = builder.fsub(shifted, magic, flags=["contract"])  # unflagged, it would be folded away
        r = emit_fma(builder, n, every(-0.693359375), args[0])
        r = emit_fma(builder, n, every(2.1219444005469057e-4), r)
        series = every(1 / math.factorial(degree))
        for power in range(degree - 1, -1, -1):
            series = emit_fma(builder, series, r, every(1 / math.factorial(power)))
        exponent = builder.shl(builder.bitcast(shifted, integers), every(mantissa, integers))
        value = builder.fmul(series, builder.bitcast(exponent, floats))
        return builder.select(builder.fcmp_ordered(">", args[0], every(floor)), value, every(0.0))

    return x(x), emit


@intrinsic
def log(typing: object, x: Vector) -> Typed:
    """ln x, for a positive normal x."""
    bits = x.dtype.bitwidth
    mantissa, bias, terms = (23, 127, 5) if bits == 32 else (52, 1023, 10)

    def emit(context: BaseContext, builder: ir.IRBuilder, _: Signature, args: Values) -> ir.Value:
        floats, integers = args[0].type, ir.VectorType(ir.IntType(bits), x.lanes)

        def every(value: float, kind: ir.Type = floats) -> ir.Value:
            return ir.Constant(kind, [value] * x.lanes)

        # x = 2^n m, with m within a factor of √2 of 1; then ln m = 2 artanh((m − 1) / (m + 1)).
        raised = builder.bitcast(builder.fmul(args[0], every(2**0.5), flags=["contract"]), integers)
        biased = builder.lshr(raised, every(mantissa, integers))
        scale = builder.shl(
            builder.sub(every(2 * bias, integers), biased), every(mantissa, integers)
        )
        m = builder.fmul(args[0], builder.bitcast(scale, floats), flags=["contract"])
        packed = builder.or_(biased, every((bias + mantissa) << mantissa, integers))
        n = builder.fsub(
            builder.bitcast(packed, floats), every(2.0**mantissa + bias), flags=["contract"]
        )
        s = builder.fdiv(builder.fsub(m, every(1.0)), builder.fadd(m, every(1.0)))
        square, series = builder.fmul(s, s), every(2 / (2 * terms - 1))
        for term in range(terms - 2, -1, -1):
            series = emit_fma(builder, series, square, every(2 / (2 * term + 1)))
        return emit_fma(builder, n, every(math.log(2)), builder.fmul(series, s))

    return x(x), emit
