"""Sixteen 16-bit numbers at a time, for numba. LLVM turns these into AVX2, SSE or NEON."""

from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import models, register_model

# Callers leave out the first parameter, which numba's type annotations do not say.
intrinsic: Any = extending.intrinsic

LANES = 16
_VECTOR = ir.VectorType(ir.IntType(16), LANES)


class _LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__(name="Lanes")


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _VECTOR)


_lanes = _LanesType()


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    return builder.bitcast(builder.gep(data, [arguments[1]]), _VECTOR.as_pointer())


def _shuffle(builder: Any, first: Any, second: Any, order: list[int]) -> Any:
    mask = ir.Constant(ir.VectorType(ir.IntType(32), LANES), order)
    return builder.shuffle_vector(first, second, mask)


def _maximum(builder: Any, first: Any, second: Any) -> Any:
    return builder.select(builder.icmp_signed(">", first, second), first, second)


@intrinsic
def load(_: Any, array: Any, start: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=2)

    return _lanes(array, types.intp), generate


@intrinsic
def store(_: Any, array: Any, start: Any, values: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=2)
        return context.get_dummy_value()

    return types.none(array, types.intp, _lanes), generate


@intrinsic
def repeat(_: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        one = builder.insert_element(_VECTOR(None), arguments[0], cgutils.int32_t(0))
        return _shuffle(builder, one, one, [0] * LANES)

    return _lanes(types.int16), generate


@intrinsic
def add(_: Any, first: Any, second: Any) -> Any:
    return _lanes(_lanes, _lanes), lambda context, builder, signature, both: builder.add(*both)


@intrinsic
def maximum(_: Any, first: Any, second: Any) -> Any:
    return _lanes(_lanes, _lanes), lambda context, builder, _, both: _maximum(builder, *both)


@intrinsic
def running_maximum(_: Any, values: Any) -> Any:
    """Each lane becomes the largest up to it. The values must not be negative."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        result, half = arguments[0], LANES // 2
        # Shifts stay within each half of the register, where they cost one instruction.
        orders = [[n - s if n % half >= s else LANES for n in range(LANES)] for s in (1, 2, 4)]
        for order in [*orders, [LANES] * half + [half - 1] * half]:
            result = _maximum(builder, result, _shuffle(builder, result, _VECTOR(None), order))
        return result

    return _lanes(_lanes), generate


@intrinsic
def repeat_last(_: Any, values: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _shuffle(builder, arguments[0], arguments[0], [LANES - 1] * LANES)

    return _lanes(_lanes), generate
