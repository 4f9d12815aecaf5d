"""How the instructions of instructions.py are compiled, for whatever processor this is."""

import inspect
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core.cgutils import get_or_insert_function
from numba.extending import lower_builtin, models, overload, register_model, type_callable

from novikoff.engine.jit import OPTIONS
from novikoff.engine.simd import instructions
from novikoff.engine.simd.instructions import WIDTH

INLINED = OPTIONS | {"forceinline": True}
DOUBLE, INT32 = ir.DoubleType(), ir.IntType(32)
DOUBLES, PLACES = ir.VectorType(DOUBLE, WIDTH), ir.VectorType(INT32, WIDTH)


class VectorType(types.Type):
    pass


VECTOR = VectorType("Vector")


@register_model(VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, DOUBLES)


def _compiles(function: Callable[..., Any], result: Any) -> Callable[[Any], None]:
    """`emit` gets an array and a place in it as one address."""

    def register(emit: Callable[..., Any]) -> None:
        def typer(*arguments: Any) -> Any:
            return result

        def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            if not values or not isinstance(signature.args[0], types.Array):
                return emit(builder, *values)
            array = context.make_array(signature.args[0])(context, builder, values[0])
            at = context.cast(builder, values[1], signature.args[1], types.int64)
            element = context.get_data_type(signature.args[0].dtype)
            return emit(builder, builder.gep(array.data, [at]), element, *values[2:])

        typer.__signature__ = inspect.signature(function)  # type: ignore[attr-defined]
        type_callable(function)(lambda context: typer)
        lower_builtin(function, types.VarArg(types.Any))(lower)

    return register


def _call(builder: Any, name: str, result: Any, *arguments: Any, **flags: Any) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(get_or_insert_function(builder.module, kind, name), arguments, **flags)


def _repeated(builder: Any, value: Any) -> Any:
    first = builder.insert_element(ir.VectorType(value.type, WIDTH)(None), value, INT32(0))
    return builder.shuffle_vector(first, first, PLACES(None))


@overload(instructions.every, jit_options=INLINED, strict=False)
def _(count: int) -> Any:
    return lambda count: range(np.uint64(count))  # unsigned, or each place is tested for a sign


@overload(instructions.total, jit_options=INLINED, strict=False)
def _(terms: float) -> Any:
    return lambda terms: terms


@overload(instructions.smaller, jit_options=INLINED, strict=False)
def _(a: float, b: float) -> Any:
    return lambda a, b: a if a < b else b


@overload(instructions.larger, jit_options=INLINED, strict=False)
def _(a: float, b: float) -> Any:
    return lambda a, b: a if a > b else b


@overload(instructions.either, jit_options=INLINED, strict=False)
def _(condition: bool, chosen: float, otherwise: float) -> Any:
    return lambda condition, chosen, otherwise: chosen if condition else otherwise


@overload(instructions.like, jit_options=INLINED, strict=False)
def _(value: float, array: Any) -> Any:
    kind = array.dtype
    return lambda value, array: kind(value)


@_compiles(instructions.zeros, VECTOR)
def _(builder: Any) -> Any:
    return DOUBLES(None)


@_compiles(instructions.load_first, VECTOR)
def _(builder: Any, address: Any, element: Any, count: Any) -> Any:
    counts = _repeated(builder, builder.trunc(count, INT32))
    wanted = builder.icmp_signed("<", PLACES(list(range(WIDTH))), counts)
    name, pointer = (
        f"llvm.masked.load.v{WIDTH}f64.p0",
        builder.bitcast(address, DOUBLES.as_pointer()),
    )
    return _call(builder, name, DOUBLES, pointer, INT32(1), wanted, DOUBLES(None))


@_compiles(instructions.add_scaled, VECTOR)
def _(builder: Any, sums: Any, vector: Any, factor: Any) -> Any:
    factors = _repeated(builder, factor)
    return _call(builder, f"llvm.fmuladd.v{WIDTH}f64", DOUBLES, vector, factors, sums)


@_compiles(instructions.store, types.void)
def _(builder: Any, address: Any, element: Any, vector: Any) -> Any:
    builder.store(vector, builder.bitcast(address, DOUBLES.as_pointer()), align=1)
    return address.type(None)  # Numba's None


@_compiles(instructions.prefetch, types.void)
def _(builder: Any, address: Any, element: Any) -> Any:
    address = builder.bitcast(address, ir.IntType(8).as_pointer())
    to_read, to_keep, as_data = INT32(0), INT32(3), INT32(1)
    _call(builder, "llvm.prefetch.p0", ir.VoidType(), address, to_read, to_keep, as_data)
    return address.type(None)  # Numba's None
