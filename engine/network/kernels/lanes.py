"""`Lanes`: neighbouring float32 values that the processor handles as one.

Layers are too short for the compiler's own vectoriser, which spends most of its time in the loops
that mop up remainders. Kernels instead step through padded rows `LANES` values at a time, and
write ordinary arithmetic on what they `load`. LLVM maps the type onto any processor's registers.
"""

import math
import operator
from collections.abc import Callable
from itertools import product
from typing import Any

import numpy as np
from llvmlite import ir
from numba import config, types
from numba.core import cgutils
from numba.core.codegen import get_host_cpu_features
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

_FEATURES = get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES
REGISTER = 16 if "+avx512f" in _FEATURES else 8
# Chosen so that six running sums fit in the registers. AVX-512 has twice as many registers.
LANES = 64 if REGISTER == 16 else 16
_CACHE_LINE = 64
_FLOATS = ir.VectorType(ir.FloatType(), LANES)
_REGISTER = ir.VectorType(ir.FloatType(), REGISTER)
_INTEGERS = ir.VectorType(ir.IntType(32), LANES)


def padded(units: int) -> int:
    """Round a number of units up to a multiple of `LANES`."""
    return math.ceil(units / LANES) * LANES


def zeros(*shape: int) -> np.ndarray:
    """Return float32 zeros whose rows are padded to whole `Lanes` and start on a cache line."""
    shape = (*shape[:-1], padded(shape[-1]))
    size = math.prod(shape)
    memory = np.zeros(size + _CACHE_LINE // 4, np.float32)
    start = -memory.ctypes.data % _CACHE_LINE // 4
    return memory[start : start + size].reshape(shape)


class Lanes(types.Type):
    """The Numba type of a vector of `LANES` float32 values."""

    def __init__(self) -> None:
        super().__init__(name="Lanes")


_lanes = Lanes()
register_model(Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, _FLOATS))


def _address(
    context: Any, builder: Any, signature: Any, arguments: Any, kind: Any = _FLOATS
) -> Any:
    """Emit LLVM code for a pointer to `array[index]`, cast to point at a vector of this kind.

    The array and the index are the first two `arguments` of an intrinsic.
    """
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    is_vector = signature.args[0].ndim == 1
    index = [arguments[1]] if is_vector else cgutils.unpack_tuple(builder, arguments[1])
    pointer = cgutils.get_item_pointer(context, builder, signature.args[0], array, index)
    return builder.bitcast(pointer, kind.as_pointer())


@intrinsic
def load(typing: Any, array: Any, index: Any) -> Any:
    """Read `LANES` values from an array, as `load(vector, k)` or `load(matrix, (row, k))`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        """Emit the LLVM instruction that loads the vector."""
        return builder.load(_address(context, builder, signature, arguments), align=4)

    return _lanes(array, _index_type(array)), generate


@intrinsic
def store(typing: Any, array: Any, index: Any, values: Any) -> Any:
    """Write `Lanes` into an array, from the index on. It is the reverse of `load`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        """Emit the LLVM instruction that stores the vector."""
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=4)

    return types.none(array, _index_type(array), _lanes), generate


def _index_type(array: Any) -> Any:
    """Return the Numba type of an index into this array: an integer, or a tuple of them."""
    return types.intp if array.ndim == 1 else types.UniTuple(types.intp, array.ndim)


def _spread(context: Any, builder: Any, value: Any, kind: Any) -> Any:
    """Emit LLVM code that copies a number into every lane. `Lanes` are returned unchanged."""
    if kind == _lanes:
        return value
    single = context.cast(builder, value, kind, types.float32)
    first = builder.insert_element(_FLOATS(None), single, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, _INTEGERS(None))


@intrinsic
def spread(typing: Any, number: Any) -> Any:
    """Return `Lanes` with the same number in every lane."""
    return _lanes(number), lambda context, builder, _, values: _spread(
        context, builder, values[0], number
    )


