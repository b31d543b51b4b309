"""Vector arithmetic for compiled code.

A `Lanes` value is 64 bytes of floats, which LLVM maps to the registers that the processor has.
Loops written with it keep their sums in registers and can find an argmax, neither of which the
compiler manages by itself. They also compile several times as fast. Arrays are padded to whole
lanes, so no loop has a remainder.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable
from numpy.polynomial import Chebyshev, Polynomial

from plosive._types import Array

LANE_BYTES = 64
# A multiple of this many values is whole lanes in either precision.
PADDING = LANE_BYTES // 4


def padded(count: int) -> int:
    return -(-count // PADDING) * PADDING


def aligned(shape: tuple[int, ...], dtype: Any) -> Array:
    """`np.empty` that starts on a cache line. In NumPy's own arrays, many loads cross one."""
    memory = np.empty(math.prod(shape) * np.dtype(dtype).itemsize + LANE_BYTES, np.uint8)
    return np.ndarray(shape, dtype, memory, -memory.ctypes.data % LANE_BYTES)


class Lanes(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any) -> None:
        self.dtype, self.count = dtype, 8 * LANE_BYTES // dtype.bitwidth
        super().__init__(f"Lanes({dtype})")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        element = manager.lookup(lanes.dtype).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(element, lanes.count))


def _widest(context: Any, *kinds: Any) -> Any:
    """The type of a result: that of the lanes among the arguments, if there are any."""
    lanes = [kind for kind in kinds if isinstance(kind, Lanes)]
    return lanes[0] if lanes else context.unify_types(*map(types.unliteral, kinds))


def _convert(context: Any, builder: Any, value: Any, kind: Any, wanted: Any) -> Any:
    """A number that meets lanes takes their precision, and fills them all."""
    if kind == wanted or not isinstance(wanted, Lanes):
        return context.cast(builder, value, kind, wanted)
    blank, number = (
        context.get_constant_undef(wanted),
        context.cast(builder, value, kind, wanted.dtype),
    )
    first = builder.insert_element(blank, number, cgutils.int32_t(0))
    return builder.shuffle_vector(first, blank, ir.VectorType(cgutils.int32_t, wanted.count)(None))


def _alike(emit: Callable[..., Any]) -> Callable[..., Any]:
    """Makes `emit(builder, *values)` receive its values in the type of the result."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pairs, wanted = zip(values, signature.args, strict=True), signature.return_type
        return emit(builder, *(_convert(context, builder, *pair, wanted) for pair in pairs))

    return lower


def _define(function: Any, instruction: str) -> None:
    @type_callable(function)
    def result(context: Any) -> Any:
        return lambda a, b: next((kind for kind in (a, b) if isinstance(kind, Lanes)), None)

    # "contract" lets a multiplication fuse with the sum after it.
    lower = _alike(lambda builder, a, b: getattr(builder, instruction)(a, b, flags=["contract"]))
    for operands in ((Lanes, Lanes), (Lanes, types.Number), (types.Number, Lanes)):
        lower_builtin(function, *operands)(lower)


for _name in ("add", "sub", "mul", "truediv"):
    _define(getattr(operator, _name), "f" + _name[-3:])
    _define(getattr(operator, "i" + _name), "f" + _name[-3:])


def _if_above(builder: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    compare = builder.icmp_signed if isinstance(a.type, ir.IntType) else builder.fcmp_ordered
    return builder.select(compare(">", a, b), then, otherwise)


@intrinsic
def if_above(context: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    """`then if a > b else otherwise`, lane by lane."""
    return _widest(context, a, b, then, otherwise)(a, b, then, otherwise), _alike(_if_above)


@intrinsic
def at_least(context: Any, a: Any, b: Any) -> Any:
    """`max` of lanes or numbers in one instruction. NaN in `a` gives `b`."""
    return _widest(context, a, b)(a, b), _alike(lambda to, a, b: _if_above(to, a, b, a, b))


@intrinsic
def at_most(context: Any, a: Any, b: Any) -> Any:
    """`min` of lanes or numbers in one instruction. NaN in `a` gives `b`."""
    return _widest(context, a, b)(a, b), _alike(lambda to, a, b: _if_above(to, b, a, a, b))


@intrinsic
def greatest(context: Any, lanes: Any) -> Any:
    """The largest number in the lanes."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        (value,) = values
        while half := value.type.count // 2:
            places = ir.VectorType(cgutils.int32_t, half)
            halves = (places([*range(first, first + half)]) for first in (0, half))
            low, high = (builder.shuffle_vector(value, value, own) for own in halves)
            value = _if_above(builder, low, high, low, high)
        return builder.extract_element(value, cgutils.int32_t(0))

    return lanes.dtype(lanes), emit


