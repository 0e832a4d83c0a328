"""Sets the cost model's predictions against measured times, over a kernel's candidate plans."""

import argparse
import json
import re
import subprocess
import tempfile
from pathlib import Path
from statistics import geometric_mean
from typing import Any, NamedTuple

ROOT = Path(__file__).parents[1]
ELEMENTS = {"float32": "f32", "float64": "f64"}
ELEMENTS |= {"complex64": "complex<f32>", "complex128": "complex<f64>"}


class Candidate(NamedTuple):
    cycles: float
    seconds: float
    description: str


def write_program(equation: str, sizes: dict[str, int], element: str) -> tuple[str, list[str]]:
    """An einsum as a program, and the shapes of its arguments."""
    *shapes, result = [[str(sizes[x]) for x in term] for term in re.split(",|->", equation)]
    *types, result_type = [f"tensor<{'x'.join([*shape, element])}>" for shape in [*shapes, result]]
    names = [f"%x{index}" for index in range(len(types))]
    arguments = ", ".join(map(": ".join, zip(names, types, strict=True)))
    program = f"""
        func.func @main({arguments}) -> {result_type} {{
          %y = ein.einsum "{equation}" {", ".join(names)} : ({", ".join(types)}) -> {result_type}
          return %y : {result_type}
        }}"""
    return program, ["x".join(shape) for shape in shapes]


def tune(case: dict[str, Any], options: argparse.Namespace) -> list[list[Candidate]]:
    """The candidates of each of a case's kernels, as `einc compile --tune` reports them."""
    program, shapes = write_program(case["equation"], case["sizes"], ELEMENTS[case["dtype"]])
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "case.mlir").write_text(program)
        flags = ["--tune", f"--threads={options.threads}", f"--candidates={options.candidates}"]
        command = [options.bin / "einc", "compile", "case.mlir", *shapes, "-o", "case.o", *flags]
        subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
        tables = Path(folder, "case.tuned.mlir").read_text().split("// Milliseconds")[1:]
    return [
        [
            Candidate(float(cycles), float(milliseconds) / 1e3, summary)
            for milliseconds, cycles, summary in re.findall(r"// [* ] +(\S+) +(\S+) +(.*)", table)
        ]
        for table in tables
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="only these cases (default: all)")
    parser.add_argument("--cases", type=Path, default=ROOT / "benchmarks/cases.json")
    parser.add_argument("--candidates", type=int, default=24, help="the most plans of each kernel")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--bin", type=Path, default=ROOT / "build/bin")
    options = parser.parse_args()

    regrets = []
    for case in json.loads(options.cases.read_text()):
        if options.names and case["name"] not in options.names:
            continue
        kernels = tune(case, options)
        seconds = sum(candidates[0].seconds for candidates in kernels)
        regrets.append(seconds / sum(min(x.seconds for x in candidates) for candidates in kernels))
        print(f"{case['name']}: the chosen plans take {regrets[-1]:.2f} of the fastest ones' time")
        for candidates in kernels:
            chosen = candidates[0]
            print(f"  predicted  measured  (over {chosen.cycles:.0f} cycles, {chosen.seconds} s)")
            for cycles, seconds, summary in candidates:
                print(f"  {cycles / chosen.cycles:9.2f} {seconds / chosen.seconds:9.2f}  {summary}")
    print(f"chosen over fastest: geometric mean {geometric_mean(regrets):.3f}")


if __name__ == "__main__":
    main()
