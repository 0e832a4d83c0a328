"""Kernels are compiled and cached singly, and the unlikely ones only when a call needs them."""

import os
import shutil
from pathlib import Path

import einc
import numpy as np
import onnx
import pytest
from onnx_models import parse

WIDTHS = range(32, 32 + 8 * 10, 8)
# Prints a digest of the results for some numbers of rows, and how often it compiled.
CALLS = """
    import hashlib, os, einc, numpy as np
    function, results = einc.compile("model.onnx", specialize=False), hashlib.sha256()
    for rows in os.environ["ROWS"].split():
        x = np.random.default_rng(0).standard_normal((int(rows), 32), "f4")
        for y, w in zip(function(x), np.load("weights.npz").values(), strict=True):
            np.testing.assert_allclose(y, x @ w, atol=1e-4)
            results.update(y.tobytes())
    print(results.hexdigest(), einc.count_compilations())
"""


def save(folder, widths):
    """Saves a model that multiplies its input by a matrix of each width."""
    rng = np.random.default_rng(0)
    weights = {f"w{n}": rng.standard_normal((32, n), "f4") for n in widths}
    results = ", ".join(f"float[rows, {n}] y{n}" for n in widths)
    nodes = " ".join(f"y{n} = MatMul(x, w{n})" for n in widths)
    model = parse(f"(float[rows, 32] x) => ({results}) {{ {nodes} }}", **weights)
    onnx.save(model, folder / "model.onnx")
    np.savez(folder / "weights.npz", **weights)


@pytest.fixture
def call(tools):
    def run(rows, cache="cache", **settings):
        settings |= {"XDG_CACHE_HOME": str(tools.folder / cache), "ROWS": rows}
        return tools.python(CALLS, **({"EINC_COMPILE": "wait"} | settings))

    return run


def list_entries(folder):
    return {entry for entry in folder.iterdir() if entry.is_file()}


def test_a_kernel_is_not_affected_by_those_compiled_before_it(tools):
    """Each of these kernels calls a function for powers that its lowering adds."""
    arguments, results = (", ".join(f"int64[{n}] {name}{n}" for n in WIDTHS) for name in "xy")
    nodes = " ".join(f"y{n} = Pow(x{n}, x{n})" for n in WIDTHS)
    onnx.save(parse(f"({arguments}) => ({results}) {{ {nodes} }}"), tools.folder / "model.onnx")
    script = f"""
        import einc, numpy as np
        for y in einc.compile("model.onnx")(*(np.full(n, 3) for n in {WIDTHS})):
            print(*np.unique(y))
    """
    output = tools.python(script, XDG_CACHE_HOME=str(tools.folder / "cache"))
    assert output.split() == ["27"] * len(WIDTHS)


def test_programs_share_kernels_and_replace_damaged_ones(tools, call):
    cache = tools.folder / "cache/einc"
    save(tools.folder, WIDTHS[:3])
    call("100")
    before = {entry: entry.stat().st_ino for entry in list_entries(cache / "kernels")}
    save(tools.folder, WIDTHS[:4])
    expected = call("100 1")
    after = {entry: entry.stat().st_ino for entry in list_entries(cache / "kernels")}
    assert before.items() < after.items() and len(after) < 2 * len(before)

    for entry in list_entries(cache):
        entry.unlink()
    for entry in sorted(after)[::2]:
        damaged = b"\xcc" * 64 + entry.read_bytes()[64:]
        entry.unlink()
        entry.write_bytes(damaged)
    assert call("100 1") == expected
    assert not any(entry.read_bytes().startswith(b"\xcc" * 64) for entry in after)


def test_kernels_for_other_sizes_wait_for_their_first_call(tools, call):
    save(tools.folder, WIDTHS)
    lazy, eager = tools.folder / "cache/einc", tools.folder / "eager/einc"
    expected = call("100 1 0 3", "eager", EINC_COMPILE="never")
    assert call("100").endswith(" 1")
    assert len(list_entries(lazy / "kernels")) + 8 <= len(list_entries(eager / "kernels"))
    assert call("100 1 0 3") == expected.removesuffix("1") + "0"
    names = [{entry.name for entry in list_entries(c / "kernels")} for c in (lazy, eager)]
    assert len(names[1]) - 8 < len(names[0]) and names[0] <= names[1]


def test_a_full_cache_gives_up_its_oldest_kernels(tools, call):
    save(tools.folder, WIDTHS[:2])
    kernels = tools.folder / "cache/einc/kernels"
    kernels.mkdir(0o700, parents=True)
    for age in range(9):
        with (kernels / f"old{age}").open("wb") as entry:
            entry.truncate(8 << 20)
        os.utime(kernels / f"old{age}", (0, 1000 - age))
    call("100")
    names = {entry.name for entry in list_entries(kernels)}
    assert names > {f"old{age}" for age in range(7)} and not names & {"old7", "old8"}


def test_the_commands_keep_their_kernels_too(tools):
    save(tools.folder, WIDTHS[:2])
    np.save(tools.folder / "x.npy", np.ones((3, 32), "f4"))
    command = f"XDG_CACHE_HOME={tools.folder}/cache einc run model.onnx x.npy"
    expected, kernels = tools.shell(command), tools.folder / "cache/einc/kernels"
    before = {entry: entry.stat().st_ino for entry in list_entries(kernels)}
    assert before and tools.shell(command) == expected
    assert before == {entry: entry.stat().st_ino for entry in list_entries(kernels)}


