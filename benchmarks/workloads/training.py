"""Gradient descent in PyTorch, on layers whose products are all einsums."""

from collections.abc import Callable
from typing import Any

from programs import Run, Workload

Einsum = Callable[..., Any]
LEARNING_RATE = 0.05


def attention(einsum: Einsum, x: Any, *weights: Any) -> Any:
    q, k, v = (einsum("bsd,dhe->bshe", x, weight) for weight in weights[:3])
    shares = (einsum("bqhe,bkhe->bhqk", q, k) / q.shape[-1] ** 0.5).softmax(-1)
    return einsum("bqhe,dhe->bqd", einsum("bhqk,bkhe->bqhe", shares, v), weights[3])


def triangle_update(einsum: Einsum, x: Any, *weights: Any) -> Any:
    left, right = (einsum("ijc,cd->ijd", x, weight) for weight in weights[:2])
    return einsum("ijd,dc->ijc", einsum("ikd,jkd->ijd", left, right) / len(x) ** 0.5, weights[2])


def tensor_product(einsum: Einsum, x: Any, *weights: Any) -> Any:
    return einsum("zui,zuj,ijk,uw->zwk", x, x, *weights)


def train(layer: Callable[..., Any], dtype: str, steps: int, *shapes: tuple[int, ...]) -> Workload:
    """The first shape is the input's, and the others are the weights'."""

    def prepare(engine: str) -> Run:
        import torch

        einsum = torch.einsum
        if engine == "einc":
            from einc.torch import einsum

        def run() -> list[float]:
            torch.manual_seed(0)
            x = torch.randn(shapes[0]).to(getattr(torch, dtype))
            weights = [(torch.randn(shape) / shape[0] ** 0.5).to(x.dtype) for shape in shapes[1:]]
            descent = torch.optim.SGD([w.requires_grad_() for w in weights], LEARNING_RATE)
            for _ in range(steps):
                descent.zero_grad()
                loss = (layer(einsum, x, *weights) - x).float().square().mean()
                loss.backward()
                descent.step()
            return [loss.item(), *(weight.grad.float().norm().item() for weight in weights)]

        # The first optimizer of a process imports much of PyTorch.
        torch.optim.SGD([torch.zeros(1)])
        return run

    return Workload(prepare, ("torch",), 3e-2 if dtype == "bfloat16" else 1e-3)


TRAINING = {
    "attention": train(attention, "float32", 20, (8, 128, 256), *[(256, 8, 32)] * 4),
    "attention_bf16": train(attention, "bfloat16", 20, (8, 128, 256), *[(256, 8, 32)] * 4),
    "triangle_update": train(triangle_update, "float32", 20, (128, 128, 32), *[(32, 32)] * 3),
    "tensor_product": train(tensor_product, "float32", 20, (2048, 32, 5), (5, 5, 5), (32, 32)),
}
