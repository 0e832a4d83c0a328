"""Times one engine in a process of its own, which is stopped while another is timed."""

import multiprocessing
import os
import signal
import statistics
import time
from multiprocessing.connection import Connection
from typing import Any

import numpy as np
from engines import ENGINES, Arrays, Call

Case = dict[str, Any]
SECONDS_PER_CASE = 0.25
PATIENCE_SECONDS = 90
SAMPLES = 4096


def make_operands(case: Case, rng: np.random.Generator) -> Arrays:
    return [
        rng.random([case["sizes"][label] for label in term], dtype=case["dtype"]) - 0.5
        for term in case["equation"].split("->")[0].split(",")
    ]


def _prepare(engine: str, case: Case, threads: int) -> tuple[Call, dict[str, Any]]:
    rng = np.random.default_rng(0)
    arrays = make_operands(case, rng)
    start = time.perf_counter()
    call = ENGINES[engine](case["equation"], arrays, threads)
    call()
    first = time.perf_counter() - start

    result = np.asarray(call())
    sample = result.ravel()[rng.integers(result.size, size=SAMPLES)]
    return call, {"first": first, "shape": result.shape, "sample": sample}


def _time(call: Call) -> float:
    times: list[float] = []
    deadline = time.perf_counter() + SECONDS_PER_CASE
    while len(times) < 3 or time.perf_counter() < deadline:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def _serve(engine: str, threads: int, pipe: Connection) -> None:
    prepared = None
    while True:
        case = pipe.recv()
        try:
            if case != prepared:
                call, answer = _prepare(engine, case, threads)
                prepared = case
            pipe.send(answer | {"time": _time(call)})
        except Exception as error:
            pipe.send({"error": f"{type(error).__name__}: {error}"[:200]})


class Worker:
    def __init__(self, engine: str, threads: int) -> None:
        self.engine, self._threads = engine, threads
        self._start()

    def _start(self) -> None:
        context = multiprocessing.get_context("spawn")
        self._pipe, theirs = context.Pipe()
        self._process = context.Process(target=_serve, args=(self.engine, self._threads, theirs))
        self._process.start()
        theirs.close()

    def _signal(self, number: int) -> None:
        assert self._process.pid is not None
        os.kill(self._process.pid, number)

    def ask(self, case: Case) -> dict[str, Any]:
        try:
            self._signal(signal.SIGCONT)
            self._pipe.send(case)
            if not self._pipe.poll(PATIENCE_SECONDS):
                raise TimeoutError
            answer: dict[str, Any] = self._pipe.recv()
        except (EOFError, OSError):
            self.close()
            self._start()
            return {"error": "crashed or timed out"}
        self._signal(signal.SIGSTOP)
        return answer

    def close(self) -> None:
        self._process.kill()