@pytest.fixture
def run_with_own_compiler(tools):
    """Runs a script that has the model as `function`, and may change its copy of the compiler."""
    save(tools.folder, WIDTHS)
    package, copy = Path(einc.__file__).parent, tools.folder / "einc"
    shutil.copytree(package, copy, ignore=shutil.ignore_patterns("einc-compiler"))
    if (libraries := package.with_name("einc.libs")).exists():
        (tools.folder / libraries.name).symlink_to(libraries)
    (copy / "einc-compiler").write_text(
        f'#!/bin/sh\necho $$ >compiler.pid\nexec "{package}/einc-compiler"\n'
    )
    (copy / "einc-compiler").chmod(0o700)
    start = """
        import os, signal, threading, time, einc, numpy as np
        function, x = einc.compile("model.onnx", specialize=False), np.ones((100, 32), "f4")
        expected = function(x)[0][:1]
        def find_compiler():
            return int(open("compiler.pid").read())
        def forbid_compiler():
            os.chmod("einc/einc-compiler", 0o600)
            os.kill(find_compiler(), signal.SIGKILL)
    """
    settings = {"EINC_COMPILE": "wait", "XDG_CACHE_HOME": str(tools.folder / "cache")}
    return lambda script: tools.python(start + script, **settings)


def test_setting_never_first_compiles_what_was_left(run_with_own_compiler):
    script = """
        einc.set_compile_policy("never")
        forbid_compiler()
        np.testing.assert_allclose(function(x[:1])[0], expected, atol=1e-4)
    """
    run_with_own_compiler(script)


def test_ctrl_c_ends_the_wait_for_a_late_kernel(run_with_own_compiler):
    script = """
        signal.signal(signal.SIGINT, signal.default_int_handler)
        os.kill(stopped := find_compiler(), signal.SIGSTOP)
        threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
        try:
            function(x[:1])
        except KeyboardInterrupt:
            print("interrupted")
        while os.path.exists(f"/proc/{stopped}"):
            time.sleep(0.05)
        np.testing.assert_allclose(function(x[:1])[0], expected, atol=1e-4)
    """
    assert run_with_own_compiler(script) == "interrupted"


def test_a_call_that_cannot_get_its_kernel_may_be_repeated(run_with_own_compiler):
    script = """
        from concurrent.futures import ThreadPoolExecutor
        forbid_compiler()
        while os.path.exists(f"/proc/{find_compiler()}"):
            time.sleep(0.05)
        try:
            function(x[:1])
        except einc.Error as error:
            print(error)
        os.chmod("einc/einc-compiler", 0o700)
        with ThreadPoolExecutor(3) as pool:
            for y in pool.map(function, [x[:1]] * 3):
                np.testing.assert_allclose(y[0], expected, atol=1e-4)
    """
    message = run_with_own_compiler(script)
    assert "this call is the first to need: cannot start the compiler" in message


def test_a_program_of_many_launches(tmp_path):
    """The code between its kernels is not optimized."""
    layer = "p{0} = MatMul(x{0}, w) t{0} = Sin(p{0}) x{1} = Transpose(t{0})"
    layers = " ".join(layer.format(i, i + 1) for i in range(60))
    graph = f"(float[a, b] x0, float[c, d] w) => (float[e, f] x60) {{ {layers} }}"
    onnx.save(parse(graph), tmp_path / "model.onnx")
    function = einc.compile(tmp_path / "model.onnx", specialize=False)
    for size in (1, 9, 70):
        rng = np.random.default_rng(size)
        x = rng.standard_normal((size, size), "f4")
        w = np.linalg.qr(rng.standard_normal((size, size)))[0].astype("f4")
        y = function(x, w)
        for _ in range(60):
            x = np.sin(x @ w).T
        np.testing.assert_allclose(y, x, atol=1e-4)
    with pytest.raises(einc.Error, match=r"model\.onnx:4:1"):
        function(np.ones((3, 4), "f4"), np.ones((4, 4), "f4"))


def test_loops_between_many_launches(tmp_path):
    """They are compiled apart from the code around them."""
    layer = "p{0} = MatMul(x{0}, w) t{0} = Sin(p{0}) x{1} = Transpose(t{0})"
    layers = " ".join(layer.format(i, i + 1) for i in range(30))
    graph = f"""(float[a, a] x0, float[a, a] w, int64[1] k, int64[a, 1] rows)
        => (float[a, b] top, int64[2, c] found, float[a, a] spread) {{ {layers}
            top, order = TopK(x30, k)
            positive = Relu(x30)
            found = NonZero(positive)
            spread = ScatterND <reduction = "add"> (x0, rows, x30)
        }}"""
    onnx.save(parse(graph), tmp_path / "model.onnx")
    function = einc.compile(tmp_path / "model.onnx", specialize=False)
    rng = np.random.default_rng(0)
    x = y = rng.standard_normal((9, 9), "f4")
    w, rows = np.linalg.qr(rng.standard_normal((9, 9)))[0].astype("f4"), rng.integers(0, 9, (9, 1))
    top, found, spread = function(x, w, np.array([4]), rows)
    for _ in range(30):
        y = np.sin(y @ w).T
    np.testing.assert_allclose(top, -np.sort(-y)[:, :4], atol=1e-4)
    np.testing.assert_array_equal(found, np.nonzero(y > 0))
    np.add.at(x, rows[:, 0], y)
    np.testing.assert_allclose(spread, x, atol=1e-4)
    with pytest.raises(einc.Error, match="out of range"):
        function(x, w, np.array([4]), rows + 9)
