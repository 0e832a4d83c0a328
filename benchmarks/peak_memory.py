"""Shows that `einc run` does not copy an argument that it transposes, splits and sums."""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

COLUMNS = 8192
MAX_RATIO = 1.25
PROGRAM = """
func.func @main(%x: tensor<?x?xf32>) -> tensor<?x64xf32> {
  %c1 = arith.constant 1 : index
  %n = tensor.dim %x, %c1 : tensor<?x?xf32>
  %turned = ein.transpose %x axes [1, 0] : (tensor<?x?xf32>) -> tensor<?x?xf32>
  %copy = ein.contiguous %turned : tensor<?x?xf32>
  %split = ein.reshape %copy to [%n, -1, 64] : (tensor<?x?xf32>) -> tensor<?x?x64xf32>
  %y = ein.einsum "ijk->ik" %split : (tensor<?x?x64xf32>) -> tensor<?x64xf32>
  return %y : tensor<?x64xf32>
}
"""


def measure(einc: Path, folder: Path, rows: int, flags: list[str]) -> int:
    """The peak resident bytes of a run on a matrix of ones."""
    # A child's peak starts at this process's, so the matrix is never in memory here.
    np.save(folder / "x.npy", np.broadcast_to(np.float32(1), (rows, COLUMNS)))
    command = [str(einc.resolve()), "run", "sum.mlir", "x.npy", "-o", "y.npy", *flags]
    with subprocess.Popen(command, cwd=folder) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0 or (np.load(folder / "y.npy") != rows // 64).any():
        sys.exit("the run failed")
    return usage.ru_maxrss * 1024


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", type=Path, default=Path(__file__).parents[1] / "build/bin")
    einc = parser.parse_args().bin / "einc"
    worst = 0.0
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "sum.mlir").write_text(PROGRAM)
        for extents, flags in {"static": [], "dynamic": ["--no-specialize"]}.items():
            small, large = (measure(einc, folder, rows, flags) for rows in (64, COLUMNS))
            ratio = (large - small) / (4 * COLUMNS**2)
            print(
                f"{extents:8} peak {small >> 20} MiB on 2 MiB, {large >> 20} MiB on 256 MiB: "
                f"a rise of {ratio:.2f} times the argument"
            )
            worst = max(worst, ratio)
    return int(worst > MAX_RATIO)


if __name__ == "__main__":
    sys.exit(main())
