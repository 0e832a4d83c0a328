"""Other people's PyTorch modules under `torch.compile`, beside eager PyTorch and Inductor."""

import os
from collections.abc import Callable
from typing import Any

from programs import Run, Workload

# A module with random weights, and its input.
Example = tuple[Any, list[Any]]


def xlnet(batch: int) -> Example:
    """Two layers of transformers' XLNet, on 128 tokens."""
    import torch
    from transformers import XLNetConfig, XLNetModel

    config = XLNetConfig(1000, d_model=768, n_layer=2, n_head=12, d_inner=3072, dropout=0.0)
    return XLNetModel(config), [torch.randint(1000, (batch, 128))]


def cait(batch: int) -> Example:
    """A small CaiT of vit-pytorch, whose attention is einops' patterns and einsums."""
    import torch
    from vit_pytorch.cait import CaiT

    widths = {"dim": 128, "heads": 4, "dim_head": 32, "mlp_dim": 256}
    module = CaiT(image_size=64, patch_size=8, num_classes=10, depth=6, cls_depth=2, **widths)
    return module, [torch.randn(batch, 3, 64, 64)]


def tensor_product(edges: int) -> Example:
    """A tensor product of e3nn with weights for each edge, as in NequIP or MACE."""
    import e3nn
    import torch
    from e3nn import o3

    e3nn.set_optimization_defaults(jit_mode="eager")
    features, harmonics = o3.Irreps("32x0e+32x1o+32x2e"), o3.Irreps.spherical_harmonics(2)
    paths = [
        (i, j, k, "uvu", True)
        for i, (_, left) in enumerate(features)
        for j, (_, right) in enumerate(harmonics)
        for k, (_, result) in enumerate(features)
        if result in left * right
    ]
    module = o3.TensorProduct(features, harmonics, features, paths, shared_weights=False)
    widths = features.dim, harmonics.dim, module.weight_numel
    return module, [torch.randn(edges, width, requires_grad=True) for width in widths]


def repeat(build: Callable[[int], Example], batch: int, steps: int, *, trains: bool) -> Workload:
    """So many forward passes, each with its backward pass if the module trains."""

    def prepare(engine: str) -> Run:
        os.environ["TORCHINDUCTOR_CACHE_DIR"] = os.environ["XDG_CACHE_HOME"] + "/inductor"
        import torch

        torch.manual_seed(0)
        module, inputs = build(batch)
        wanted = [x for x in (*inputs, *module.parameters()) if x.requires_grad and x.numel()]
        module.train(trains)
        call = module if engine == "torch" else torch.compile(module, backend=engine)

        def step() -> Any:
            result = call(*inputs)
            result = result if torch.is_tensor(result) else result[0]
            if not trains:
                return [result.flatten()[-64:]]
            return torch.autograd.grad(result[..., :8].square().mean(), wanted, allow_unused=True)

        def run() -> list[float]:
            with torch.set_grad_enabled(trains):
                for _ in range(steps):
                    results = step()
            return [result.norm().item() for result in results if result is not None]

        return run

    return Workload(prepare, ("torch", "inductor"), 1e-3)


MODULES = {
    "xlnet": repeat(xlnet, 4, 5, trains=False),
    "cait": repeat(cait, 1, 200, trains=False),
    "cait_train": repeat(cait, 16, 10, trains=True),
    "e3nn_train": repeat(tensor_product, 2000, 25, trains=True),
}
