"""Shows how well einc scales to many cores: each case's speed-up over one thread, per thread.

With that many cores at hand, the efficiency is measured. It is also always predicted, by work and
span: einc plans for the cores, runs the parts of each launch one after another, and schedules their
times as its pool would. That cannot see the bandwidth of memory, distant nodes or contention.

Exits with 1 if the geometric mean is below --least, or any case is below half of that.
"""

import argparse
import functools
import json
import os
import re
import subprocess
import sys
import tempfile
import timeit
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import geometric_mean
from typing import NamedTuple

import numpy as np

HERE = Path(__file__).parent
sys.path += [str(HERE / "models"), str(HERE / "workloads")]

from runners import make_feed, read_inputs  # noqa: E402
from synthetic import SYNTHETIC_MODELS  # noqa: E402
from worker import Case, make_operands  # noqa: E402

Call = Callable[[], object]
TIERS = "prebuilt", "compiled", "model"
# A described machine is made of chiplets with this many cores, as AMD's Epyc is.
CORES_PER_LEVEL3 = 8
# A model takes this many sequences of so many tokens, or as many images.
BATCH, TOKENS = 8, 128
# A measurement repeats its call for about this long in each round.
MEASURED_SECONDS = 0.3


class Workload(NamedTuple):
    name: str
    tier: str
    # Gives the call, under the limit on threads that is set at that time.
    prepare: Callable[[], Call]
    policy: str


class Timing(NamedTuple):
    predicted: float
    measured: float
    launches: int
    packed_bytes: int


def prepare_einsum(case: Case) -> Call:
    import einc

    arrays = make_operands(case, np.random.default_rng(0))
    labels = case["equation"].split("->")[1]
    out = np.empty([case["sizes"][label] for label in labels], case["dtype"])
    return lambda: einc.einsum(case["equation"], *arrays, out=out)


def compile_einsum(case: Case) -> Call:
    """Gives code that is planned for the present limit, which `einsum` has only once it is hot."""
    import einc

    arrays = make_operands(case, np.random.default_rng(0))
    labels = case["equation"].split("->")[1]
    out = np.empty([case["sizes"][label] for label in labels], case["dtype"])
    *types, result = (
        f"tensor<{''.join(f'{n}x' for n in x.shape)}f{8 * x.itemsize}>" for x in [*arrays, out]
    )
    names = [f"%x{index}" for index in range(len(arrays))]
    function = einc.compile(f"""
        func.func @main({", ".join(map(": ".join, zip(names, types, strict=True)))}) -> {result} {{
          %y = ein.einsum "{case["equation"]}" {", ".join(names)} : ({", ".join(types)}) -> {result}
          return %y : {result}
        }}""")
    return lambda: function(*arrays, out=out)


def prepare_network() -> Call:
    import einc
    from networks import circuit

    equation, arrays = circuit(5, 5, 12)
    path, _ = einc.einsum_path(equation, *arrays, optimize=("greedy", 1 << 14))
    return lambda: einc.einsum(equation, *arrays, optimize=path)


def prepare_model(find: Callable[[], Path]) -> Call:
    import einc

    arrays = list(make_feed(read_inputs(find()), BATCH, TOKENS).values())
    function = einc.compile(find(), shapes=[array.shape for array in arrays])
    return lambda: function(*arrays)


def list_workloads(options: argparse.Namespace, scratch: Path) -> Iterator[Workload]:
    for case in json.loads(options.cases.read_text()):
        name = case["name"]
        yield Workload(name, "prebuilt", functools.partial(prepare_einsum, case), "never")
        yield Workload(name, "compiled", functools.partial(compile_einsum, case), "background")
    yield Workload("sliced_circuit", "prebuilt", prepare_network, "never")
    yield Workload("sliced_circuit", "compiled", prepare_network, "wait")
    models = {folder.name: (folder / "model.onnx").resolve for folder in options.models} or {
        name: functools.cache(functools.partial(write, scratch / f"{name}.onnx"))
        for name, write in SYNTHETIC_MODELS.items()
    }
    for name, find in models.items():
        yield Workload(name, "model", functools.partial(prepare_model, find), "background")


