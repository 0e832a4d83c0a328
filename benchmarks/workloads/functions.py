"""Whole array functions under `einc.jit`, beside NumPy itself and `jax.jit`.

Each takes NumPy or `jax.numpy` as its first argument.
"""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
from programs import Run, Workload

HEADS = 8


def kernel_sum(xp: Any, x: Any, y: Any, weights: Any) -> Any:
    return xp.exp(2 * x @ y.T - (x * x).sum(1)[:, None] - (y * y).sum(1)) @ weights


def k_means_step(xp: Any, points: Any, centres: Any) -> Any:
    nearest = ((points[:, None] - centres) ** 2).sum(-1).argmin(1)
    members = (nearest[:, None] == xp.arange(len(centres))).astype(points.dtype)
    return members.T @ points / xp.maximum(members.sum(0), 1)[:, None]


def causal_attention(xp: Any, x: Any, weights: Any) -> Any:
    batch, length, width = x.shape
    q, k, v = ((x @ (w - 0.5)).reshape(batch, length, HEADS, -1).swapaxes(1, 2) for w in weights)
    places = xp.arange(length)
    scores = xp.where(places[:, None] >= places, q @ k.swapaxes(2, 3) / width, -xp.inf)
    shares = xp.exp(scores - scores.max(-1, keepdims=True))
    return (shares / shares.sum(-1, keepdims=True) @ v).swapaxes(1, 2).reshape(x.shape)


def gravity(xp: Any, places: Any, masses: Any) -> Any:
    apart = places - places[:, None]
    return xp.einsum("ijd,ij,j->id", apart, ((apart**2).sum(-1) + 0.01) ** -1.5, masses)


def mixture_shares(xp: Any, points: Any, means: Any, factors: Any) -> Any:
    whitened = xp.einsum("nkd,kde->nke", points[:, None] - means, factors, optimize=True)
    logs = -0.5 * (whitened**2).sum(-1)
    shares = xp.exp(logs - logs.max(1, keepdims=True))
    return (shares / shares.sum(1, keepdims=True)).mean(0)


def doubles_residual(xp: Any, t: Any, ring: Any, virtual: Any, occupied: Any) -> Any:
    einsum = functools.partial(xp.einsum, optimize=True)
    half = 2 * einsum("akic,kjcb->ijab", ring, t) - einsum("akic,kjbc->ijab", ring, t)
    half += einsum("ac,ijcb->ijab", virtual, t) - einsum("ki,kjab->ijab", occupied, t)
    return (half + half.transpose(1, 0, 3, 2)) / (1 + t)


def diffusion(xp: Any, field: Any) -> Any:
    for _ in range(4):
        around = field[:-2, 1:-1] + field[2:, 1:-1] + field[1:-1, :-2] + field[1:-1, 2:]
        field = xp.pad(0.6 * field[1:-1, 1:-1] + 0.1 * around, 1, "edge")
    return field


def sinkhorn(xp: Any, x: Any, y: Any) -> Any:
    kernel = xp.exp(-xp.abs(x[:, None] - y).sum(-1))
    columns = xp.ones_like(y[:, 0])
    for _ in range(5):
        columns = 1 / (kernel.T @ (1 / (kernel @ columns)))
    return columns


def repeat(
    function: Callable[..., Any], dtype: str, calls: int, *shapes: tuple[int, ...]
) -> Workload:
    """So many calls on the same arrays. A first run includes the compilation, for JAX too."""

    def prepare(engine: str) -> Run:
        rng = np.random.default_rng(0)
        arrays = [rng.random(shape).astype(dtype) for shape in shapes]
        call: Callable[..., Any] = functools.partial(function, np)
        if engine == "einc":
            import einc

            call = einc.jit(call)
        elif engine == "jax":
            import jax

            jax.config.update("jax_enable_x64", True)
            call, arrays = jax.jit(functools.partial(function, jax.numpy)), jax.device_put(arrays)

        def run() -> Any:
            for _ in range(calls):
                result = np.asarray(call(*arrays))
            return result.ravel()[-64:]

        return run

    return Workload(prepare, ("numpy", "jax"), 1e-3 if dtype == "float32" else 1e-9)


FUNCTIONS = {
    "kernel_sum": repeat(kernel_sum, "float32", 60, (4000, 16), (4000, 16), (4000,)),
    "k_means_step": repeat(k_means_step, "float64", 30, (40000, 12), (30, 12)),
    "causal_attention": repeat(causal_attention, "float32", 60, (2, 512, 256), (3, 256, 256)),
    "gravity": repeat(gravity, "float64", 30, (1500, 3), (1500,)),
    "mixture_shares": repeat(mixture_shares, "float64", 60, (20000, 16), (12, 16), (12, 16, 16)),
    "doubles_residual": repeat(
        doubles_residual, "float64", 100, (12, 12, 60, 60), (60, 12, 12, 60), (60, 60), (12, 12)
    ),
    "diffusion": repeat(diffusion, "float32", 100, (1000, 1200)),
    "sinkhorn": repeat(sinkhorn, "float32", 30, (2000, 3), (2500, 3)),
}
