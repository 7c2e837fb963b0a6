"""Small fixed-shape arrays that live in vector registers.

A block has three axes: sending nodes, receiving nodes and networks. A first axis lines blocks up
in a strip. They broadcast as NumPy arrays do, and uncompiled they are NumPy arrays. Each function
below is first defined in NumPy, then given an LLVM body. Every lane is rounded once an operation,
and sums have one fixed order, so the bits are the same on any instruction set.
"""

import operator
import zlib
from collections.abc import Callable
from dataclasses import astuple, dataclass, replace
from math import prod
from pathlib import Path
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, typeof, types
from numba.core import cgutils
from numba.core.typing.templates import AttributeTemplate
from numba.extending import lower_builtin, type_callable

Block = Any  # a NumPy array, or a vector register once compiled
DOUBLE = ir.DoubleType()
# Numba's cache would overlook an edit to this file, so its checksum is part of a type's name.
EDITION = zlib.crc32(Path(__file__).read_bytes())


@dataclass(frozen=True)
class Shape:
    """The shape of a strip of blocks. The compiler sees it and its properties as constants."""

    blocks: int
    senders: int
    receivers: int
    networks: int

    sending = property(lambda self: replace(self, receivers=1))  # a value for each sending node
    receiving = property(lambda self: replace(self, senders=1))  # one for each receiving node
    shared = property(lambda self: replace(self, networks=1))  # the same for every network
    half = property(lambda self: replace(self, blocks=max(1, self.blocks // 2)))
    single = property(lambda self: replace(self, blocks=1))


def load(array: np.ndarray, index: int, shape: Shape, step: int = 1) -> Block:
    """A strip from a flat array: block number `index`, and every `step`th block after it."""
    return array.reshape(-1, *astuple(shape)[1:])[index::step][: shape.blocks].copy()


def store(array: np.ndarray, index: int, strip: Block) -> None:
    array.reshape(-1, *strip.shape[1:])[index : index + len(strip)] = strip


def zeros(shape: Shape) -> Block:
    return np.zeros(astuple(shape))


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
    return block.sum(axis=1, keepdims=True)


def sum_receivers(block: Block) -> Block:
    return block.sum(axis=2, keepdims=True)


class ShapeType(types.Dummy):
    def __init__(self, shape: Shape) -> None:
        self.shape, self.axes = shape, astuple(shape)
        super().__init__(f"Shape{self.axes}#{EDITION}")


class BlockType(types.Type):
    def __init__(self, axes: tuple[int, ...]) -> None:
        self.axes = axes
        super().__init__(f"Block{axes}")


@extending.register_model(BlockType)
class BlockModel(extending.models.PrimitiveModel):
    def __init__(self, manager: Any, block: BlockType) -> None:
        super().__init__(manager, block, ir.VectorType(DOUBLE, prod(block.axes)))


extending.register_model(ShapeType)(extending.models.OpaqueModel)
extending.typeof_impl.register(Shape)(lambda shape, _: ShapeType(shape))
extending.unbox(ShapeType)(lambda _, __, c: extending.NativeValue(c.context.get_dummy_value()))


@extending.infer_getattr
class ShapeAttributes(AttributeTemplate):
    key = ShapeType

    def resolve(self, kind: ShapeType, name: str) -> Any:
        return typeof(getattr(kind.shape, name))


@extending.lower_getattr_generic(ShapeType)
def _attribute(context: Any, _: Any, kind: ShapeType, __: Any, name: str) -> Any:
    value = getattr(kind.shape, name)
    is_shape = isinstance(value, Shape)
    return context.get_dummy_value() if is_shape else context.get_constant(types.intp, value)


def _pick(builder: Any, lanes: np.ndarray, *vectors: Any) -> Any:
    """The given lanes of one vector, or of two set end to end."""
    order = ir.Constant(ir.VectorType(ir.IntType(32), lanes.size), lanes.ravel().tolist())
    return builder.shuffle_vector(vectors[0], vectors[-1], order)


def _lanes(axes: tuple[int, ...]) -> np.ndarray:
    return np.arange(prod(axes)).reshape(axes)


def _broadcast(builder: Any, value: Any, kind: Any, axes: tuple[int, ...]) -> Any:
    if not isinstance(kind, BlockType):
        single = ir.Constant(ir.VectorType(DOUBLE, 1), None)
        value, kind = builder.insert_element(single, value, ir.IntType(32)(0)), BlockType((1,))
    return _pick(builder, np.broadcast_to(_lanes(kind.axes), axes), value)


def _intrinsic(builder: Any, name: str, *vectors: Any) -> Any:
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
        if not all(mix):  # every mix of blocks (0) and floats (1) that has a block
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
_elementwise(fma, 3, lambda builder, *abc: _intrinsic(builder, "fma", *abc))
_elementwise(rint, 1, lambda builder, x: _intrinsic(builder, "rint", x))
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
            vector = builder.fadd(_pick(builder, left, vector), _pick(builder, right, vector))
            lanes = _lanes(left.shape)
        return vector


_sum(sum_senders, 1)
_sum(sum_receivers, 2)
type_callable(load)(lambda _: lambda array, index, shape, step=None: BlockType(shape.axes))
type_callable(store)(lambda _: lambda array, index, strip: types.none)
type_callable(zeros)(lambda _: lambda shape: BlockType(shape.axes))


def _address(builder: Any, array: Any, index: Any, axes: tuple[int, ...]) -> Any:
    """A pointer to the strip with these axes that starts at block number `index`."""
    first = builder.gep(array.data, [builder.mul(index, index.type(prod(axes[1:])))])
    return builder.bitcast(first, ir.VectorType(DOUBLE, prod(axes)).as_pointer())


@lower_builtin(load, types.Array, types.Integer, ShapeType)
@lower_builtin(load, types.Array, types.Integer, ShapeType, types.Integer)
def _load(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    # An empty instruction stops LLVM from unrolling the kernel's loops, which are too short.
    builder.asm(ir.FunctionType(ir.VoidType(), []), "", "", [], side_effect=True)
    array = context.make_array(signature.args[0])(context, builder, values[0])
    blocks, *block = signature.return_type.axes

    def read(index: Any, count: int) -> Any:
        if count == 1 or len(values) == 3:  # no step, so the blocks lie together
            return builder.load(_address(builder, array, index, (count, *block)), align=8)
        middle = builder.add(index, builder.mul(values[3], index.type(count // 2)))
        halves = read(index, count // 2), read(middle, count // 2)
        return _pick(builder, _lanes((count, *block)), *halves)

    return read(values[1], blocks)


@lower_builtin(store, types.Array, types.Integer, BlockType)
def _store(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, values[0])
    builder.store(values[2], _address(builder, array, values[1], signature.args[2].axes), align=8)
    return context.get_dummy_value()


@lower_builtin(zeros, ShapeType)
def _zeros(context: Any, _: Any, signature: Any, __: Any) -> Any:
    return context.get_constant_null(signature.return_type)
