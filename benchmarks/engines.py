"""Each contender, prepared as a careful user would prepare it.

An engine takes an equation, arrays and a number of threads. It returns a call without arguments
that gives a fresh row-major result. Planning and compiling happen before that call is timed.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

Arrays = list[np.ndarray]
Call = Callable[[], Any]


def _get_path(equation: str, arrays: Arrays) -> list[tuple[int, ...]]:
    import opt_einsum

    return list(opt_einsum.contract_path(equation, *arrays, optimize="dp")[0])


def _get_extents(equation: str, arrays: Arrays) -> dict[str, int]:
    labels = equation.split("->")[0].replace(",", "")
    return dict(zip(labels, (extent for array in arrays for extent in array.shape), strict=True))


def einc(equation: str, arrays: Arrays, threads: int) -> Call:
    import einc as module

    module.set_num_threads(threads)
    return lambda: module.einsum(equation, *arrays, order="C")


def einc_dynamic(equation: str, arrays: Arrays, threads: int) -> Call:
    """Every extent is dynamic, with its size as a hint, as in `einc run --no-specialize`."""
    import einc as module

    module.set_num_threads(threads)
    element = f"f{8 * arrays[0].itemsize}"
    types = [f"tensor<{'?x' * array.ndim}{element}>" for array in arrays]
    arguments = [
        f"%x{n}: {types[n]} {{ein.size_hint = array<i64: {', '.join(map(str, array.shape))}>}}"
        for n, array in enumerate(arrays)
    ]
    source = f"""func.func @main({", ".join(arguments)}) -> tensor<*x{element}> {{
      %y = ein.einsum "{equation}" {", ".join(f"%x{n}" for n in range(len(arrays)))}
          : ({", ".join(types)}) -> tensor<*x{element}>
      return %y : tensor<*x{element}>
    }}"""
    function = module.compile(source, specialize=False)
    return lambda: function(*arrays)


def numpy(equation: str, arrays: Arrays, threads: int) -> Call:
    """NumPy's own loop, which wins on tiny and on unary work."""
    if len(arrays) > 2 or math.prod(_get_extents(equation, arrays).values()) > 1 << 27:
        raise NotImplementedError("left to numpy-blas")
    return lambda: np.asarray(np.einsum(equation, *arrays), order="C")


def numpy_blas(equation: str, arrays: Arrays, threads: int) -> Call:
    path = ["einsum_path", *_get_path(equation, arrays)]
    return lambda: np.asarray(np.einsum(equation, *arrays, optimize=path), order="C")


def torch(equation: str, arrays: Arrays, threads: int) -> Call:
    import opt_einsum
    import torch as module

    module.set_num_threads(threads)
    tensors = [module.from_numpy(array) for array in arrays]
    if len(arrays) <= 2:
        return lambda: module.einsum(equation, *tensors).contiguous()
    shapes = [array.shape for array in arrays]
    plan = opt_einsum.contract_expression(equation, *shapes, optimize=_get_path(equation, arrays))
    return lambda: plan(*tensors, backend="torch").contiguous()


def xla(equation: str, arrays: Arrays, threads: int) -> Call:
    import jax

    jax.config.update("jax_enable_x64", True)
    path = _get_path(equation, arrays)
    compiled = jax.jit(lambda *xs: jax.numpy.einsum(equation, *xs, optimize=path))
    on_device = [jax.device_put(array) for array in arrays]
    return lambda: compiled(*on_device).block_until_ready()


def onnxruntime(equation: str, arrays: Arrays, threads: int) -> Call:
    import onnxruntime as module
    from onnx import helper

    if len(arrays) > 3:
        raise NotImplementedError("contracts from left to right")
    kind = helper.np_dtype_to_tensor_dtype(arrays[0].dtype)
    feed = {f"x{n}": array for n, array in enumerate(arrays)}
    graph = helper.make_graph(
        [helper.make_node("Einsum", list(feed), ["y"], equation=equation)],
        "einsum",
        [helper.make_tensor_value_info(name, kind, array.shape) for name, array in feed.items()],
        [helper.make_tensor_value_info("y", kind, None)],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    options = module.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 4
    session = module.InferenceSession(model.SerializeToString(), options)
    return lambda: session.run(None, feed)[0]


def tblis(equation: str, arrays: Arrays, threads: int) -> Call:
    import pytblis

    pytblis.set_num_threads(threads)
    path = ["einsum_path", *_get_path(equation, arrays)]
    return lambda: np.asarray(pytblis.einsum(equation, *arrays, optimize=path), order="C")


def einsum_ir(equation: str, arrays: Arrays, threads: int) -> Call:
    import etops

    if len(arrays) != 2:
        raise NotImplementedError("takes two operands")
    terms = equation.replace("->", ",").split(",")
    extents = _get_extents(equation, arrays)
    roles = {(1, 1, 1): "c", (1, 0, 1): "m", (0, 1, 1): "n", (1, 1, 0): "k"}
    strides = [
        tuple(
            math.prod(extents[later] for later in term.partition(label)[2]) * (label in term)
            for label in extents
        )
        for term in terms
    ]
    config = etops.TensorOperationConfig(
        backend="tpp",
        data_type=getattr(etops, arrays[0].dtype.name),
        prim_first=etops.prim.zero,
        prim_main=etops.prim.gemm,
        prim_last=etops.prim.none,
        dim_types=[
            getattr(etops.dim, roles[x in terms[0], x in terms[1], x in terms[2]]) for x in extents
        ],
        exec_types=[etops.exec.seq] * len(extents),
        dim_sizes=list(extents.values()),
        strides=[strides],
    )
    operation = etops.TensorOperation(etops.optimize(config))

    def call() -> np.ndarray:
        result = np.empty([extents[label] for label in terms[2]], arrays[0].dtype)
        operation.execute(*arrays, result)
        return result

    return call


def iree(equation: str, arrays: Arrays, threads: int) -> Call:
    import jax
    from iree import compiler, runtime

    jax.config.update("jax_enable_x64", True)
    path = _get_path(equation, arrays)
    source = (
        jax.jit(lambda *xs: jax.numpy.einsum(equation, *xs, optimize=path)).lower(*arrays).as_text()
    )
    flags = [
        "--iree-llvmcpu-target-cpu=host",
        "--iree-opt-level=O3",
        "--iree-input-demote-f64-to-f32=false",
    ]
    binary = compiler.compile_str(source, target_backends=["llvm-cpu"], extra_args=flags)
    config = runtime.Config("local-task")
    module = runtime.load_vm_module(
        runtime.VmModule.copy_buffer(config.vm_instance, binary), config
    )
    on_device = [runtime.asdevicearray(config.device, array) for array in arrays]
    return lambda: module.main(*on_device)


OURS = {"einc": einc, "einc-dynamic": einc_dynamic}
PEERS = {
    "numpy-blas": numpy_blas,
    "numpy": numpy,
    "torch": torch,
    "xla": xla,
    "onnxruntime": onnxruntime,
}
# These are reported apart, and count in no ratio to the fastest peer.
SPECIALISTS = {"tblis": tblis, "einsum_ir": einsum_ir, "iree": iree}
ENGINES = OURS | PEERS | SPECIALISTS
