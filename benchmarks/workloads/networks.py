"""Tensor networks: one einsum of many operands, whose first run includes the search."""

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np
from opt_einsum import get_symbol
from programs import Run, Workload, get_einsum, random_gate

Network = tuple[str, list[Any]]


def search_with_cotengra(network: Network, limit: int | None) -> Any:
    import cotengra

    equation, arrays = network
    optimizer = cotengra.RandomGreedyOptimizer(max_repeats=128, seed=0, parallel=False)
    tree = cotengra.einsum_tree(equation, *(array.shape for array in arrays), optimize=optimizer)
    tree.subtree_reconfigure_(minimize="combo")
    return tree.slice_and_reconfigure_(limit) if limit else tree


def contract(
    build: Callable[[], Network], tolerance: float = 1e-9, limit: int | None = None
) -> Workload:
    """`limit` is the most elements of an intermediate."""

    def prepare(engine: str) -> Run:
        network = equation, arrays = build()
        if engine == "einc":
            einsum, optimize = get_einsum(engine), ("greedy", limit) if limit else True
            return lambda: einsum(equation, *arrays, optimize=optimize).sum()
        import cotengra  # noqa: F401, so that the import is not timed

        search = functools.cache(lambda: search_with_cotengra(network, limit))
        return lambda: search().contract(arrays).sum()

    # This leaves room for eight intermediates of complex64, and for a compiler.
    return Workload(
        prepare, ("cotengra",), tolerance, limit * 64 / 2**20 + 128 if limit else math.inf
    )


def circuit(rows: int, columns: int, depth: int) -> Network:
    """One amplitude of a random circuit on a grid of qubits, in Sycamore's pattern of layers."""
    rng, labels = np.random.default_rng(0), map(get_symbol, range(10000))
    wires = {(r, c): next(labels) for r in range(rows) for c in range(columns)}
    zero = np.array([1, 0])
    terms = [(wire, zero) for wire in wires.values()]
    for layer in range(depth):
        pattern = "ABCDCDAB"[layer % 8]
        for r, c in list(wires):
            other = (r, c + 1) if pattern in "AB" else (r + 1, c)
            if other in wires and (r + c) % 2 == (pattern in "BD"):
                before = wires[r, c] + wires[other]
                wires[r, c], wires[other] = next(labels), next(labels)
                terms.append((wires[r, c] + wires[other] + before, random_gate(rng)))
    terms += [(wire, zero) for wire in wires.values()]
    return ",".join(term for term, _ in terms) + "->", [x.astype(np.complex64) for _, x in terms]


def fill(equation: str, shapes: list[tuple[int, ...]]) -> Network:
    """Positive elements, scaled so that the result neither overflows nor vanishes."""
    rng = np.random.default_rng(0)
    return equation, [rng.random(shape) / math.prod(shape) ** 0.4 for shape in shapes]


def language_model() -> Network:
    from einsum_benchmark import generators

    return fill(*generators.language_model.sliding_likelihood(2, 4, 11, 1100)[:2])


def peps() -> Network:
    from einsum_benchmark import generators

    return fill(*generators.structured.lattice([9, 9], d_min=4, seed=0)[:2])


def markov_field(side: int, states: int) -> Network:
    pairs = [(n, n + 1) for n in range(side * side) if (n + 1) % side]
    pairs += [(n, n + side) for n in range(side * (side - 1))]
    equation = ",".join(get_symbol(a) + get_symbol(b) for a, b in pairs) + "->"
    return fill(equation, [(states, states)] * len(pairs))


def markov_chain(steps: int, states: int) -> Network:
    matrices = np.random.default_rng(0).dirichlet(np.ones(states), (steps, states))
    return ",".join(get_symbol(n) + get_symbol(n + 1) for n in range(steps)) + "->", list(matrices)


NETWORKS = {
    "circuit": contract(lambda: circuit(4, 5, 12), 1e-3),
    "circuit_limited": contract(lambda: circuit(5, 5, 12), 1e-3, limit=1 << 20),
    "language_model": contract(language_model),
    "peps": contract(peps),
    "markov_field": contract(lambda: markov_field(9, 4)),
    "markov_chain": contract(lambda: markov_chain(4000, 16)),
}
