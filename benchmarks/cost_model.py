"""Sets the cost model's predictions against measured times, over a kernel's candidate plans."""

import argparse
import json
import re
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np

ROOT = Path(__file__).parents[1]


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


def measure(program: str, shapes: list[str], options: argparse.Namespace) -> list[Candidate]:
    """Pins each candidate plan in turn, and times the program."""
    threads = f"threads={options.threads}"
    candidates: list[Candidate] = []
    for rank in range(options.candidates):
        passes = ["--ein-to-buffers", f"--ein-form-kernels={threads}"]
        passes.append(f"--ein-plan-kernels={threads} candidate={rank} remarks")
        planned = subprocess.run(
            [options.bin / "my-opt", *passes],
            input=program,
            capture_output=True,
            text=True,
            check=True,
        )
        predictions = re.findall(r"candidate (\d+) .* take (\d+) cycles", planned.stderr)
        if all(int(taken) < rank for taken, _ in predictions):
            break
        kernels = re.findall(
            r"^  einrt\.kernel .*?^  }(?: plan [^\n]*})?>$", planned.stdout, re.M | re.S
        )
        with tempfile.NamedTemporaryFile("w", suffix=".mlir") as file:
            print(program, *kernels, sep="\n", file=file, flush=True)
            flags = [file.name, *shapes, f"--{threads}"]
            einc = options.bin / "einc"
            timing = subprocess.check_output([einc, "bench", *flags, "--seconds=0.2"], text=True)
            explanation = subprocess.check_output([einc, "explain", *flags], text=True)
        candidates.append(
            Candidate(
                sum(float(cycles) for _, cycles in predictions),
                float(re.findall(r"best ([\d.]+) ms", timing)[0]) / 1e3,
                re.findall(r"kernels\n.*?: (.*)", explanation)[0],
            )
        )
    return candidates


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="cases of cases.json (default: all)")
    parser.add_argument("--candidates", type=int, default=8, help="the most plans of each kernel")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--bin", type=Path, default=ROOT / "build/bin")
    options = parser.parse_args()

    regrets = []
    for case in json.loads((ROOT / "benchmarks/cases.json").read_text()):
        if options.names and case["name"] not in options.names:
            continue
        program, shapes = write_program(case["equation"], case["sizes"], "f" + case["dtype"][-2:])
        candidates = measure(program, shapes, options)
        chosen = candidates[0]
        regrets.append(chosen.seconds / min(candidate.seconds for candidate in candidates))
        print(f"{case['name']}: {chosen.cycles / chosen.seconds / 1e9:.2f} predicted cycles a ns")
        print("  predicted  measured  (each over the chosen plan's)")
        for cycles, seconds, description in candidates:
            print(f"  {cycles / chosen.cycles:9.2f} {seconds / chosen.seconds:9.2f}  {description}")
    mean = np.exp(np.mean(np.log(regrets)))
    print(f"chosen over fastest: geometric mean {mean:.3f}, worst {max(regrets):.2f}")


if __name__ == "__main__":
    main()
