"""The order and the slices of an einsum, as other libraries give and take them."""

import math
import operator
import warnings
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy import einsum_path as _numpy_path

from . import _arguments, _native
from ._arguments import Equation, Labels
from ._arrays import as_array, belong_to_numpy

_STRATEGIES = {
    *("greedy", "optimal", "auto", "auto-hq", "dp"),
    *("branch-all", "branch-2", "branch-1", "random-greedy"),
}


class OrderConstraints(NamedTuple):
    """What `optimize` fixes of a contraction order. The search chooses whatever is left empty.

    Each of the `slices` is a label, and the number of its indices in one slice.
    """

    steps: Sequence[Sequence[int]] = ()
    slices: Sequence[tuple[int, int]] = ()
    max_elements: float = math.inf


# Older pickles of a `Path` name the class so.
Wishes = OrderConstraints


class Path(list[Any]):
    """NumPy's `["einsum_path", step, ...]`, with the slices that `einc.einsum` also follows.

    `slices` maps each sliced label to its indices in one slice, from the outermost loop. `work`
    counts multiply-adds, `largest` the elements of an intermediate, and `peak` those of all that
    are live at once.
    """

    def __init__(self, plan: _native.Plan, max_elements: float) -> None:
        super().__init__(["einsum_path", *map(tuple, plan.path or [[0]])])
        self.constraints = OrderConstraints(self[1:], plan.slices, max_elements)
        self.slices = {_name(label): size for label, size in plan.slices}
        self.num_slices = int(plan.num_slices)
        self.work, self.largest, self.peak = plan.work, plan.largest, plan.peak

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        # Older pickles hold the constraints under this name.
        if "wishes" in state:
            self.constraints = vars(self).pop("wishes")


def _name(label: int) -> str:
    return chr(label) if label >= 0 else f"...[{label}]"


def _check_steps(steps: Sequence[Sequence[int]], count: int) -> list[Labels]:
    path = [tuple(map(operator.index, step)) for step in steps]
    for step in path:
        if step and max(step) >= count:
            raise IndexError(f"step {step} names a position beyond the {count} operands")
        if not step or len({place for place in step if place >= 0}) != len(step):
            raise ValueError(f"step {step} must name distinct positions below {count}")
        count -= len(step) - 1
    if count != 1:
        raise RuntimeError(f"the path leaves {count} operands, not 1")
    return path


def _read_tree(tree: Any, equation: Equation) -> OrderConstraints:
    """Takes a tree of cotengra, whose indices may have other names than the labels."""
    if list(map(len, tree.inputs)) != list(map(len, equation.inputs)):
        raise ValueError("the contraction tree is for other operands")
    for name, cut in tree.sliced_inds.items():
        if cut.project is not None:
            raise ValueError(
                f"the contraction tree fixes index {name!r} to {cut.project}, but an einsum takes "
                "all its values; index the operands instead"
            )
    labels = {
        name: label
        for names, term in zip(tree.inputs, equation.inputs, strict=True)
        for name, label in zip(names, term, strict=True)
    }
    steps = _check_steps(tree.get_path(), len(equation.inputs))
    return OrderConstraints(steps, [(labels[name], 1) for name in tree.sliced_inds])


def _ask_optimizer(optimizer: Any, equation: Equation) -> OrderConstraints:
    *inputs, output = (tuple(map(_name, term)) for term in [*equation.inputs, equation.output])
    sizes = {_name(label): extent for label, extent in equation.extents.items()}
    if hasattr(optimizer, "search"):
        return _read_tree(optimizer.search(inputs, output, sizes), equation)
    steps = optimizer(list(map(frozenset, inputs)), frozenset(output), sizes, None)
    return OrderConstraints(_check_steps(steps, len(inputs)))


