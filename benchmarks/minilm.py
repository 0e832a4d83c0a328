"""Times all-MiniLM-L6-v2 beside ONNX Runtime, from one compilation with dynamic extents."""

import os
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial

import einc
import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download

ROUNDS = 7
TOLERANCE = 1e-4


def measure(call: Callable[[], object]) -> float:
    # The other engine's threads stop spinning meanwhile.
    time.sleep(0.3)
    times = []
    for _ in range(9):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def main() -> int:
    path = hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx")
    with tempfile.TemporaryDirectory() as os.environ["XDG_CACHE_HOME"]:
        start = time.perf_counter()
        model = einc.compile(path, specialize=False)
        print(f"compiled in {time.perf_counter() - start:.1f} s")
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = einc.get_num_threads()
    session = onnxruntime.InferenceSession(path, options)

    passes = True
    for shape in [(1, 16), (1, 128), (8, 128)]:
        ids = np.random.default_rng(0).integers(1000, 30000, shape)
        feed = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
        ours, theirs = partial(model, *feed.values()), partial(session.run, None, feed)
        error = abs(ours() - theirs()[0]).max()
        mine, peer = np.median([(measure(ours), measure(theirs)) for _ in range(ROUNDS)], axis=0)
        print(
            f"{shape[0]}x{shape[1]}: einc {mine * 1e3:.2f} ms, onnxruntime {peer * 1e3:.2f} ms, "
            f"ratio {peer / mine:.2f}, largest difference {error:.1e}"
        )
        passes &= error <= TOLERANCE and mine <= peer
    return int(not passes)


if __name__ == "__main__":
    sys.exit(main())
