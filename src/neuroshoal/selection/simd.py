"""The processor instructions that numba has no words for. LLVM fits them to each machine."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

LANES = 64  # samples compared at once: a bit each in one word


@intrinsic
def count_ones(_: Any, word: Any) -> Any:
    return types.int64(types.int64), lambda context, builder, _, args: builder.ctpop(args[0])


@intrinsic
def lowest_one(_: Any, word: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        return builder.cttz(args[0], cgutils.false_bit)

    return types.int64(types.int64), generate


@intrinsic
def within(_: Any, screen: Any, columns: Any, sample: Any, block: Any, bounds: Any) -> Any:
    """For each bound, a word with a bit for each sample of a block that is so near to `sample`.

    `screen` is float32, features by samples, and the bounds are float32 squared distances.
    """
    words = types.UniTuple(types.int64, len(bounds))
    floats = ir.VectorType(ir.FloatType(), LANES)
    fused = ("contract",)

    def spread(builder: Any, value: Any) -> Any:
        zeros = ir.Constant(ir.VectorType(ir.IntType(32), LANES), None)
        first = builder.insert_element(floats(ir.Undefined), value, ir.IntType(32)(0))
        return builder.shuffle_vector(first, first, zeros)

    def generate(context: Any, builder: Any, _: Any, args: Any) -> Any:
        table = context.make_array(screen)(context, builder, args[0])
        chosen = context.make_array(columns)(context, builder, args[1])
        width = builder.extract_value(table.shape, 1)
        start = builder.mul(args[3], args[3].type(LANES))
        total = cgutils.alloca_once(builder, floats)
        builder.store(floats(None), total)
        with cgutils.for_range(builder, chosen.nitems) as loop:
            column = builder.load(builder.gep(chosen.data, [loop.index]))
            values = builder.gep(table.data, [builder.mul(column, width)])
            own = spread(builder, builder.load(builder.gep(values, [args[2]])))
            others = builder.bitcast(builder.gep(values, [start]), floats.as_pointer())
            gap = builder.fsub(builder.load(others, align=4), own)
            square = builder.fmul(gap, gap, flags=fused)
            builder.store(builder.fadd(builder.load(total), square, flags=fused), total)
        near = [
            builder.fcmp_ordered("<=", builder.load(total), spread(builder, bound))
            for bound in cgutils.unpack_tuple(builder, args[4])
        ]
        packed = [builder.bitcast(bits, ir.IntType(LANES)) for bits in near]
        return context.make_tuple(builder, words, packed)

    return words(screen, columns, types.int64, types.int64, bounds), generate
