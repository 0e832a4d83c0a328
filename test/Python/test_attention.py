"""Attention takes memory that is linear in the length, whatever its mask, hints and threads."""

import ctypes

import einc
import numpy as np
import onnx
import pytest
from onnx.reference import ReferenceEvaluator
from onnx_models import parse

CONSTANTS = """<int64 zero = {0}, int64 one = {1}, int64 two = {2}, int64[1] first = {0},
  int64[1] second = {1}, int64[1] fourth = {3}, int64[2] middle = {1, 2},
  float hidden = {-1e30}, float seen = {0}, int64 three = {3}, float scale = {0.7},
  float[4, 4] table = {1, -2, 3, 0, 2, 1, -1, 3, 0, 2, 2, -3, -1, 0, 1, 2}>"""
HEADS, GROUPS, UNNAMED = "float[b, 4, s, 8]", "float[b, 2, s, 8]", "float[?, ?, ?, ?]"
QKV = f"{HEADS} q, {HEADS} k, {HEADS} v"
CAUSAL = "y = Attention<is_causal = 1>(q, k, v, m)"
POSITIONS = """shape = Shape(q) length = Gather(shape, two) keys = Range(zero, length, one)
  queries = Unsqueeze(keys, second) m = LessOrEqual(keys, queries)"""
PADDED = f"""{POSITIONS} flags = Cast<to = 9>(pad) row = Unsqueeze(flags, middle) both = And(m, row)
  whole = Where(both, seen, hidden) end = Shape<start = 2, end = 3>(k)
  bias = Slice(whole, first, end, fourth)"""

# As in T5, each head looks its bias up by the logarithm of the distance.
BUCKETS = f"""{POSITIONS} ahead = Sub(keys, queries) apart = Abs(ahead) real = Cast<to = 1>(apart)
  log = Log(real) scaled = Mul(log, scale) rounded = Cast<to = 7>(scaled) far = Min(rounded, three)
  near = Less(apart, two) bucket = Where(near, apart, far) found = Gather(table, bucket)
  heads = Transpose<perm = [2, 0, 1]>(found) bias = Unsqueeze(heads, first)"""


def spell_out(masking, queries="q", result="y"):
    """In `masking`, # stands for the scores."""
    return f"""{result}_k = Transpose<perm = [0, 1, 3, 2]>(k)
      {result}_s = MatMul({queries}, {result}_k)
      {result}_m = {masking.replace("#", f"{result}_s")} {result}_p = Softmax({result}_m)
      {result}_v = Tanh(v) {result} = MatMul({result}_p, {result}_v)"""


# Each case has its inputs, its nodes, and the shapes of the inputs that are not like `q`, in which
# L stands for the length and M for a little less.
CASES = {
    "causal": (QKV, "y = Attention<is_causal = 1, softcap = 3.0>(q, k, v)", {}),
    "boolean": (f"{QKV}, bool[s, s] m", CAUSAL, {"m": "LxL"}),
    "additive": (f"{QKV}, float[b, 1, s, s] m", CAUSAL, {"m": "1x1xLxL"}),
    "broadcast": (f"{QKV}, bool[b, 1, 1, s] m", "y = Attention(q, k, v, m)", {"m": "1x1x1xL"}),
    "short": (f"{QKV}, float[s, t] m", "y = Attention(q, k, v, m)", {"m": "LxM"}),
    "grouped": (
        f"{HEADS} q, {GROUPS} k, {GROUPS} v",
        "y = Attention<is_causal = 1>(q, k, v)",
        {"k": "1x2xLx8", "v": "1x2xLx8"},
    ),
    "unnamed groups": (
        f"{UNNAMED} q, {UNNAMED} k, {UNNAMED} v",
        "y = Attention<is_causal = 1>(q, k, v)",
        {"k": "1x2xLx8", "v": "1x2xLx8"},
    ),
    "past": (
        f"{QKV}, float[b, 4, p, 8] old",
        'y, all_k, all_v = Attention<is_causal = 1>(q, k, v, "", old, old)',
        {"old": "1x4x3x8"},
    ),
    "short past": (
        f"{QKV}, bool[s, t] m, float[b, 4, p, 8] old",
        "y, all_k, all_v = Attention(q, k, v, m, old, old)",
        {"m": "LxL", "old": "1x4x3x8"},
    ),
    "range": (QKV, f"{POSITIONS} {spell_out('Where(m, #, hidden)')}", {}),
    "trilu": (
        QKV,
        f"""side = Shape<start = 2, end = 3>(q) square = Concat<axis = 0>(side, side)
          full = ConstantOfShape<value = float[1] {{-1e30}}>(square) m = Trilu(full, one)
          {spell_out("Add(#, m)")}""",
        {},
    ),
    "distances": (
        QKV,
        f"""{POSITIONS} ahead = Sub(keys, queries) apart = Abs(ahead) cost = Cast<to = 1>(apart)
          side = Shape<start = 2, end = 3>(q) all = Concat<axis = 0>(second, second, side, side)
          bias = Reshape(cost, all) {spell_out("Sub(#, bias)")}""",
        {},
    ),
    "strided": (
        QKV,
        f"""{POSITIONS} behind = Sub(queries, keys) phase = Mod(behind, three)
          taken = Equal(phase, zero) {spell_out("Where(taken, #, hidden)")}""",
        {},
    ),
    "blocks": (
        QKV,
        f"""{POSITIONS} behind = Sub(queries, keys) block = Div(behind, three)
          taken = Equal(block, zero) {spell_out("Where(taken, #, hidden)")}""",
        {},
    ),
    "buckets": (
        QKV,
        f"{BUCKETS} {spell_out('Add(#, bias)', result='x')} {spell_out('Add(#, bias)', 'x')}",
        {},
    ),
    "two layers": (
        f"{QKV}, int64[b, s] pad",
        f"{PADDED} {spell_out('Add(#, bias)', result='x')} {spell_out('Add(#, bias)', 'x')}",
        {"pad": "1xL"},
    ),
    "other names": (
        f"{QKV}, int64[c, t] pad",
        f"{PADDED} {spell_out('Add(#, bias)')}",
        {"pad": "1xL"},
    ),
    "unnamed": (
        f"{UNNAMED} q, {UNNAMED} k, {UNNAMED} v, {UNNAMED} m",
        spell_out("Add(#, m)"),
        {"m": "1x1x1xL"},
    ),
}
# All scores of this length take 16 GiB, and one mask of bytes takes 1 GiB.
LONG, MAX_BYTES_PER_THREAD = 32768, 24 << 20


