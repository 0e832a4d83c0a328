"""One model in one engine. These functions run in that engine's own process."""

import os
import re
import resource
import statistics
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Feed = dict[str, NDArray[Any]]
Model = Callable[[Feed], Any]
Inputs = dict[str, list[int]]
PROMPT_TOKENS, NEW_TOKENS = 128, 32
# Each timing repeats its call for at least this many seconds.
TIMING_SECONDS = 0.3

_scenarios: dict[str, Callable[[], Any]] = {}


def read_inputs(path: Path) -> Inputs:
    import onnx

    inputs = onnx.load(path, load_external_data=False).graph.input
    return {x.name: [axis.dim_value for axis in x.type.tensor_type.shape.dim] for x in inputs}


def _load(engine: Any, path: Path) -> Model:
    threads = len(os.sched_getaffinity(0))
    if engine.__name__ == "einc":
        function = engine.compile(path)

        def call(feed: Feed) -> Any:
            results = function(*map(feed.get, function.argument_names))
            return results if isinstance(results, tuple) else (results,)

        return call
    if engine.__name__ == "onnxruntime":
        options = engine.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = threads, 3
        session = engine.InferenceSession(path, options)
        return lambda feed: session.run(None, feed)
    settings = {"INFERENCE_NUM_THREADS": threads, "INFERENCE_PRECISION_HINT": "f32"}
    request = engine.Core().compile_model(path, "CPU", settings).create_infer_request()
    return lambda feed: request.infer(feed, share_inputs=True).to_tuple()


def make_feed(inputs: Inputs, batch: int, tokens: int) -> Feed:
    rng = np.random.default_rng(0)
    ids = rng.integers(1000, 30000, (batch, tokens))
    known: Feed = {
        "input_ids": ids,
        "attention_mask": np.ones_like(ids),
        "token_type_ids": np.zeros_like(ids),
        "position_ids": np.tile(np.arange(tokens), (batch, 1)),
        "pixel_values": rng.standard_normal((batch, 3, 224, 224), np.float32),
        "input_features": rng.standard_normal((batch, 80, 3000), np.float32),
    }
    # Any other input is a key-value cache, which starts empty.
    return {
        name: known[name] if name in known else np.zeros((batch, shape[1], 0, shape[3]), "f4")
        for name, shape in inputs.items()
    }


def _decode(model: Model, caches: list[str], results: Any) -> Any:
    for position in range(PROMPT_TOKENS, PROMPT_TOKENS + NEW_TOKENS):
        feed = {
            "input_ids": np.array([[1000 + position]]),
            "attention_mask": np.ones((1, position + 1), np.int64),
            "position_ids": np.array([[position]]),
        }
        results = model(feed | dict(zip(caches, results[1:], strict=True)))
    return results


def start(engine: str, path: Path, inputs: Inputs) -> tuple[float, Feed]:
    """The seconds until the first result, and the end of each scenario's result."""
    module, prompt = __import__(engine), make_feed(inputs, 1, PROMPT_TOKENS)
    begin = time.perf_counter()
    model = _load(module, path)
    first = model(prompt)
    seconds = time.perf_counter() - begin
    _scenarios["one input"] = lambda: model(prompt)
    if caches := [name for name in inputs if name.startswith("past")]:
        _scenarios["decoding"] = lambda: _decode(model, caches, first)
    elif "input_ids" in inputs:
        short, many = make_feed(inputs, 1, 16), make_feed(inputs, 8, PROMPT_TOKENS)
        _scenarios.update({"1×16": lambda: model(short), "8×128": lambda: model(many)})
    return seconds, {name: np.ravel(run()[0])[-4096:].copy() for name, run in _scenarios.items()}


def measure(scenario: str) -> float:
    times: list[float] = []
    while sum(times) < TIMING_SECONDS:
        begin = time.perf_counter()
        _scenarios[scenario]()
        times.append(time.perf_counter() - begin)
    return statistics.median(times)


def find_peak_mib() -> float:
    """The larger of this process's peak and its compiler's, which may still be running."""
    peaks = [resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss]
    children = " ".join(path.read_text() for path in Path("/proc/self/task").glob("*/children"))
    for process in "self", *children.split():
        peaks += map(
            int, re.findall(r"VmHWM:\s+(\d+)", Path(f"/proc/{process}/status").read_text())
        )
    return max(peaks) / 1024
