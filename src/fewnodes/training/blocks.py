"""Small fixed-shape arrays that live in vector registers.

A block has three axes: sending nodes, receiving nodes and networks. Blocks broadcast as NumPy
arrays do, and uncompiled they are NumPy arrays. Each function below is first defined in NumPy,
then given an LLVM body. Every lane is rounded once an operation, and sums have one fixed order,
so the bits are the same on any instruction set.
"""

import operator
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from math import prod
from pathlib import Path
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import (
    NativeValue,
    lower_builtin,
    models,
    register_model,
    type_callable,
    typeof_impl,
    unbox,
)

Block = Any  # a NumPy array, or a vector register once compiled
DOUBLE = ir.DoubleType()
# Numba's cache misses edits to this file, but not a change in the name of an argument's type.
EDITION = zlib.crc32(Path(__file__).read_bytes())


@dataclass(frozen=True)
class Shape:
    """A block's shape, which the compiler sees as a constant."""

    axes: tuple[int, int, int]


def load(array: np.ndarray, index: int, shape: Shape) -> Block:
    """Block number `index` of a flat array."""
    return array.reshape(-1, *shape.axes)[index].copy()


def store(array: np.ndarray, index: int, block: Block) -> None:
    array.reshape(-1, *block.shape)[index] = block


def full(shape: Shape, value: float) -> Block:
    return np.full(shape.axes, value)


def fma(a: Block, b: Block, c: Block) -> Block:
    """a * b + c, rounded once when compiled."""
    return a * b + c


def clip(block: Block, low: float, high: float) -> Block:
    return np.clip(block, low, high)


def rint(block: Block) -> Block:
    return np.rint(block)


def exp2(whole: Block) -> Block:
    """Two to the power of whole numbers."""
    return np.exp2(whole)


def sum_senders(block: Block) -> Block:
    return block.sum(axis=0, keepdims=True)


def sum_receivers(block: Block) -> Block:
    return block.sum(axis=1, keepdims=True)


class ShapeType(types.Dummy):
    def __init__(self, axes: tuple[int, ...]) -> None:
        self.axes = axes
        super().__init__(f"Shape{axes}#{EDITION}")


class BlockType(types.Type):
    def __init__(self, axes: tuple[int, ...]) -> None:
        self.axes = axes
        super().__init__(f"Block{axes}")


@register_model(BlockType)
class BlockModel(models.PrimitiveModel):
    def __init__(self, manager: Any, block: BlockType) -> None:
        super().__init__(manager, block, ir.VectorType(DOUBLE, prod(block.axes)))


register_model(ShapeType)(models.OpaqueModel)
typeof_impl.register(Shape)(lambda shape, _: ShapeType(shape.axes))
unbox(ShapeType)(lambda _, __, c: NativeValue(c.context.get_dummy_value()))


def _pick(builder: Any, vector: Any, lanes: np.ndarray) -> Any:
    order = ir.Constant(ir.VectorType(ir.IntType(32), lanes.size), lanes.ravel().tolist())
    return builder.shuffle_vector(vector, vector, order)


def _lanes(axes: tuple[int, ...]) -> np.ndarray:
    return np.arange(prod(axes)).reshape(axes)


def _broadcast(builder: Any, value: Any, kind: Any, axes: tuple[int, ...]) -> Any:
    if not isinstance(kind, BlockType):
        single = ir.Constant(ir.VectorType(DOUBLE, 1), None)
        value, kind = builder.insert_element(single, value, ir.IntType(32)(0)), BlockType((1,))
    return _pick(builder, value, np.broadcast_to(_lanes(kind.axes), axes))


def _call(builder: Any, name: str, *vectors: Any) -> Any:
    kind = vectors[0].type
    signature, name = ir.FunctionType(kind, [kind] * len(vectors)), f"llvm.{name}.v{kind.count}f64"
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), vectors)


