"""Calls at two bits each, and the two vector loops that read them.

Two neighbouring markers share a row of 32-bit words. Each run of `LANES` words holds `LANES * DEPTH` lines: the lowest
four bits of the words are both markers' calls for the first `LANES` lines, the next four bits for the following ones,
and so on. A code (0, 1, 2, or 3 for missing) indexes the marker's table of four standardised values, so a shift and a
look-up yield a vector of genotypes.

The loops are written as LLVM vector code, which compiles for any CPU. Unlike automatic vectorisation, this fixes the
order of every sum, so a chain gets the same bits whichever chains run beside it.

numba notices changes only in the file of a cached function: after editing this one, touch `kernels.py`.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray

from analysis.methods.common import Dosages, Flags

LANES = 8
DEPTH = 8
RUN = LANES * DEPTH
MISSING = 3
# Two markers by five chains are ten running sums, which with their operands fill sixteen vector registers.
MAX_TEAM = 5

INDEX = ir.IntType(32)
WORDS = ir.VectorType(INDEX, LANES)
VALUES = ir.VectorType(ir.FloatType(), LANES)


def pack(dosages: Dosages, markers: Flags) -> NDArray[np.uint32]:
    """Pack the flagged markers, a row to a pair; an odd last marker is paired with zeros."""
    n_markers = int(markers.sum())
    starts = range(0, len(dosages), RUN)
    packed = np.zeros((-(-n_markers // 2), len(starts), LANES), dtype=np.uint32)
    for run, start in enumerate(starts):
        words = np.zeros((LANES, dosages.shape[1]), dtype=np.uint32)
        for depth in range(DEPTH):
            calls = dosages[start + depth * LANES : start + (depth + 1) * LANES]
            words[: len(calls)] |= np.minimum(calls.view(np.uint8), MISSING).astype(np.uint32) << 4 * depth
        by_marker = words.T[markers]
        packed[:, run] = by_marker[::2]
        packed[: n_markers // 2, run] |= by_marker[1::2] << 2
    return packed.reshape(len(packed), -1)


def line_vectors(n_rows: int, n_lines: int) -> NDArray[np.float32]:
    """Rows of zeros, padded to whole runs and aligned so that no vector straddles two cache lines."""
    size = n_rows * -(-n_lines // RUN) * RUN
    spare = np.zeros(size + LANES, dtype=np.float32)
    skip = -spare.ctypes.data // spare.itemsize % LANES
    return spare[skip : skip + size].reshape(n_rows, -1)


class _Emitter:
    """Writes vector instructions for C-contiguous matrices."""

    def __init__(self, context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        self.builder = builder
        self.has_avx = "+avx" in context.codegen().magic_tuple()[2].split(",")
        self.arguments = [
            context.make_array(kind)(context, builder, value) if isinstance(kind, types.Array) else value
            for kind, value in zip(signature.args, arguments, strict=True)
        ]

    def extent(self, array: Any, axis: int) -> Any:
        return self.builder.extract_value(array.shape, axis)

    def row(self, array: Any, index: Any, offset: int = 0) -> Any:
        index = self.builder.add(index, index.type(offset))
        return self.builder.gep(array.data, [self.builder.mul(index, self.extent(array, 1))])

    def address(self, row: Any, vector: Any, kind: Any) -> Any:
        return self.builder.gep(self.builder.bitcast(row, kind.as_pointer()), [vector])

    def load(self, row: Any, vector: Any, kind: Any = VALUES) -> Any:
        return self.builder.load(self.address(row, vector, kind), align=4, typ=kind)

    def shuffle(self, vector: Any, lanes: list[int]) -> Any:
        return self.builder.shuffle_vector(vector, vector, ir.VectorType(INDEX, len(lanes))(lanes))

    def table(self, tables: Any, marker: Any, offset: int = 0) -> Any:
        four = self.load(self.row(tables, marker, offset), marker.type(0), ir.VectorType(ir.FloatType(), 4))
        return self.shuffle(four, [0, 1, 2, 3] * 2)

    def call(self, name: str, *operands: Any) -> Any:
        kind = ir.FunctionType(VALUES, [operand.type for operand in operands])
        return self.builder.call(cgutils.get_or_insert_function(self.builder.module, kind, name), operands)

    def multiply_add(self, left: Any, right: Any, addend: Any) -> Any:
        return self.call("llvm.fmuladd.v8f32", left, right, addend)

    def look_up(self, table: Any, words: Any) -> Any:
        """The table's entry for the lowest two bits of each word: one instruction with AVX, three choices without."""
        if self.has_avx:
            return self.call("llvm.x86.avx.vpermilvar.ps.256", table, words)
        builder = self.builder
        low, high = (builder.icmp_unsigned("!=", builder.and_(words, WORDS(bit)), WORDS(0)) for bit in (1, 2))
        none, one, two, missing = (self.shuffle(table, [code] * LANES) for code in range(4))
        return builder.select(high, builder.select(low, missing, two), builder.select(low, one, none))

    def total(self, vector: Any) -> Any:
        for half in (4, 2, 1):
            lower, upper = (self.shuffle(vector, list(range(start, start + half))) for start in (0, half))
            vector = self.builder.fadd(lower, upper)
        return self.builder.extract_element(vector, INDEX(0))

    def splat(self, value: Any) -> Any:
        vector = self.builder.insert_element(ir.VectorType(value.type, LANES)(None), value, INDEX(0))
        return self.shuffle(vector, [0] * LANES)

    @contextmanager
    def each_vector(self, packed: Any, marker: Any, tables: list[Any]) -> Iterator[tuple[Any, list[Any]]]:
        """Loop over the lines, giving the vector's number and genotypes: one marker's for each table, from `marker`."""
        builder, integer = self.builder, marker.type
        row = self.row(packed, builder.lshr(marker, integer(1)))
        skipped_bits = self.splat(builder.trunc(builder.shl(builder.and_(marker, integer(1)), integer(1)), INDEX))
        remaining = cgutils.alloca_once(builder, WORDS)
        with cgutils.for_range(builder, builder.udiv(self.extent(packed, 1), integer(LANES))) as run:
            builder.store(builder.lshr(self.load(row, run.index, WORDS), skipped_bits), remaining)
            with cgutils.for_range(builder, integer(DEPTH)) as depth:
                words = builder.load(remaining)
                genotypes = [self.look_up(table, builder.lshr(words, WORDS(2 * k))) for k, table in enumerate(tables)]
                builder.store(builder.lshr(words, WORDS(4)), remaining)
                yield builder.add(builder.mul(run.index, integer(DEPTH)), depth.index), genotypes