def _sum(builder: Any, vector: Any) -> Any:
    """Emit LLVM code that adds up the elements of a vector."""
    kind = ir.FunctionType(ir.FloatType(), [ir.FloatType(), vector.type])
    name = f"llvm.vector.reduce.fadd.v{vector.type.count}f32"
    reduce = cgutils.get_or_insert_function(builder.module, kind, name)
    return builder.call(reduce, [ir.FloatType()(-0.0), vector], fastmath=["reassoc"])


@intrinsic
def total(typing: Any, values: Any) -> Any:
    """Return the sum of all lanes, as one number."""
    return types.float32(_lanes), lambda context, builder, _, values: _sum(builder, values[0])


@intrinsic
def add_to_sum(typing: Any, sums: Any, index: Any, values: Any) -> Any:
    """Add a tuple of `Lanes` to the running sum at `(row, 0)`, which stays one register wide.

    Adding across a register is slow, so it is left to `take_sum`.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        """Emit LLVM code that adds each register's worth of the values to the stored sum."""
        address = _address(context, builder, signature, arguments, _REGISTER)
        running = builder.load(address, align=4)
        terms = cgutils.unpack_tuple(builder, arguments[2])
        for term, start in product(terms, range(0, LANES, REGISTER)):
            lanes = ir.VectorType(ir.IntType(32), REGISTER)(list(range(start, start + REGISTER)))
            part = builder.shuffle_vector(term, term, lanes)
            running = builder.fadd(running, part, flags=["contract"])
        builder.store(running, address, align=4)

    return types.none(sums, _index_type(sums), values), generate


@intrinsic
def take_sum(typing: Any, sums: Any, index: Any) -> Any:
    """Return the running sum at `(row, 0)` as one number, and reset it to zero."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        """Emit LLVM code that zeroes the stored register, and returns the sum of what it held."""
        address = _address(context, builder, signature, arguments, _REGISTER)
        running = builder.load(address, align=4)
        builder.store(_REGISTER(None), address, align=4)
        return _sum(builder, running)

    return types.float32(sums, _index_type(sums)), generate


@intrinsic
def truncated(typing: Any, values: Any) -> Any:
    """Round each lane toward zero."""
    return _lanes(_lanes), lambda context, builder, _, values: builder.sitofp(
        builder.fptosi(values[0], _INTEGERS), _FLOATS
    )


@intrinsic
def from_exponent(typing: Any, values: Any) -> Any:
    """Return 2 ** (n − 127) for each lane's whole number n, which must be from 1 to 254.

    This is fast because n is written straight into a float's exponent bits.
    """
    return _lanes(_lanes), lambda context, builder, _, values: builder.bitcast(
        builder.shl(builder.fptosi(values[0], _INTEGERS), _INTEGERS([23] * LANES)), _FLOATS
    )


def _define(functions: list[Callable], emit: Callable) -> None:
    """Teach Numba to apply these binary operators to `Lanes`, or to `Lanes` and a number.

    `emit` takes an LLVM builder and the two operands, and emits the instruction.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        """Emit LLVM code that turns both operands into `Lanes`, and applies the operator."""
        pairs = zip(arguments, signature.args, strict=True)
        return emit(builder, *(_spread(context, builder, *pair) for pair in pairs))

    for function in functions:
        type_callable(function)(lambda _: lambda a, b: _lanes if _lanes in (a, b) else None)
        for sides in (Lanes, Lanes), (Lanes, types.Number), (types.Number, Lanes):
            lower_builtin(function, *sides)(generate)


_define([operator.add, operator.iadd], lambda emit, a, b: emit.fadd(a, b, flags=["contract"]))
_define([operator.sub], lambda emit, a, b: emit.fsub(a, b, flags=["contract"]))
_define([operator.mul], lambda emit, a, b: emit.fmul(a, b, flags=["contract"]))
_define([operator.truediv], lambda emit, a, b: emit.fdiv(a, b))
_define([max], lambda emit, a, b: emit.select(emit.fcmp_ordered(">", a, b), a, b))
_define([min], lambda emit, a, b: emit.select(emit.fcmp_ordered("<", a, b), a, b))