def _elementwise(function: Callable, arity: int, emit: Callable) -> None:
    """Compile `function` of blocks and floats as `emit(builder, *broadcast vectors)`."""

    def result(*kinds: Any) -> BlockType | None:
        shapes = [kind.axes for kind in kinds if isinstance(kind, BlockType)]
        return BlockType(np.broadcast_shapes(*shapes)) if shapes else None

    def body(_: Any, builder: Any, signature: Any, values: Any) -> Any:
        pairs = zip(values, signature.args, strict=True)
        return emit(builder, *(_broadcast(builder, *p, signature.return_type.axes) for p in pairs))

    typers = (lambda a: result(a), lambda a, b: result(a, b), lambda a, b, c: result(a, b, c))
    type_callable(function)(lambda _: typers[arity - 1])
    for mix in np.ndindex((2,) * arity):
        if not all(mix):
            lower_builtin(function, *((BlockType, types.Float)[i] for i in mix))(body)


def _clip(builder: Any, x: Any, low: Any, high: Any) -> Any:
    x = builder.select(builder.fcmp_ordered(">", low, x), low, x)  # NaN passes through
    return builder.select(builder.fcmp_ordered("<", high, x), high, x)


def _exp2(builder: Any, whole: Any) -> Any:
    """Adding 2**52 + 1023 leaves the biased exponent in the low bits; shift it into place."""
    integers = ir.VectorType(ir.IntType(64), whole.type.count)
    biased = builder.fadd(whole, ir.Constant(whole.type, [2.0**52 + 1023] * integers.count))
    shift = ir.Constant(integers, [52] * integers.count)
    return builder.bitcast(builder.shl(builder.bitcast(biased, integers), shift), whole.type)


_elementwise(operator.add, 2, ir.IRBuilder.fadd)
_elementwise(operator.sub, 2, ir.IRBuilder.fsub)
_elementwise(operator.mul, 2, ir.IRBuilder.fmul)
_elementwise(operator.truediv, 2, ir.IRBuilder.fdiv)
_elementwise(fma, 3, lambda builder, *abc: _call(builder, "fma", *abc))
_elementwise(rint, 1, lambda builder, x: _call(builder, "rint", x))
_elementwise(clip, 3, _clip)
_elementwise(exp2, 1, _exp2)


def _sum(function: Callable, axis: int) -> None:
    """Compile `function` by adding the two halves of `axis` until its length is one."""
    type_callable(function)(
        lambda _: lambda block: BlockType((*block.axes[:axis], 1, *block.axes[axis + 1 :]))
    )

    @lower_builtin(function, BlockType)
    def body(_: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector, lanes = values[0], _lanes(signature.args[0].axes)
        while lanes.shape[axis] > 1:
            left, right = np.split(lanes, 2, axis)
            vector = builder.fadd(_pick(builder, vector, left), _pick(builder, vector, right))
            lanes = _lanes(left.shape)
        return vector


_sum(sum_senders, 0)
_sum(sum_receivers, 1)
type_callable(load)(lambda _: lambda array, index, shape: BlockType(shape.axes))
type_callable(store)(lambda _: lambda array, index, block: types.none)
type_callable(full)(lambda _: lambda shape, value: BlockType(shape.axes))


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, values[0])
    size = prod(signature.args[2].axes)
    first = builder.gep(array.data, [builder.mul(values[1], values[1].type(size))])
    return builder.bitcast(first, ir.VectorType(DOUBLE, size).as_pointer())


@lower_builtin(load, types.Array, types.Integer, ShapeType)
def _load(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    # An empty instruction stops LLVM from unrolling the kernel's loops, which are too short.
    builder.asm(ir.FunctionType(ir.VoidType(), []), "", "", [], side_effect=True)
    return builder.load(_address(context, builder, signature, values), align=8)


@lower_builtin(store, types.Array, types.Integer, BlockType)
def _store(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    builder.store(values[2], _address(context, builder, signature, values), align=8)
    return context.get_dummy_value()


@lower_builtin(full, ShapeType, types.Float)
def _full(_: Any, builder: Any, signature: Any, values: Any) -> Any:
    return _broadcast(builder, values[1], signature.args[1], signature.return_type.axes)
