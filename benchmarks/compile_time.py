"""Shows that the CPU time to compile grows about linearly with the size of a program.

It times --ein-optimize on MLIR programs, and all of `einc compile` on ONNX models.
"""

import argparse
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import onnx

OPS, LAYERS_OF_NODES = (5_000, 50_000), (100, 1_000)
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

# The same for ONNX models, whose layers make x1 from x0.
BRANCHES = """<then_branch = then# () => (float[n, 8] a#) { a# = Relu(x0) },
               else_branch = else# () => (float[n, 8] b#) { b# = Neg(x0) }>"""
NODES = {
    "if": f"x1 = If(flag) {BRANCHES}",
    "if_on_data": f"""sum# = ReduceSum<keepdims = 0>(x0) flag# = Greater(sum#, zero)
      x1 = If(flag#) {BRANCHES}""",
    "scatter": "x1 = ScatterND(x0, places, rows)",
    "relu_scatter": "relu# = Relu(x0) x1 = ScatterND(relu#, places, rows)",
}


def repeat(layer: str, count: int) -> str:
    return "\n".join(
        layer.replace("#", str(n)).replace("x1", f"v{n + 1}").replace("x0", f"v{n}")
        for n in range(count)
    )


def write_model(layer: str, count: int) -> onnx.ModelProto:
    return onnx.parser.parse_model(f"""<ir_version: 10, opset_import: ["": 21]>
    main (float[n, 8] v0, bool flag, int64[2, 1] places, float[2, 8] rows)
        => (float[n, 8] v{count}) <float zero = {{0}}> {{ {repeat(layer, count)} }}""")


def write_program(layer: str, ops: int) -> str:
    count = ops // layer.count("\n")
    return f"""
    !X = tensor<?x?x64xf32>
    !H = tensor<?x?x?x?xf32>
    func.func @main(%v0: !X, %sizes: tensor<?xindex>) -> !X {{
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c4 = arith.constant 4 : index
      %rest = arith.constant -1 : index{repeat(layer, count)}
      return %v{count} : !X
    }}"""


def measure(tools: Path, name: str, size: int) -> float:
    """The CPU seconds that one program takes."""
    with tempfile.TemporaryDirectory() as folder:
        if name in LAYERS:
            Path(folder, "main.mlir").write_text(write_program(LAYERS[name], size))
            tool, arguments = "my-opt", ["main.mlir", "--ein-optimize", "-o", "out.mlir"]
        else:
            onnx.save(write_model(NODES[name], size), Path(folder, "main.onnx"))
            tool, arguments = "einc", ["compile", "main.onnx", "--threads=2", "-o", "out.o"]
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        subprocess.run([tools.absolute() / tool, *arguments], cwd=folder, check=True)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", nargs="*", help=f"some of: {', '.join(LAYERS | NODES)}")
    parser.add_argument("--bin", type=Path, default=Path(__file__).parents[1] / "build/bin")
    options = parser.parse_args()
    print(f"{'program':12} {'small':>12} {'10 times':>12}  ratio")
    worst = 0.0
    for name in options.programs or LAYERS | NODES:
        sizes = OPS if name in LAYERS else LAYERS_OF_NODES
        small, large = (measure(options.bin, name, size) for size in sizes)
        print(f"{name:12} {small:10.2f} s {large:10.2f} s {large / small:6.1f}", flush=True)
        worst = max(worst, large / small)
    return int(worst > MAX_RATIO)


if __name__ == "__main__":
    sys.exit(main())