def read_optimize(optimize: Any, subscripts: str, arrays: Sequence[Any]) -> OrderConstraints:
    match optimize:
        case None | bool() | np.bool_():
            return OrderConstraints()
        case str() if optimize in _STRATEGIES:
            return OrderConstraints()
        case Path():
            return optimize.constraints._replace(steps=_check_steps(optimize[1:], len(arrays)))
        case [str() as strategy, int() | float() | np.number() as limit] if strategy in _STRATEGIES:
            # A limit of -1 is none in opt_einsum.
            return OrderConstraints(max_elements=math.inf if limit < 0 else max(float(limit), 1))
        case ["einsum_path", *steps] | [*steps] if all(
            isinstance(step, tuple | list) for step in steps
        ):
            return OrderConstraints(_check_steps(steps, len(arrays)))
        case str() | [str(), int() | float()]:
            # NumPy looks a strategy up only if there is an order to choose.
            _numpy_path(subscripts, *arrays, optimize=optimize)
            return OrderConstraints()
    if not hasattr(optimize, "sliced_inds") and not callable(optimize):
        raise TypeError(f"optimize={optimize!r} is no strategy, path, tree or optimizer")
    shapes = [array.shape for array in arrays]
    equation = _arguments.parse(subscripts, shapes)
    if callable(optimize):
        return _ask_optimizer(optimize, _arguments.drop_broadcast_axes(equation, shapes))
    return _read_tree(optimize, equation)


def find_plan(
    equation: Equation, constraints: OrderConstraints, element_bytes: int = 8
) -> _native.Plan:
    """Finds the order and the slices of an equation that `drop_broadcast_axes` has returned."""
    plan = _native.Plan(
        equation.inputs, equation.output, equation.extents, constraints, element_bytes
    )
    if plan.warning:
        warnings.warn(plan.warning, RuntimeWarning, stacklevel=3)
    return plan


def _describe_steps(plan: _native.Plan, equation: Equation) -> list[str]:
    terms = ["".join(map(_name, term)) for term in equation.inputs]
    lines = []
    for inputs, labels, work, size, repeats in plan.steps:
        terms.append("".join(map(_name, labels)))
        step = ",".join(terms[number] for number in inputs) + "->" + terms[-1]
        lines.append(f"{work:14.3e}{size:12.3e}{repeats:10.0f}  {step}")
    return lines


def einsum_path(
    *arguments: Any, optimize: Any = True, semiring: str | None = None
) -> tuple[Any, str]:
    """`numpy.einsum_path`: a `Path` for `einsum` to take again and again, and a report on it.

    A path serves every `semiring`, since all take the same number of operations.
    """
    if semiring not in (None, "max_plus", "min_plus", "log"):
        raise ValueError(f"the semiring {semiring!r} is not one of max_plus, min_plus, log")
    if belong_to_numpy(arguments):
        return _numpy_path(*arguments, optimize=optimize)
    subscripts, operands = _arguments.split(arguments)
    arrays = [as_array(operand) for operand in operands]
    shapes = [array.shape for array in arrays]
    equation = _arguments.drop_broadcast_axes(_arguments.parse(subscripts, shapes), shapes)
    element_bytes = np.result_type(*{array.dtype for array in arrays}).itemsize
    constraints = read_optimize(optimize, subscripts, arrays)
    plan = find_plan(equation, constraints, element_bytes)
    path = Path(plan, constraints.max_elements)
    cuts = ", ".join(f"{name} by {size}" for name, size in path.slices.items())
    facts: Mapping[str, str] = {
        "Complete contraction": subscripts,
        "Multiply-adds": f"{path.work:.3e}",
        "Slices": f"{path.num_slices}" + f" ({cuts})" * bool(cuts),
        "Largest intermediate": f"{path.largest:.3e} elements",
        "Peak memory": f"{path.peak * element_bytes / 2**20:.3f} MiB of intermediates",
    }
    lines = [f"{name:>22}:  {value}" for name, value in facts.items()]
    lines.append(f"{'multiply-adds':>14}{'elements':>12}{'times':>10}  step")
    return path, "\n".join(lines + _describe_steps(plan, equation))
