"""Runs the benchmarks, and writes their tables and the chart into docs/performance.md.

Each part of that page lies between two comments, of which the first names it. A part is written as
soon as it is measured, under a line with the commit and the CPU.
"""

import argparse
import functools
import importlib.metadata
import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import tables
from environment import make_environment

HERE = Path(__file__).resolve().parent
PAGE = HERE.parent / "docs/performance.md"
PEERS_WITHOUT_BLAS = "jax", "onnxruntime", "openvino", "cotengra"
# The machines for which scaling is predicted have so many cores.
PREDICTED_THREADS = 16, 64


def run(script: str, *arguments: object, stderr: int | None = None) -> str:
    command = [sys.executable, str(HERE / script), *map(str, arguments)]
    print(*command[1:], flush=True)
    return subprocess.check_output(command, stderr=stderr, text=True).strip()


def quote(text: str) -> str:
    return f"```text\n{text}\n```"


def run_on_tools(script: str) -> str:
    """Runs a script on the commands that were installed with the package.

    Such a script fails in silence if it misses its bound, and its figures are published even so.
    """
    try:
        return quote(run(script, "--bin", Path(sys.executable).parent, stderr=subprocess.PIPE))
    except subprocess.CalledProcessError as failure:
        if failure.stderr or failure.returncode != 1:
            sys.exit(f"{script} failed with status {failure.returncode}:\n{failure.stderr}")
        print(f"{script} has missed its bound", flush=True)
        return quote(failure.output.strip())


def ask(code: str, environment: dict[str, str]) -> str:
    return subprocess.check_output([sys.executable, "-c", code], env=environment, text=True)


def describe_openblas(package: str, module: str) -> str:
    code = f"import json, threadpoolctl as t, {module}; print(json.dumps(t.threadpool_info()))"
    pools = json.loads(ask(code, make_environment(uses_pyscf=package == "pyscf")))
    return ", ".join(
        f"OpenBLAS for {pool['architecture']}"
        for pool in pools
        if pool["internal_api"] == "openblas" and f"site-packages/{package}" in pool["filepath"]
    )


def describe_mkl() -> str:
    """MKL names its kernels in the first line that it logs."""
    log = ask("import torch; torch.eye(64) @ torch.eye(64)", os.environ | {"MKL_VERBOSE": "1"})
    return f"MKL for {re.findall(' architecture (.*?), Lnx', log)[0]}"


def describe_peers() -> str:
    """Their versions, and the kernels that each BLAS has chosen for this CPU."""
    choices = {
        "numpy": describe_openblas("numpy", "numpy"),
        "scipy": describe_openblas("scipy", "scipy.linalg"),
        "pyscf": describe_openblas("pyscf", "pyscf.lib"),
        "torch": describe_mkl(),
        "pytblis": f"BLIS for {make_environment().get('BLIS_ARCH_TYPE', 'the CPU that it finds')}",
    } | dict.fromkeys(PEERS_WITHOUT_BLAS, "")
    rows = ([name, importlib.metadata.version(name), blas] for name, blas in choices.items())
    return tables.write_table(["Peer", "Version", "BLAS"], rows)


def race() -> str:
    with tempfile.NamedTemporaryFile("r") as file:
        chart = PAGE.with_name("race.svg")
        run("race.py", "--dynamic", "--rounds", 3, "--json", file.name, "--chart", chart)
        rows = json.load(file)
    cases = f"<details><summary>Every case</summary>\n\n{tables.list_cases(rows)}\n\n</details>"
    return f"{tables.summarize(rows)}\n\n{cases}"


def race_models(folder: Path) -> str:
    run("models/export.py", folder)
    return run("models/race_models.py", *sorted(x.parent for x in folder.glob("*/model.onnx")))


def predict_scaling() -> str:
    lines = [
        f"{threads:3} threads  {line}"
        for threads in (len(os.sched_getaffinity(0)), *PREDICTED_THREADS)
        for line in run("scaling.py", "--threads", threads).splitlines()
        if "geomean" in line
    ]
    return quote("\n".join(lines))


def list_parts(models: Path) -> dict[str, Callable[[], str]]:
    groups = "programs", "networks", "semirings", "training", "functions", "modules"
    return {
        "peers": describe_peers,
        **{group: functools.partial(run, "workloads/run.py", group) for group in groups},
        "slicing": lambda: run("workloads/slicing.py"),
        "race": race,
        "models": lambda: race_models(models),
        "scaling": predict_scaling,
        **{
            name: functools.partial(run_on_tools, f"{name}.py")
            for name in ("plans", "compile_time", "peak_memory")
        },
    }


def describe_conditions() -> str:
    commit = subprocess.check_output(["git", "rev-parse", "--short", "HEAD"], cwd=HERE, text=True)
    cpu = dict(re.findall(r"(?m)^(.+?)\s*: (.*)$", Path("/proc/cpuinfo").read_text()))
    return (
        f"Commit {commit.strip()}, on {len(os.sched_getaffinity(0))} cores of {cpu['model name']} "
        f"(family {cpu['cpu family']}, model {cpu['model']})."
    )


def write_part(name: str, text: str) -> None:
    opening, closing = f"<!-- measured: {name} -->\n", "<!-- end -->\n"
    before, rest = PAGE.read_text().split(opening)
    PAGE.write_text(f"{before}{opening}{text}\n{closing}{rest.split(closing, 1)[1]}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=list_parts(Path()), help="parts of the page")
    parser.add_argument("--models", type=Path, default=HERE.parent / "build/models")
    options = parser.parse_args()
    parts, conditions = list_parts(options.models), describe_conditions()
    for name in options.only or parts:
        write_part(name, f"{parts[name]()}\n\n<sub>{conditions}</sub>")


if __name__ == "__main__":
    main()