@intrinsic
def lanes_in(context: Any, array: Any) -> Any:
    """How many values of this array one `load` takes."""
    return types.intp(array), lambda *_: cgutils.intp_t(Lanes(array.dtype).count)


@intrinsic
def filled(context: Any, array: Any, number: Any) -> Any:
    """Lanes in the precision of `array` that all hold `number`."""
    lanes = Lanes(array.dtype)
    return lanes(array, number), lambda c, builder, _, values: _convert(
        c, builder, values[1], number, lanes
    )


@intrinsic
def counting(context: Any, array: Any) -> Any:
    """Lanes in the precision of `array` that hold 0, 1, 2 and so on."""
    lanes = Lanes(array.dtype)
    numbers = [float(k) for k in range(lanes.count)]
    return lanes(array), lambda context, *_: context.get_value_type(lanes)(numbers)


def _address(context: Any, builder: Any, signature: Any, values: Any, count: int) -> Any:
    """Of `count` values, from an array and an index or a tuple of them. Bounds are not checked."""
    kind = signature.args[0]
    array = context.make_array(kind)(context, builder, values[0])
    index = cgutils.unpack_tuple(builder, values[1]) if kind.ndim > 1 else [values[1]]
    first = cgutils.get_item_pointer(context, builder, kind, array, index)
    return builder.bitcast(
        first, ir.VectorType(context.get_value_type(kind.dtype), count).as_pointer()
    )


@intrinsic
def load(context: Any, array: Any, index: Any) -> Any:
    """The lanes that start at `array[index]`."""
    lanes = Lanes(array.dtype)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, signature, values, lanes.count), align=1)

    return (lanes(array, index), emit) if array.layout == "C" else None


@intrinsic
def store(context: Any, array: Any, index: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(
            values[2], _address(context, builder, signature, values, lanes.count), align=1
        )

    fits = array.layout == "C" and array.dtype == lanes.dtype
    return (types.void(array, index, lanes), emit) if fits else None


@intrinsic
def add_to(context: Any, doubles: Any, index: Any, lanes: Any) -> Any:
    """Add lanes of either precision to the values that start at `doubles[index]`."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address = _address(context, builder, signature, values, lanes.count)
        old = builder.load(address, align=1)
        builder.store(builder.fadd(old, builder.fpext(values[2], old.type)), address, align=1)

    fits = doubles.layout == "C" and doubles.dtype == types.float64
    return (types.void(doubles, index, lanes), emit) if fits else None


@intrinsic
def halved(context: Any, times: Any) -> Any:
    """2 to the power of −|times|, of lanes or a number. It levels off at 1e-26 or 1e-260.

    It is 2ⁿ · 2ʳ, with a whole n and a polynomial in r. With no care for overflow, it is several
    times as fast as NumPy's exponential. NaN counts as very many times.
    """
    size = getattr(times, "dtype", times).bitwidth
    terms, limit, bits = (6, 86.0, 23) if size == 32 else (12, 864.0, 52)
    # 2ʳ = 1 + r · p(r) on ±½, which is exact at 0.
    p = Chebyshev.interpolate(lambda r: np.expm1(r * math.log(2)) / r, terms - 1, (-0.5, 0.5))
    highest, *series = map(float, [*p.convert(kind=Polynomial).coef[::-1], 1])

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        real, whole = values[0].type, ir.IntType(size)
        whole = ir.VectorType(whole, times.count) if isinstance(times, Lanes) else whole

        def times_plus(a: Any, b: Any, c: Any) -> Any:
            return builder.fadd(builder.fmul(a, b, flags=["contract"]), c, flags=["contract"])

        unsigned = builder.and_(builder.bitcast(values[0], whole), whole(2 ** (size - 1) - 1))
        depth = builder.bitcast(unsigned, real)
        depth = _if_above(builder, real(limit), depth, depth, real(limit))
        # A sum this large has no fraction, and its lowest bits hold n.
        shift = real(1.5 * 2**bits)
        rounded = builder.fsub(shift, depth)
        r = builder.fsub(builder.fsub(shift, rounded), depth)
        # The time goes in waiting for results, so the even and odd powers are summed apart.
        total, square = real(highest), builder.fmul(r, r)
        for odd, even in zip(series[::2], series[1::2], strict=True):
            total = times_plus(total, square, times_plus(real(odd), r, real(even)))
        exponent = builder.shl(builder.bitcast(rounded, whole), whole(bits))
        return builder.bitcast(builder.add(builder.bitcast(total, whole), exponent), real)

    return times(times), emit
