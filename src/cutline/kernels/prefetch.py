"""A hint to the processor, for kernels that know which memory they will need shortly."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

_INTEGER = ir.IntType(32)
# LLVM's arguments for: to be read, into every level of the cache, as data.
_HINT = 0, 3, 1


@intrinsic
def prefetch(_: Any, array: Any, offset: Any) -> Any:
    """Start to fetch the element at a flat offset into a C-ordered array. Any offset is safe."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        data = context.make_array(signature.args[0])(context, builder, args[0]).data
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[_INTEGER] * 3])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        address = builder.bitcast(builder.gep(data, [args[1]]), cgutils.voidptr_t)
        builder.call(function, [address, *map(_INTEGER, _HINT)])

    return types.void(array, types.intp), generate