PACKED, MATRIX, VECTOR = types.uint32[:, ::1], types.float32[:, ::1], types.float32[::1]


def _pair_products(row_counts: Sequence[int]) -> Any:
    """Build `f(packed, tables, marker, vectors, products)`, with a loop of its own for each number of rows given.

    It sets `products[row, k]` to the dot product of `vectors[row]` and marker `marker + k`, for k = 0 and 1, decoding
    each genotype once for all rows. `marker` must be even.
    """

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        code = _Emitter(context, builder, signature, arguments)
        packed, tables, marker, vectors, products = code.arguments
        integer = marker.type
        pair_tables = [code.table(tables, marker, offset) for offset in range(2)]
        for n_rows in row_counts:
            with builder.if_then(builder.icmp_signed("==", code.extent(vectors, 0), integer(n_rows))):
                rows = [code.row(vectors, integer(row)) for row in range(n_rows)]
                sums = [cgutils.alloca_once_value(builder, VALUES(0.0)) for _ in range(2 * n_rows)]
                with code.each_vector(packed, marker, pair_tables) as (vector, genotypes):
                    for index, row in enumerate(rows):
                        values = code.load(row, vector)
                        for genotype, running in zip(genotypes, sums[2 * index : 2 * index + 2], strict=True):
                            builder.store(code.multiply_add(genotype, values, builder.load(running)), running)
                for index, running in enumerate(sums):
                    builder.store(code.total(builder.load(running)), builder.gep(products.data, [integer(index)]))

    @intrinsic
    def pair_products(_typing: Any, packed: Any, tables: Any, marker: Any, vectors: Any, products: Any) -> Any:
        return types.void(PACKED, MATRIX, types.intp, MATRIX, MATRIX), emit

    return pair_products


team_products = _pair_products(range(1, MAX_TEAM + 1))
two_row_products = _pair_products([2])


@intrinsic
def add_marker(
    _typing: Any, packed: Any, tables: Any, marker: Any, amount: Any, weight: Any, vectors: Any, row: Any
) -> Any:
    """Add `amount * weight * genotype` to `vectors[row]`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        code = _Emitter(context, builder, signature, arguments)
        packed, tables, marker, amount, weight, vectors, row = code.arguments
        table = builder.fmul(code.table(tables, marker), code.splat(amount))
        target, weights = code.row(vectors, row), weight.data
        with code.each_vector(packed, marker, [table]) as (vector, (change,)):
            updated = code.multiply_add(change, code.load(weights, vector), code.load(target, vector))
            builder.store(updated, code.address(target, vector, VALUES), align=4)

    return types.void(PACKED, MATRIX, types.intp, types.float32, VECTOR, MATRIX, types.intp), emit
