"""What PyTorch has inferred about the nodes of a graph.

Sizes are read as SymPy's expressions. Comparing PyTorch's own symbolic numbers would add guards,
and nothing checks those of a backward graph.
"""

import operator
import os
import re
from collections.abc import Sequence
from typing import Any, TypeAlias

import sympy
import torch
from torch import Tensor
from torch.fx import Node

from .. import _strides
from .._torch_kernels import ELEMENT_NAMES

# An integer, or an expression of SymPy.
Size: TypeAlias = Any

SYMBOLIC_TYPES = (torch.SymInt, torch.SymFloat, torch.SymBool)
_FRAME = re.compile(r'File "(.*)", line (\d+)')
_TORCH_FOLDER = os.path.dirname(torch.__file__) + os.sep


class UntranslatableError(Exception):
    """Says why a node stays in PyTorch."""


def require(condition: object, reason: str) -> None:
    if not condition:
        raise UntranslatableError(reason)


def get_example(node: Node) -> Any:
    """A node's fake tensor or symbolic number, or a sequence of those."""
    return node.meta.get("val")


def get_expression(number: Any) -> Any:
    """A Python number if the value is fixed, and otherwise SymPy's expression for it."""
    if not isinstance(number, SYMBOLIC_TYPES):
        return number
    expression = number.node.expr
    return expression if expression.free_symbols else number.node.pytype(expression)


def get_hint(number: Any) -> Any:
    """The value in the call that is being compiled, or None if it depends on data."""
    return number.node.hint if isinstance(number, SYMBOLIC_TYPES) else number


def get_shape(tensor: Tensor) -> list[Size]:
    return [get_expression(extent) for extent in tensor.shape]


def get_strides(tensor: Tensor) -> list[Size]:
    """PyTorch counts an empty axis as 1 in strides. That is dropped, as nothing is read then."""

    def is_clamped(term: Any) -> bool:
        return type(term).__name__ == "Max" and len(term.args) == 2 and term.args[0] == 1

    return [
        stride if isinstance(stride, int) else stride.replace(is_clamped, lambda x: x.args[1])
        for stride in map(get_expression, tensor.stride())
    ]


def find_order(strides: Sequence[Any]) -> list[int]:
    """The order of the axes in memory, in the call that is being compiled."""
    return list(_strides.find_order([get_hint(stride) or 0 for stride in strides]))


def is_dense(tensor: Tensor) -> bool:
    """Whether a tensor starts its storage, and has neither gaps nor overlaps."""
    shape, strides, span = get_shape(tensor), get_strides(tensor), 1
    for axis in reversed(find_order(tensor.stride())):
        if shape[axis] != 1 and strides[axis] != span and sympy.expand(strides[axis] - span) != 0:
            return 0 in shape
        span *= shape[axis]
    return bool(get_expression(tensor.storage_offset()) == 0)


def is_view(node: Node) -> bool:
    """Whether a node's result shares the memory of its first operand."""
    if node.target is operator.getitem:
        return is_view(node.args[0])
    is_unmarked = node.target is torch.ops.aten._unsafe_view.default
    return is_unmarked or getattr(node.target, "is_view", False)


def find_base(node: Node) -> Node:
    while is_view(node):
        node = node.args[0]
    return node


def check_tensor(tensor: Tensor) -> None:
    """Raises unless a program can read or write such a tensor."""
    require(tensor.device.type == "cpu", f"a tensor is on the device {tensor.device.type}")
    require(tensor.layout == torch.strided, f"a tensor has the layout {tensor.layout}")
    require(not tensor.is_nested, "a tensor is nested")
    require(tensor.dtype in ELEMENT_NAMES, f"a tensor has the type {tensor.dtype}")
    require(not (tensor.is_conj() or tensor.is_neg()), "a tensor is conjugated as it is read")
    require(None not in map(get_hint, tensor.shape), "a size depends on data")


def find_location(node: Node) -> tuple[str, int]:
    """The innermost file and line of a node that are not PyTorch's own, if there are such."""
    frames = _FRAME.findall(node.meta.get("stack_trace") or "")
    outside = [frame for frame in frames if not frame[0].startswith(_TORCH_FOLDER)]
    file, line = (outside or frames or [("<graph>", 0)])[-1]
    return file, int(line)
