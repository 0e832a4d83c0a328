"""Shows that the time of --ein-optimize grows about linearly with the number of ops."""

import argparse
import subprocess
import sys
import time
from pathlib import Path

SIZES = (5_000, 50_000)
MAX_RATIO = 12

# Each layer makes %x1 from %x0, and its other names end in the layer's number.
LAYERS = {
    "attention": """
      %b# = tensor.dim %x0, %c0 : !X
      %s# = tensor.dim %x0, %c1 : !X
      %shape# = tensor.from_elements %b#, %s#, %c4, %rest : tensor<4xindex>
      %ints# = arith.index_cast %shape# : tensor<4xindex> to tensor<4xi64>
      %split# = ein.reshape %x0 to %ints# : (!X, tensor<4xi64>) -> !H
      %turned# = ein.transpose %split# axes [0, 2, 1, 3] : (!H) -> !H
      %heads# = ein.contiguous %turned# : !H
      %scores# = ein.einsum "bhsd,bhtd->bhst" %heads#, %heads# : (!H, !H) -> !H
      %shares# = math.exp %scores# : !H
      %mixed# = ein.einsum "bhst,bhtd->bhsd" %shares#, %heads# : (!H, !H) -> !H
      %back# = ein.transpose %mixed# axes [0, 2, 1, 3] : (!H) -> !H
      %copy# = ein.contiguous %back# : !H
      %joined# = ein.reshape %copy# to [%b#, %s#, 64] : (!H) -> !X
      %x1 = arith.addf %x0, %joined# : !X""",
    "diamonds": """
      %turned# = ein.transpose %x0 axes [1, 0, 2] : (!X) -> !X
      %copy# = ein.contiguous %turned# : !X
      %left# = math.exp %copy# : !X
      %right# = math.absf %copy# : !X
      %x1 = arith.addf %left#, %right# : !X""",
    "shuffles": """
      %b# = tensor.dim %x0, %c0 : !X
      %s# = tensor.dim %x0, %c1 : !X
      %split# = ein.reshape %x0 to [%b#, %s#, 4, 16] : (!X) -> !H
      %turned# = ein.transpose %split# axes [0, 1, 3, 2] : (!H) -> !H
      %x1 = ein.reshape %turned# to [%b#, %s#, 64] : (!H) -> !X""",
    "checks": """
      %i# = arith.constant # : index
      %n# = tensor.extract %sizes[%i#] : tensor<?xindex>
      %rows# = ein.reshape %x0 to [%n#, -1, 64] : (!X) -> !X
      %x1 = math.exp %rows# : !X""",
}


def write_program(layer: str, ops: int) -> str:
    count = ops // layer.count("\n")
    body = "".join(
        layer.replace("#", str(n)).replace("%x1", f"%v{n + 1}").replace("%x0", f"%v{n}")
        for n in range(count)
    )
    return f"""
    !X = tensor<?x?x64xf32>
    !H = tensor<?x?x?x?xf32>
    func.func @main(%v0: !X, %sizes: tensor<?xindex>) -> !X {{
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c4 = arith.constant 4 : index
      %rest = arith.constant -1 : index{body}
      return %v{count} : !X
    }}"""


def measure(tool: Path, program: str) -> float:
    start = time.perf_counter()
    command = [str(tool), "--ein-optimize"]
    subprocess.run(command, input=program.encode(), stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - start


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", nargs="*", help=f"some of: {', '.join(LAYERS)}")
    parser.add_argument("--bin", type=Path, default=Path(__file__).parents[1] / "build/bin")
    options = parser.parse_args()
    print(f"{'program':10}", *(f"{ops:>8,} ops" for ops in SIZES), " ratio")
    worst = 0.0
    for name in options.programs or LAYERS:
        small, large = (
            measure(options.bin / "my-opt", write_program(LAYERS[name], ops)) for ops in SIZES
        )
        print(f"{name:10} {small:10.2f} s {large:10.2f} s {large / small:6.1f}", flush=True)
        worst = max(worst, large / small)
    return int(worst > MAX_RATIO)


if __name__ == "__main__":
    sys.exit(main())
