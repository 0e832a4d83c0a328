"""Compares planned flops with opt_einsum's, and shows the workspace of large contractions."""

import argparse
import json
import re
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import opt_einsum
from opt_einsum.testing import rand_equation

Shapes = list[tuple[int, ...]]
UNITS = {
    "": 1,
    "k": 1e3,
    "M": 1e6,
    "G": 1e9,
    "T": 1e12,
    "P": 1e15,
    "Ki": 2**10,
    "Mi": 2**20,
    "Gi": 2**30,
}
MAX_WORKSPACE = 16 << 20


def read_figure(einc: Path, equation: str, shapes: Shapes, pattern: str, *flags: str) -> float:
    sizes = ["x".join(map(str, shape)) for shape in shapes]
    text = subprocess.check_output([einc, "explain", *flags, "--", equation, *sizes], text=True)
    number, unit = re.findall(pattern, text)[0]
    return float(number) * UNITS[unit]


def count_flops(equation: str, shapes: Shapes, path: object) -> float:
    return float(
        opt_einsum.contract_path(equation, *shapes, shapes=True, optimize=path)[1].opt_cost
    )


def compare_path(equation: str, shapes: Shapes, peer: str) -> tuple[float, float]:
    """Our flops over the peer's, both as opt_einsum counts them, and our seconds to plan."""
    import einc

    arrays = [np.broadcast_to(0.0, shape) for shape in shapes]
    start = time.perf_counter()
    path = einc.einsum_path(equation, *arrays)[0][1:]
    seconds = time.perf_counter() - start
    return count_flops(equation, shapes, path) / count_flops(equation, shapes, peer), seconds


def show_paths() -> None:
    sizes = {"a": 300, "b": 300, "c": 50, "d": 50, "x": 2000, "y": 2000}
    equation = "ax,cx,xy,by,dy,da,cb->"
    shapes: Shapes = [(sizes[term[0]], sizes[term[1]]) for term in equation[:-2].split(",")]
    print(f"{equation}: {compare_path(equation, shapes, 'dp')[0]:.3f} of dp's flops")
    for count in (4, 6, 8, 10, 12, 50, 100, 200, 500):
        peer, seeds, widest = ("dp", 40, 40) if count <= 12 else ("greedy", 5, 4)
        networks = [rand_equation(count, 3, 2, d_max=widest, seed=seed) for seed in range(seeds)]
        results = [compare_path(equation, shapes, peer) for equation, shapes in networks]
        ratios, seconds = zip(*results, strict=True)
        print(
            f"{count:3} operands, {seeds} networks: flops over {peer}'s: median "
            f"{np.median(ratios):.3g}, worst {max(ratios):.3g}; planned in {max(seconds):.2f} s"
        )


def show_workspace(einc: Path) -> bool:
    worst = (0.0, "")
    for case in json.loads((Path(__file__).parent / "cases.json").read_text()):
        terms = case["equation"].split("->")[0].split(",")
        for scale in (1, 10) if len(terms) == 2 else ():
            shapes = [tuple(scale * case["sizes"][label] for label in term) for term in terms]
            flags = "--threads=2", "--type=f" + case["dtype"][-2:]
            size = read_figure(einc, case["equation"], shapes, r"workspace ([\d.]+) (\w*)B", *flags)
            worst = max(worst, (size / 2, f"{case['name']}, extents times {scale}"))
    print(f"largest workspace of two operands: {worst[0] / 2**20:.2f} MiB a thread ({worst[1]})")
    return worst[0] <= MAX_WORKSPACE


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", type=Path, default=Path(__file__).parents[1] / "build/bin")
    tool = parser.parse_args().bin / "einc"
    show_paths()
    sys.exit(not show_workspace(tool))
