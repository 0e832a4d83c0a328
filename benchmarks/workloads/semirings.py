"""Products in other semirings, beside the broadcast and reduction that `jax.jit` fuses."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
from programs import Run, Workload


def get_product(engine: str, semiring: str) -> Callable[[Any, Any], Any]:
    if engine == "einc":
        import einc

        return functools.partial(einc.einsum, "ik,kj->ij", semiring=semiring)
    import jax

    jax.config.update("jax_enable_x64", True)
    sums = {"max_plus": jax.numpy.max, "min_plus": jax.numpy.min, "log": jax.nn.logsumexp}
    product: Callable[[Any, Any], Any] = jax.jit(lambda a, b: sums[semiring](a[..., None] + b, 1))
    return product


def square_repeatedly(semiring: str, dtype: str, size: int, squarings: int) -> Workload:
    """Shortest paths under `min_plus`, or a chain's partition function under `log`."""

    def prepare(engine: str) -> Run:
        start = np.random.default_rng(0).random((size, size)).astype(dtype)
        multiply = get_product(engine, semiring)

        def run() -> Any:
            power = start
            for _ in range(squarings):
                power = multiply(power, power)
            return np.asarray(power)[-1]

        return run

    return Workload(prepare, ("jax",), 1e-4)


def score_sequences(semiring: str, dtype: str, count: int, length: int, states: int) -> Workload:
    """A hidden Markov model's Viterbi scores under `max_plus`, or its likelihoods under `log`."""

    def prepare(engine: str) -> Run:
        rng = np.random.default_rng(0)
        transitions = np.log(rng.random((states, states))).astype(dtype)
        emissions = np.log(rng.random((length, count, states))).astype(dtype)
        multiply = get_product(engine, semiring)

        def run() -> Any:
            scores = emissions[0]
            for emission in emissions[1:]:
                scores = np.asarray(multiply(scores, transitions)) + emission
            return scores[-1]

        return run

    return Workload(prepare, ("jax",), 1e-4)


SEMIRINGS = {
    "shortest_paths": square_repeatedly("min_plus", "float32", 700, 10),
    "partition_function": square_repeatedly("log", "float64", 300, 8),
    "viterbi": score_sequences("max_plus", "float64", 64, 400, 200),
    "likelihood": score_sequences("log", "float32", 32, 400, 100),
}
