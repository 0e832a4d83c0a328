"""Records the program for some nodes of a graph."""

import operator
from collections.abc import Callable, Container, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.fx import Node
from torch.fx.node import map_aggregate

from .._program import Program
from .metadata import (
    SYMBOLIC_TYPES,
    UntranslatableError,
    check_tensor,
    find_location,
    get_example,
    get_expression,
    get_shape,
    get_strides,
    is_dense,
    require,
)
from .symbols import Symbols
from .terms import Term, Writer
from .translations import TRANSLATIONS, Call

_REASONS = {
    torch.Tag.nondeterministic_seeded: "it draws random numbers",
    torch.Tag.dynamic_output_shape: "a size depends on data",
    torch.Tag.data_dependent_output: "it turns a tensor into a number",
}


def _list_examples(node: Node) -> list[Any]:
    example = get_example(node)
    return list(example) if isinstance(example, list | tuple) else [example]


def _list_arguments(node: Node) -> list[Any]:
    """All arguments of a node's op, in the order of its schema."""
    rest = node.target._schema.arguments[len(node.args) :]
    return [*node.args, *(node.kwargs.get(own.name, own.default_value) for own in rest)]


class Part:
    """A program in the making.

    It translates the nodes in `inlined` whenever it needs them, and takes any other node that it
    has not been given as an argument. Other parts have computed those in `computed`.
    """

    def __init__(
        self, symbols: Symbols, inlined: Container[Node] = (), computed: Container[Node] = ()
    ) -> None:
        self.writer, self._inlined, self._computed = Writer(symbols), inlined, computed
        self._terms: dict[Node, Any] = {}

    def _get_strides(self, node: Node) -> Any:
        """A part's result that would have gaps is row-major. Only other parts see it."""
        example = get_example(node)
        return None if node in self._computed and not is_dense(example) else get_strides(example)

    def _read(self, operand: Any) -> Any:
        if not isinstance(operand, Node):
            return get_expression(operand)
        example = get_example(operand)
        if operand in self._terms:
            return self._terms[operand]
        if isinstance(example, (*SYMBOLIC_TYPES, int, float)):
            return get_expression(example)
        if operand in self._inlined:
            self.add(operand)
        else:
            require(isinstance(example, Tensor), "an operand is not a tensor")
            check_tensor(example)
            shape, strides = get_shape(example), self._get_strides(operand)
            term = self.writer.add_argument(operand, example.dtype, shape, strides)
            self._terms[operand] = term.with_shape(shape)
        return self._terms[operand]

    def add(self, node: Node) -> None:
        if node.target is operator.getitem:
            self._terms[node] = self._read(node.args[0])[node.args[1]]
            return
        examples, translation = _list_examples(node), TRANSLATIONS[str(node.target)]
        require(examples and all(isinstance(x, Tensor) for x in examples), "it gives no tensor")
        for example in examples:
            check_tensor(example)
        if not translation.takes_complex:
            operands = [get_example(operand) for operand in node.all_input_nodes]
            tensors = [x for x in examples + operands if isinstance(x, Tensor)]
            require(not any(x.is_complex() for x in tensors), "a tensor is complex")
        arguments = map_aggregate(_list_arguments(node), self._read)
        self.writer.recorder.location = find_location(node)
        call = Call(self.writer, examples)
        is_empty = 0 in call.shape and isinstance(get_example(node), Tensor)
        results = call.fill(0) if is_empty else translation.function(call, *arguments)
        terms = [
            term.to(example.dtype).with_shape(shape)
            for term, example, shape in zip(
                [results] if isinstance(results, Term) else results,
                examples,
                call.shapes,
                strict=True,
            )
        ]
        # A later part may take any of these as an argument.
        self.writer.express([[*get_shape(x), *get_strides(x)] for x in examples])
        self._terms[node] = terms[0] if isinstance(results, Term) else terms

    def finish(self, results: Sequence[Node]) -> Program:
        for node in results:
            strides = self.writer.express(self._get_strides(node))
            self.writer.recorder.location = find_location(node)
            self.writer.recorder.result(self._terms[node].value, strides)
        return self.writer.recorder.finish()


def find_obstacle(node: Node, symbols: Symbols) -> str | None:
    """Why a call of an op must stay in PyTorch, if it must."""
    if str(node.target) not in TRANSLATIONS:
        reasons = (_REASONS[tag] for tag in getattr(node.target, "tags", ()) if tag in _REASONS)
        return next(reasons, "it has no translation")
    if node.kwargs.get("pin_memory"):
        return "its result is pinned"
    try:
        Part(symbols).add(node)
    except UntranslatableError as error:
        return str(error)
    return None


def make_function(program: Program) -> Callable[..., Any]:
    """What a graph calls to run a part."""

    def run_part(arguments: Sequence[Any], sizes: tuple[int, ...]) -> tuple[Tensor, ...]:
        return program.run_on_tensors(arguments, sizes)

    return run_part
