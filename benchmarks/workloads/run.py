"""Times whole programs with einc, and with what their authors would use instead.

Each run has a process of its own, whose imports and set-up are not timed. A ratio is the fastest
peer's time over einc's. "Cold" is a first run on an empty disk cache, "warm" a first run on the
cache that this left, and "again" the best later run in that process.
"""

import argparse
import multiprocessing
import os
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from statistics import geometric_mean
from typing import Any, NamedTuple
from unittest import mock

import numpy as np
from functions import FUNCTIONS
from modules import MODULES
from networks import NETWORKS
from programs import PROGRAMS
from semirings import SEMIRINGS
from training import TRAINING

sys.path.append(str(Path(__file__).parents[1]))

from environment import make_environment  # noqa: E402

GROUPS = {
    "programs": PROGRAMS,
    "networks": NETWORKS,
    "semirings": SEMIRINGS,
    "training": TRAINING,
    "functions": FUNCTIONS,
    "modules": MODULES,
}
WORKLOADS = {name: workload for group in GROUPS.values() for name, workload in group.items()}
# Later runs go on for this many seconds, so that the best of them is undisturbed.
REPEAT_SECONDS = 1.0


class Timing(NamedTuple):
    first: float
    again: float
    value: Any
    mib: int


def measure(name: str, engine: str, repeat_seconds: float) -> Timing:
    run = WORKLOADS[name].prepare(engine)
    before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    seconds: list[float] = []
    while not seconds or sum(seconds[1:]) < repeat_seconds:
        start = time.perf_counter()
        value = run()
        seconds.append(time.perf_counter() - start)
    growth = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before
    return Timing(seconds[0], min(seconds[1:] or seconds), np.ravel(value), growth >> 10)


def launch(name: str, engine: str, repeat_seconds: float = REPEAT_SECONDS) -> Timing:
    environment = make_environment(uses_pyscf="pytblis" in WORKLOADS[name].peers)
    # NumPy, SciPy and PySCF each have a pool, whose idle threads would spin against each other.
    environment["OPENBLAS_THREAD_TIMEOUT"] = "16"
    with (
        mock.patch.dict(os.environ, environment, clear=True),
        ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process,
    ):
        return process.submit(measure, name, engine, repeat_seconds).result()


def compare(name: str) -> list[float]:
    """Prints a row of the table, and returns its three ratios."""
    workload = WORKLOADS[name]
    with tempfile.TemporaryDirectory() as os.environ["XDG_CACHE_HOME"]:
        peers = {peer: launch(name, peer) for peer in workload.peers}
        cold, warm = launch(name, "einc", 0), launch(name, "einc")
    expected = peers[workload.peers[0]].value
    for own in cold, warm:
        if not abs(own.value - expected).max() <= workload.tolerance * abs(expected).max():
            raise SystemExit(f"{name}: einc's result is wrong")
        if own.mib > workload.max_mib:
            raise SystemExit(f"{name}: memory grew by {own.mib} MiB, over {workload.max_mib}")
    best = min(peers, key=lambda peer: peers[peer].first)
    first, again = peers[best].first, min(peer.again for peer in peers.values())
    ratios = [first / cold.first, first / warm.first, again / warm.again]
    cells = [name, best, f"{cold.first:.3f}", *(f"{x:.2f}" for x in ratios), str(cold.mib)]
    print("|", " | ".join(cells), "|", flush=True)
    return ratios


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="+", choices=[*GROUPS, *WORKLOADS])
    names = [name for given in parser.parse_args().names for name in GROUPS.get(given, [given])]
    print("| Program | Fastest peer | Einc, s | Cold | Warm | Again | Growth, MiB |")
    print("|---" * 7 + "|")
    columns = zip(*map(compare, names), strict=True)
    means = " | ".join(f"{geometric_mean(column):.2f}" for column in columns)
    print(f"| **Geometric mean** | | | {means} | |")


if __name__ == "__main__":
    main()
