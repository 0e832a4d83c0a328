"""Fits this CPU's rates of streaming, and prints them for a file in lib/Machine/Families."""

import argparse
import timeit
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import einc
import numpy as np

# A step is an addition and an exclusive or, each of which waits one cycle for the other.
CLOCK_STEPS, CYCLES_PER_STEP = 20_000_000, 2
FOUR_STEPS = "".join(
    f"%y{n} = arith.addi %x{n}, %seed : i64\n%x{n + 1} = arith.xori %y{n}, %seed : i64\n"
    for n in range(4)
)
CLOCK = f"""
func.func @main(%seed: i64) -> i64 {{
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %steps = arith.constant {CLOCK_STEPS // 4} : index
  %last = scf.for %step = %c0 to %steps step %c1 iter_args(%x0 = %seed) -> i64 {{
    {FOUR_STEPS}
    scf.yield %x4 : i64
  }}
  return %last : i64
}}"""

# Each pass adds up the first half of each row, so that the runs of addresses have gaps.
STREAM = """
func.func @main(%x: tensor<{rows}x{width}xf32>, %zero: tensor<{run}xf32>) -> tensor<{run}xf32> {{
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %passes = arith.constant {passes} : index
  %runs = tensor.extract_slice %x[0, 0] [{rows}, {run}] [1, 1]
      : tensor<{rows}x{width}xf32> to tensor<{rows}x{run}xf32>
  %total = scf.for %pass = %c0 to %passes step %c1 iter_args(%old = %zero) -> tensor<{run}xf32> {{
    %new = linalg.reduce {{arith.addf}} ins(%runs : tensor<{rows}x{run}xf32>)
        outs(%old : tensor<{run}xf32>) dimensions = [0]
    scf.yield %new : tensor<{run}xf32>
  }}
  return %total : tensor<{run}xf32>
}}"""
RUN_BYTES = (128, 256, 512, 1024, 2048, 4096)
# One call reads this many bytes, beside which its own overhead vanishes.
BYTES_PER_CALL = 256 << 20
# A row is longer by this many elements, a cache line, so that rows fall into all sets of a cache.
ROW_PADDING = 16
# Threads count as bound by memory if each gets less than this share of one thread's rate.
SATURATED_SHARE = 0.7
# Fewer cores than this share one link to memory, which limits them before the node does.
LEAST_NODE_CORES = 16


class Fit(NamedTuple):
    bytes_per_cycle: float
    run_bytes: float
    error: float


def time_call(program: str, *arguments: np.ndarray) -> float:
    function = einc.compile(program)
    return min(timeit.repeat(lambda: function(*arguments), number=1, repeat=7))


def time_byte(footprint: int, run_bytes: int) -> float:
    """The seconds for each byte of an array that is read again and again, in runs."""
    run, rows, passes = run_bytes // 4, footprint // run_bytes, max(BYTES_PER_CALL // footprint, 1)
    width = 2 * run + ROW_PADDING
    program = STREAM.format(rows=rows, width=width, run=run, passes=passes)
    # The array starts a cache line, as the intermediates of a program do.
    memory = np.ones(rows * width + ROW_PADDING, np.float32)
    start = -memory.ctypes.data // 4 % ROW_PADDING
    x = memory[start : start + rows * width].reshape(rows, width)
    return time_call(program, x, np.zeros(run, np.float32)) / (passes * rows * run_bytes)


def fit(footprints: Sequence[int], hertz: float) -> Fit:
    """Fits `cycles = bytes / bytes_per_cycle * (1 + run_bytes / run)`, by relative error."""
    runs = np.tile(RUN_BYTES, len(footprints))
    cycles = hertz * np.array([time_byte(size, run) for size in footprints for run in RUN_BYTES])
    # Each row holds the logarithms of the rates that the timings imply for one `run_bytes`.
    tried = np.arange(0, RUN_BYTES[-1], 8)
    logs = np.log((1 + tried[:, None] / runs) / cycles)
    best = logs.std(axis=1).argmin()
    return Fit(np.exp(logs[best].mean()), tried[best], logs[best].std())


def read_cache_bytes(index: int) -> int:
    size = Path(f"/sys/devices/system/cpu/cpu0/cache/index{index}/size").read_text()
    return int(size.strip().removesuffix("K")) << 10


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    threads = einc.get_num_threads()
    einc.set_num_threads(1)
    hertz = CLOCK_STEPS * CYCLES_PER_STEP / time_call(CLOCK, np.array(12345))
    level1, level2, level3 = map(read_cache_bytes, (0, 2, 3))
    print(f"// The clock ran at {hertz / 1e9:.2f} GHz.")
    for name, footprints in [
        ("cached", [level1 // 2, level2 // 8, level2 // 4]),
        ("memory", [4 * level2, level3 // 4, 2 * level3, 4 * level3]),
    ]:
        found = fit(footprints, hertz)
        print(f"// These predict the times with a typical error of {found.error:.0%}.")
        print(f"rates.{name}BytesPerCycle = {found.bytes_per_cycle:.1f};")
        print(f"rates.{name}RunBytes = {found.run_bytes:.0f};")

    alone = time_byte(4 * level3, RUN_BYTES[-1])
    einc.set_num_threads(threads)
    together = time_byte(4 * level3, RUN_BYTES[-1])
    if threads >= LEAST_NODE_CORES and alone / together < SATURATED_SHARE * threads:
        print(f"rates.nodeBytesPerCycle = {1 / together / hertz:.0f}; // Run this on one node.")
    else:
        print(f"// {threads} cores were too few to find the bandwidth of a node.")


if __name__ == "__main__":
    main()
