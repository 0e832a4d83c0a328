"""Times einc beside its peers on the same einsums, in one run, and checks every result.

A case's ratio is the fastest peer's time over einc's: above 1, einc is ahead. Exits with 1 if einc
fails or is wrong anywhere, or misses --geomean or --worst.
"""

import argparse
import json
import os
import sys
import tempfile
from pathlib import Path
from statistics import geometric_mean, median
from typing import Any
from unittest import mock

from engines import OURS, PEERS, SPECIALISTS
from environment import make_environment
from tables import Row, summarize
from worker import Case, Worker

TOLERANCE = {"float32": 2e-4, "float64": 1e-11}


def agrees(answer: dict[str, Any], reference: dict[str, Any], dtype: str) -> bool:
    error = abs(answer["sample"] - reference["sample"]).max()
    scale = abs(reference["sample"]).max()
    return answer["shape"] == reference["shape"] and bool(error <= TOLERANCE[dtype] * scale)


def run_case(case: Case, workers: list[Worker], rounds: int) -> Row:
    answers = {worker.engine: worker.ask(case) for worker in workers}
    samples = {engine: [answer["time"]] for engine, answer in answers.items() if "time" in answer}
    for _ in range(rounds - 1):
        for worker in workers:
            if worker.engine in samples and "time" in (answer := worker.ask(case)):
                samples[worker.engine].append(answer["time"])
    for answer in answers.values():
        if "error" not in answer and not agrees(answer, answers["numpy-blas"], case["dtype"]):
            answer["error"] = "wrong result"
    times = {
        engine: median(samples[engine]) for engine in samples if "error" not in answers[engine]
    }
    best = min(PEERS.keys() & times, key=times.__getitem__)
    return case | {
        "times": times,
        "first_call": {engine: answers[engine]["first"] for engine in times},
        "errors": {
            engine: answer["error"] for engine, answer in answers.items() if "error" in answer
        },
        "best_peer": best,
        "ratio": times[best] / times["einc"] if "einc" in times else None,
    }


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", type=Path, nargs="?", default=Path(__file__).parent / "cases.json")
    parser.add_argument("--family", nargs="*", help="only these families of cases")
    parser.add_argument("--peers", nargs="*", choices=PEERS | SPECIALISTS, default=list(PEERS))
    parser.add_argument("--dynamic", action="store_true", help="also time dynamic extents")
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--rounds", type=int, default=1, help="take the median of so many turns")
    parser.add_argument("--geomean", type=float, default=0, help="least geometric mean ratio")
    parser.add_argument("--worst", type=float, default=0, help="least ratio of any case")
    parser.add_argument("--json", type=Path, help="write every measurement here")
    parser.add_argument("--chart", type=Path, help="draw the ratios here, as .svg or .png")
    return parser.parse_args()


def race(cases: list[Case], engines: list[str], threads: int, rounds: int) -> list[Row]:
    workers = [Worker(engine, threads) for engine in engines]
    print(f"{'ms':36}" + "".join(f"{engine:>13}" for engine in engines) + f"{'ratio':>8}")
    rows = []
    try:
        for number, case in enumerate(cases, 1):
            rows.append(row := run_case(case, workers, rounds))
            cells = [f"{row['times'][e] * 1e3:.4g}" if e in row["times"] else "-" for e in engines]
            verdict = f"{row['ratio']:8.2f}" if row["ratio"] else f"  {row['errors']['einc']}"
            title = f"{number:3}/{len(cases)} {case['name']}"
            print(f"{title:36}" + "".join(f"{cell:>13}" for cell in cells) + verdict, flush=True)
    finally:
        for worker in workers:
            worker.close()
    return rows


@mock.patch.dict(os.environ, make_environment(), clear=True)
def main() -> int:
    options = parse_options()
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: options.threads])
    # Freed memory stays with the process, so that no engine is charged for page faults.
    os.environ.update(MALLOC_MMAP_MAX_="0", MALLOC_TRIM_THRESHOLD_=str(1 << 31))
    os.environ.update(OMP_NUM_THREADS=str(options.threads), JAX_PLATFORMS="cpu")
    os.environ.setdefault("EINC_COMPILE", "wait")

    cases = json.loads(options.cases.read_text())
    cases = [case for case in cases if not options.family or case["family"] in options.family]
    ours = list(OURS) if options.dynamic else ["einc"]
    engines = list(dict.fromkeys([*ours, "numpy-blas", *options.peers]))
    with tempfile.TemporaryDirectory() as os.environ["XDG_CACHE_HOME"]:
        rows = race(cases, engines, options.threads, options.rounds)
    if options.json:
        options.json.write_text(json.dumps(rows, indent=1))
    if failed := [row["name"] for row in rows if OURS.keys() & row["errors"].keys()]:
        print(f"einc gave no right result on {', '.join(failed)}")
        return 1
    print(f"\n{summarize(rows)}")
    if options.chart:
        from chart import draw

        draw(rows, options.chart)
    ratios = [row["ratio"] for row in rows]
    return int(geometric_mean(ratios) < options.geomean or min(ratios) < options.worst)


if __name__ == "__main__":
    sys.exit(main())
