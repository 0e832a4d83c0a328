"""Random ONNX graphs, with the results that ONNX Runtime gives for them."""

import random

# Each of these modules adds its steps to the list.
from . import (  # noqa: F401
    attention,
    elements,
    generators,
    indexing,
    loops,
    operators,
    products,
    quantization,
    reductions,
    selection,
    signals,
    structure,
    transformers,
    views,
    windows,
)
from .graph import Graph
from .quantization import quantized_layer
from .steps import STEPS

OPSETS = [7, 9, 10, 11, 12, 13, 14, 16, 17, 18, 19, 20, 21, 22, 23, 23, 23, 24, 24, 25, 26]
# A prime above the number of steps, so that its multiples visit them all.
STRIDE = 1009
MAX_TRIES, MAX_QUANTIZED_TRIES = 5000, 50


def draw_graph(seed):
    """The model, its arguments, and its results. Successive seeds end with different steps, so that
    a short run meets most of them."""
    rng = random.Random(seed)
    # The order in which tests import the steps' modules must not change what a seed means.
    known = sorted(STEPS, key=lambda step: getattr(step, "func", step).__module__)
    for tries in range(MAX_TRIES):
        g = Graph(rng.getrandbits(32), rng.choice(OPSETS))
        steps = rng.choices(known, k=rng.randint(2, 4))
        # Products of bytes have kernels of their own, so every fourth graph is a quantized model.
        # A last step that needs an old opset never fits one.
        if seed % 4 == 0 and tries < MAX_QUANTIZED_TRIES:
            steps = [quantized_layer] * len(steps)
        steps.append(known[seed * STRIDE % len(known)])
        # A step gets several tries, or those that are hard to fit would be rare.
        added = [any(g.attempt(step) for _ in range(8)) for step in steps]
        if added[-1] and sum(added) > 1:
            model, results = g.finish()
            return model, g.arguments, results
    raise AssertionError(f"no graph ends with {steps[-1]}")
