"""Two instructions that Numba has no name for."""

from typing import Any

from novikoff.engine.jit import machine_code
from novikoff.model.source import Array


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    return builder.gep(array.data, [arguments[1]])


def _prefetch(typing: Any, array: Any, index: Any) -> Any:
    from llvmlite import ir
    from numba import types

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        pointer, flag = ir.IntType(8).as_pointer(), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [pointer, flag, flag, flag])
        instruction = builder.module.declare_intrinsic("llvm.prefetch", [pointer], kind)
        address = builder.bitcast(_address(context, builder, signature, arguments), pointer)
        builder.call(instruction, [address, flag(0), flag(3), flag(1)])  # read, keep, data

    return types.void(array, types.int64), emit


def _peek(typing: Any, array: Any, index: Any) -> Any:
    from numba import types

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _address(context, builder, signature, arguments)
        return builder.load_atomic(address, "monotonic", 8)

    return array.dtype(array, types.int64), emit


@machine_code(_prefetch)
def prefetch(array: Array, index: int) -> None:
    """Start bringing `array.flat[index]` into the cache. Any index is safe."""


@machine_code(_peek)
def peek(array: Array, index: int) -> int:
    """An int64 that another thread writes, read afresh each time."""
    return int(array[index])