def save(folder, name, length, **others):
    """Writes a case's model, and returns it with the shapes of its inputs."""
    inputs, nodes, shapes = CASES[name]
    model = parse(f"({inputs}) => ({UNNAMED} y) {CONSTANTS} {{ {nodes} }}", opset=24)
    onnx.save(model, folder / "model.onnx")
    spelled = [(shapes | others).get(value.name, "1x4xLx8") for value in model.graph.input]
    return model, [s.replace("L", str(length)).replace("M", str(length - 5)) for s in spelled]


def get_extents(shape):
    return [int(extent) for extent in shape.split("x")]


def check_values(folder, name, length, **others):
    model, shapes = save(folder, name, length, **others)
    rng, feed = np.random.default_rng(0), {}
    for value, shape in zip(model.graph.input, shapes, strict=True):
        dtype = onnx.helper.tensor_dtype_to_np_dtype(value.type.tensor_type.elem_type)
        array = rng.standard_normal(get_extents(shape))
        # Every query sees the first key.
        array[..., 0] = abs(array[..., 0])
        feed[value.name] = (array if dtype == np.float32 else array > -0.5).astype(dtype)
    found = einc.compile(folder / "model.onnx", specialize=False)(*feed.values())
    np.testing.assert_allclose(found, ReferenceEvaluator(model).run(None, feed)[0], atol=2e-5)


def explain_workspace(tools, shapes, flags):
    return tools.explain_workspace(f"model.onnx {' '.join(shapes)} {flags}")


@pytest.mark.filterwarnings("ignore::RuntimeWarning")  # The reference takes the logarithm of 0.
@pytest.mark.parametrize("name", CASES)
def test_values(tmp_path, name):
    check_values(tmp_path, name, 150)


@pytest.mark.parametrize("mask", ["3x1x1xL", "1x4xLx1"])
def test_a_mask_may_broadcast_the_scores(tmp_path, mask):
    check_values(tmp_path, "unnamed", 40, m=mask)


@pytest.mark.sampled(6)
@pytest.mark.parametrize("name", CASES)
def test_memory_is_linear(tools, name):
    _, shapes = save(tools.folder, name, LONG)
    for threads, flag in [(1, "--no-hints"), (96, "--no-hints"), (3, "--no-specialize"), (3, "")]:
        workspace = explain_workspace(tools, shapes, f"--threads {threads} {flag}")
        assert workspace < (threads + 1) * MAX_BYTES_PER_THREAD, (threads, flag)


def test_a_large_batch_of_short_sequences_stores_no_scores(tools):
    save(tools.folder, "range", 512)
    # The scores would take 256 MiB.
    assert explain_workspace(tools, ["64x4x512x8"] * 3, "--threads 96") < 64 << 20


@pytest.mark.parametrize("name", ["causal", "range", "strided"])
def test_memory_is_linear_without_optimization(tools, name):
    _, shapes = save(tools.folder, name, LONG)
    for flag in ["--no-hints", ""]:
        workspace = explain_workspace(tools, shapes, f"--threads 1 --no-optimize {flag}")
        assert workspace < 2 * MAX_BYTES_PER_THREAD, flag


@pytest.mark.links
@pytest.mark.parametrize(
    ("name", "has_hints"),
    [("causal", False), ("causal", True), ("other names", False), ("short past", False)],
)
def test_explain_gives_the_workspace_of_a_call(tools, name, has_hints):
    _, shapes = save(tools.folder, name, 3000)
    hints = " ".join(shapes) if has_hints else ""
    tools.shell(f"einc compile model.onnx {hints} --threads 5 -o liba.so")
    extents = [np.array(get_extents(shape)) for shape in [*shapes, shapes[0]]]
    buffers = np.array([[0, each.ctypes.data] for each in extents])
    # These are the fields of an `EincCall` that only queries, and so needs no elements.
    call = np.zeros(256, np.int64)
    call[0] = 1
    entry = ctypes.CDLL(tools.folder / "liba.so").a_entry
    assert entry(buffers.ctypes, buffers[-1:].ctypes, call.ctypes) == 0
    flags = "--threads 5 " + ("--no-specialize" if has_hints else "--no-hints")
    assert explain_workspace(tools, shapes, flags) == pytest.approx(call[3], rel=0.002)
