"""The two innermost steps of the search, as vector instructions.

Numba does not vectorise either by itself. LLVM lowers them to whatever the processor has.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core.cgutils import get_or_insert_function
from numba.extending import intrinsic

BLOCK = 32
"""The conflicts that `common_of_missed` reads at once."""
LANES = 8
"""The conflicts that `copy_missed` reads, and may write, at once."""

_WORD = ir.IntType(64)


def _address(context: Any, builder: Any, array_type: Any, array: Any, start: Any, n: int) -> Any:
    data = context.make_array(array_type)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [start]), ir.VectorType(_WORD, n).as_pointer())


def _load_with_missed(context: Any, builder: Any, signature: Any, args: Any, n: int) -> Any:
    """Load n of `words` from `start`, with flags where those of `selectors` lack `bit`."""
    words, selectors = (
        builder.load(_address(context, builder, signature.args[i], args[i], args[2], n), align=8)
        for i in (0, 1)
    )
    zeros = ir.Constant(words.type, None)
    first = builder.insert_element(zeros, args[3], ir.IntType(32)(0))
    bits = builder.shuffle_vector(first, zeros, ir.Constant(ir.VectorType(ir.IntType(32), n), None))
    return words, builder.icmp_unsigned("==", builder.and_(selectors, bits), zeros)


def _call(builder: Any, name: str, returns: Any, *args: Any) -> Any:
    function_type = ir.FunctionType(returns, [arg.type for arg in args])
    return builder.call(get_or_insert_function(builder.module, function_type, name), args)


def _common_of_missed(_: Any, words: Any, selectors: Any, start: Any, bit: Any) -> Any:
    """The AND of those `BLOCK` words from `start` whose selector lacks `bit`."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        block, missed = _load_with_missed(context, builder, signature, args, BLOCK)
        neutral = builder.select(missed, block, ir.Constant(block.type, [-1] * BLOCK))
        return _call(builder, f"llvm.vector.reduce.and.v{BLOCK}i64", _WORD, neutral)

    return types.uint64(words, selectors, types.int64, types.uint64), generate


def _copy_missed(
    _: Any, words: Any, selectors: Any, start: Any, bit: Any, out: Any, place: Any
) -> Any:
    """Copy to `out[place:]` those `LANES` words whose selector lacks `bit`, and count them."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        block, missed = _load_with_missed(context, builder, signature, args, LANES)
        name = f"llvm.experimental.vector.compress.v{LANES}i64"
        packed = _call(builder, name, block.type, block, missed, block.type(ir.Undefined))
        target = _address(context, builder, signature.args[4], args[4], args[5], LANES)
        builder.store(packed, target, align=8)
        return builder.ctpop(builder.zext(builder.bitcast(missed, ir.IntType(LANES)), _WORD))

    return types.int64(words, selectors, types.int64, types.uint64, out, types.int64), generate


common_of_missed = intrinsic(_common_of_missed)
copy_missed = intrinsic(_copy_missed)
