"""Cuts a graph into parts that Einc runs, and leaves the rest to PyTorch between them.

A part grows until an op of PyTorch needs one of its results. An op that needs none runs before it,
so PyTorch's ops keep their order.

Views belong to no part. Each part that reads one applies it to the base, and so does PyTorch where
it needs the view itself. Thus no view is copied, and every alias of the graph stays one. Tensors
that are made from numbers alone are likewise made wherever they are needed.
"""

import operator
import warnings
from typing import Any

from torch import Tensor
from torch.fx import Graph, GraphModule, Node

from .._native import Error
from .metadata import find_location, get_example, get_expression, is_dense, is_view
from .parts import Part, find_obstacle, make_function
from .report import Report
from .symbols import Symbols


def _list_tensors(node: Node) -> list[Node]:
    return [x for x in node.all_input_nodes if isinstance(get_example(x), Tensor | list | tuple)]


def _may_write(node: Node) -> bool:
    """Whether a node may change a tensor. Only an op's schema can tell that it does not."""
    if node.op != "call_function" or node.target is operator.getitem:
        return False
    schema = getattr(node.target, "_schema", None)
    return schema.is_mutable if schema else bool(_list_tensors(node))


class _Splitter:
    def __init__(self, module: GraphModule, report: Report) -> None:
        self._nodes: list[Node] = list(module.graph.nodes)
        self._symbols, self._report = Symbols(module.graph), report
        # These are the numbers that follow from symbols, the nodes that are repeated wherever they
        # are needed, and those that a part computes once.
        self._numbers = set(filter(self._symbols.is_derived, self._nodes))
        self._inlined: set[Node] = set()
        self._computed: set[Node] = set()
        # This holds the nodes of the part that is growing, in order.
        self._open: dict[Node, None] = {}
        self._graph = Graph()
        self._copies: dict[Node, Any] = {}

    def _leave(self, node: Node, reason: str) -> None:
        self._computed.discard(node)
        if node.target is not operator.getitem:
            self._report.add_leftover(str(node.target), reason, *find_location(node))

    def _classify(self) -> None:
        for node in self._nodes:
            if node.op != "call_function" or node in self._numbers:
                continue
            if node.target is operator.getitem:
                for kind in self._inlined, self._computed:
                    if node.args[0] in kind:
                        kind.add(node)
            elif reason := find_obstacle(node, self._symbols):
                self._leave(node, reason)
            elif is_view(node) or not _list_tensors(node):
                self._inlined.add(node)
            else:
                self._computed.add(node)

    def _leave_gapped_results(self) -> None:
        """An update of a view has that view's strides, which a part cannot give to a result."""
        visible: set[Node] = set()
        for node in reversed(self._nodes):
            example = get_example(node)
            is_single = isinstance(example, Tensor) and node.target is not operator.getitem
            if node in self._computed and node in visible and is_single and not is_dense(example):
                self._leave(node, "its result lies within a larger tensor")
            is_ours = node in self._computed or node in self._inlined or node in self._numbers
            if not is_ours or (node in self._inlined and node in visible):
                visible.update(node.all_input_nodes)

    def _needs_open_part(self, node: Node) -> bool:
        return any(
            own in self._open or (own in self._inlined and self._needs_open_part(own))
            for own in node.all_input_nodes
        )

    def _is_needed_later(self, node: Node) -> bool:
        return any(
            self._is_needed_later(user) if user in self._inlined else user not in self._open
            for user in node.users
            if user not in self._numbers
        )

    def _evaluate(self, expression: Any) -> Any:
        return self._symbols.evaluate(expression, self._graph, self._copy)

    def _copy(self, node: Node) -> Any:
        """The node of the new graph that has a node's value. PyTorch computes it if none has."""
        if node not in self._copies:
            if node in self._numbers and _list_tensors(node):
                self._copies[node] = self._evaluate(get_expression(get_example(node)))
            else:
                self._copies[node] = self._graph.node_copy(node, self._copy)
        return self._copies[node]

    def _close_part(self) -> None:
        nodes, results = list(self._open), list(filter(self._is_needed_later, self._open))
        self._open.clear()
        if not results:
            return
        part = Part(self._symbols, self._inlined, self._computed)
        for node in nodes:
            part.add(node)
        try:
            program = part.finish(results)
            program.compile()
        except Error as error:
            message = f"einc leaves part of a graph to PyTorch: {error}"
            warnings.warn(message, RuntimeWarning, stacklevel=1)
            for node in nodes:
                self._leave(node, f"its part does not compile: {error}")
                self._copy(node)
            return
        self._report.add_program(program, sum(x.target is not operator.getitem for x in nodes))
        arguments = tuple(
            self._copy(own) if isinstance(own, Node) else self._evaluate(own)
            for own in part.writer.arguments
        )
        sizes = tuple(map(self._evaluate, part.writer.sizes))
        call = self._graph.call_function(make_function(program), (arguments, sizes))
        for number, node in enumerate(results):
            self._copies[node] = self._graph.call_function(operator.getitem, (call, number))

    def split(self) -> Graph:
        self._classify()
        self._leave_gapped_results()
        for node in self._nodes:
            if node in self._computed:
                if node.target is not operator.getitem:
                    self._open[node] = None
                    self._open.update((x, None) for x in node.users if x.target is operator.getitem)
            elif node not in self._inlined and node not in self._numbers:
                if node.op == "output" or _may_write(node) or self._needs_open_part(node):
                    self._close_part()
                self._copy(node)
        return self._graph


def split(module: GraphModule, report: Report) -> GraphModule:
    """A module that means the same, and calls compiled programs for all that they can do."""
    return GraphModule(module, _Splitter(module, report).split())