def time_call(call: Call, threads: int, measures: bool) -> Timing:
    import einc
    from einc._native import predict_scaling

    einc.set_num_threads(threads)
    _, span, launches, packed_bytes = predict_scaling(threads, call)
    # The first call finds the workers asleep, and on a shared host few calls have every core.
    calls = 2 + int(MEASURED_SECONDS / span)
    measured = min(timeit.repeat(call, number=1, repeat=calls)) if measures else 0
    return Timing(span, measured, launches, packed_bytes)


def run(workload: Workload, options: argparse.Namespace, measures: bool) -> list[Timing] | None:
    """The best times on one thread and on all, or None if the workload is too short."""
    import einc

    def start(threads: int) -> Call:
        einc.set_compile_policy(workload.policy)
        einc.set_num_threads(threads)
        call = workload.prepare()
        time_call(call, threads, measures=False)
        return call

    alone = start(1)
    if any(time_call(alone, 1, measures=False).predicted < options.shortest for _ in range(2)):
        return None
    calls = [(alone, 1), (start(options.threads), options.threads)]
    rounds = [[time_call(*call, measures) for call in calls] for _ in range(options.rounds)]
    return [Timing(*map(min, zip(*side, strict=True))) for side in zip(*rounds, strict=True)]


def count_cores() -> int:
    """Asks another process, because this one must describe its machine before it loads einc."""
    script = "import einc; print(einc.get_num_threads())"
    plain = {name: text for name, text in os.environ.items() if not name.endswith("_NUM_THREADS")}
    return int(subprocess.check_output([sys.executable, "-c", script], env=plain))


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", type=Path, nargs="?", default=HERE / "cases.json")
    parser.add_argument("--threads", type=int, required=True)
    parser.add_argument("--least", type=float, default=0, help="least geometric mean efficiency")
    parser.add_argument("--only", default="", help="a regular expression to find in 'NAME TIER'")
    parser.add_argument("--shortest", type=float, default=0.02, help="least seconds on one thread")
    parser.add_argument("--rounds", type=int, default=3, help="take the best of so many turns")
    parser.add_argument("--predict", action="store_true", help="measure nothing, even with cores")
    parser.add_argument(
        "--models",
        type=Path,
        nargs="+",
        default=[],
        help="folders from models/export.py, in place of the two models with random weights",
    )
    return parser.parse_args()


def main() -> int:
    options = parse_options()
    threads = options.threads
    measures = not options.predict and count_cores() >= threads
    if not measures:
        machine = f"cores={threads}:cores-per-level3={min(threads, CORES_PER_LEVEL3)}"
        print(f"Predicted for {os.environ.setdefault('EINC_MACHINE', machine)}, not measured.")
    titles = ["1 thread, ms", "launches", "packed, MB", f"on {threads}, MB", "predicted"]
    print(" " * 38 + "".join(f"{title:>13}" for title in titles + ["measured"] * measures))

    predicted: dict[str, float] = {}
    measured: dict[str, float] = {}
    with tempfile.TemporaryDirectory() as scratch:
        for workload in list_workloads(options, Path(scratch)):
            name = f"{workload.name} {workload.tier}"
            if not re.search(options.only, name) or not (best := run(workload, options, measures)):
                continue
            one, many = best
            predicted[name] = one.predicted / many.predicted / threads
            cells = [f"{one.predicted * 1e3:.1f}", str(many.launches)]
            cells += [f"{side.packed_bytes / 1e6:.1f}" for side in best]
            cells.append(f"{predicted[name]:.2f}")
            if measures:
                measured[name] = one.measured / many.measured / threads
                cells.append(f"{measured[name]:.2f}")
            print(f"{name:38}" + "".join(f"{cell:>13}" for cell in cells), flush=True)
    if not predicted:
        sys.exit(f"no chosen case takes {options.shortest} s on one thread")

    for kind, efficiencies in ("predicted", predicted), ("measured", measured):
        for tier in *TIERS, "":
            if own := {name: e for name, e in efficiencies.items() if name.endswith(tier)}:
                worst = min(own, key=own.__getitem__)
                print(
                    f"{kind:10}{tier or 'all':9}{len(own):3} cases, geomean "
                    f"{geometric_mean(own.values()):.2f}, worst {own[worst]:.2f} ({worst})"
                )
    judged = (measured or predicted).values()
    return int(geometric_mean(judged) < options.least or min(judged) < options.least / 2)


if __name__ == "__main__":
    sys.exit(main())
