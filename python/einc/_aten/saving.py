"""Decides what a forward graph saves for its backward graph, and in which layout."""

from typing import Any

import torch
from torch._functorch.partitioners import min_cut_rematerialization_partition
from torch.fx import Graph, GraphModule, Node

from .metadata import find_base, find_order, get_example, get_hint, get_strides, is_dense
from .parts import find_obstacle
from .symbols import Symbols

aten = torch.ops.aten

# Kernels fill their vectors along the innermost axis. The widest vector holds so many `f32`.
_VECTOR_ELEMENTS = 16


def _drop_clones(graph: Graph) -> None:
    """Removes clones that nobody can tell from their originals, lest both be saved.

    The caller may write to any input or output, so their clones stay.
    """
    visible = {find_base(node) for node in graph.output_node().all_input_nodes}
    visible.update(graph.find_nodes(op="placeholder"))
    for node in graph.find_nodes(op="call_function", target=aten.clone.default):
        source = node.args[0]
        if node in visible or find_base(source) in visible:
            continue
        new, old = get_example(node), get_example(source)
        is_plain = old.layout == torch.strided and not (old.is_conj() or old.is_neg())
        if is_plain and source is find_base(source) and get_strides(new) == get_strides(old):
            node.replace_all_uses_with(source)
            graph.erase_node(node)


def _is_awkward(tensor: torch.Tensor) -> bool:
    """Whether a short axis lies innermost, where a row-major tensor would have a longer one."""
    extents = list(map(get_hint, tensor.shape))
    order = [axis for axis in find_order(tensor.stride()) if extents[axis] != 1]
    if not order or not is_dense(tensor):
        return False
    return bool(extents[order[-1]] < min(extents[max(order)], _VECTOR_ELEMENTS))


def _reorder(node: Node, order: list[int], example: torch.Tensor) -> Node:
    """Adds a copy whose axes lie in some order. It costs nothing within a part."""
    labels = [-1 if get_hint(extent) == 1 else axis for axis, extent in enumerate(example.shape)]
    copy = node.graph.call_function(
        torch.ops.einc.contract.default, ([node], labels, labels, order)
    )
    copy.meta = node.meta | {"val": example}
    return copy


def _save_row_major(forward: Graph, backward: Graph, visible_count: int) -> None:
    """PyTorch's einsums leave their axes in an order that suits `bmm`, which only we would see."""
    output, symbols = forward.output_node(), Symbols(forward)
    results, inputs = list(output.args[0]), backward.find_nodes(op="placeholder")
    receivers = {node.name: node for node in inputs}
    for number, node in enumerate(results[visible_count:], visible_count):
        example, receiver = get_example(node), receivers.get(node.name)
        if not isinstance(example, torch.Tensor) or node is not find_base(node) or not receiver:
            continue
        if node.op != "call_function" or find_obstacle(node, symbols) or not _is_awkward(example):
            continue
        with example.fake_mode:
            row_major = example.new_empty(example.shape)
        with forward.inserting_before(output):
            results[number] = _reorder(node, list(range(example.ndim)), row_major)
        with backward.inserting_after(inputs[-1]):
            restored = _reorder(receiver, find_order(example.stride()), example)
        receiver.replace_all_uses_with(restored, lambda user, own=restored: user is not own)
        receiver.meta = receiver.meta | {"val": row_major}
    output.args = (type(output.args[0])(results),)


def partition(joint: GraphModule, inputs: Any, **options: Any) -> tuple[GraphModule, GraphModule]:
    """Cuts the joint graph where it saves least, and computes cheap ops again."""
    _drop_clones(joint.graph)
    forward, backward = min_cut_rematerialization_partition(joint, inputs, **options)
    _save_row_major(forward.graph, backward.graph, options["num_fwd_outputs"])
    forward.recompile()
    backward.recompile()
    return forward, backward
