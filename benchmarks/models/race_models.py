"""Times the models of export.py beside ONNX Runtime and OpenVINO, and prints a table.

Each engine has a process of its own, and they are timed in turns. Speed is the faster peer's time
over einc's. Memory is einc's peak on a cold cache over ONNX Runtime's.
"""

import argparse
import contextlib
import multiprocessing
import os
import statistics
import tempfile
import time
from pathlib import Path

import numpy as np
import runners

ENGINES = ["einc", "onnxruntime", "openvino"]
ROUNDS = 5
# The peers' idle threads stop spinning within this many seconds.
PAUSE_SECONDS = 0.1
# These are relative errors. Quantized layers amplify rounding, so the peers differ by about 0.2.
TOLERANCE, QUANTIZED_TOLERANCE = 1e-3, 0.3


def compare(path: Path) -> list[float]:
    """Prints a row of the table, and returns its speeds."""
    name, context = path.parent.name, multiprocessing.get_context("spawn")
    with context.Pool(1) as process:
        inputs = process.apply(runners.read_inputs, [path])
    with contextlib.ExitStack() as stack:
        os.environ["XDG_CACHE_HOME"] = stack.enter_context(tempfile.TemporaryDirectory())
        with context.Pool(1) as process:
            cold, _ = process.apply(runners.start, ["einc", path, inputs])
            peak = process.apply(runners.find_peak_mib)
        processes = {engine: stack.enter_context(context.Pool(1)) for engine in ENGINES}
        loads, results = zip(
            *(
                own.apply(runners.start, [engine, path, inputs])
                for engine, own in processes.items()
            ),
            strict=True,
        )
        memory = peak / processes["onnxruntime"].apply(runners.find_peak_mib)
        speeds = {}
        for scenario, expected in results[1].items():
            error = np.linalg.norm(results[0][scenario] - expected) / np.linalg.norm(expected)
            if not error <= (QUANTIZED_TOLERANCE if "quantized" in name else TOLERANCE):
                raise SystemExit(f"{name}: einc's result is off by {error:.1e}")
            times = []
            for process in list(processes.values()) * ROUNDS:
                time.sleep(PAUSE_SECONDS)
                times.append(process.apply(runners.measure, [scenario]))
            own, *peers = np.median(np.reshape(times, (ROUNDS, -1)), axis=0)
            speeds[scenario] = min(peers) / own
    shown = ", ".join(f"{speed:.2f} for {scenario}" for scenario, speed in speeds.items())
    print(
        f"| {name} | {shown} | {memory:.2f} | {cold:.1f} | {loads[0]:.2f} | {min(loads[1:]):.2f} |",
        flush=True,
    )
    return list(speeds.values())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path, help="each holds a model.onnx")
    folders = parser.parse_args().folders
    print("| Model | Speed | Memory | Cold, s | Warm, s | Peer, s |\n" + "|---" * 6 + "|")
    speeds = [speed for folder in folders for speed in compare(folder / "model.onnx")]
    print(f"\nGeometric mean {statistics.geometric_mean(speeds):.2f}, worst {min(speeds):.2f}")


if __name__ == "__main__":
    main()
