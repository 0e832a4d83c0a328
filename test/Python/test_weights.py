"""Weights that stay in files, and are packed apart from the code."""

import os
import pickle
import shutil
import subprocess
import zlib

import einc
import numpy as np
import onnx
import pytest
from onnx_models import parse

GRAPH = "(float[n, 300] x) => (float[n, 1001] y) { h = MatMul(x, w) y = Add(h, b) }"
X = np.arange(600, dtype="f4").reshape(2, 300) % 5


def save(path, seed, **options):
    """Saves a model of over 1 MiB, and returns its result."""
    weights = np.random.default_rng(seed).integers(-4, 5, (301, 1001)).astype("f4")
    onnx.save(parse(GRAPH, w=weights[1:], b=weights[0]), path, **options)
    return X @ weights[1:] + weights[0]


@pytest.mark.parametrize("external", [False, True])
def test_other_weights_share_the_code(tmp_path, external):
    counts = []
    for seed in range(2):
        expected = save(tmp_path / "model.onnx", seed, save_as_external_data=external)
        np.testing.assert_array_equal(einc.compile(tmp_path / "model.onnx")(X), expected)
        counts.append(einc.count_compilations())
    assert counts[0] == counts[1]


def test_function_outlives_its_file(tmp_path, threads):
    expected = save(tmp_path / "model.onnx", 0)
    function = einc.compile(tmp_path / "model.onnx")
    (tmp_path / "model.onnx").unlink()
    threads(3)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(function))(X), expected)
    np.testing.assert_array_equal(function(X), expected)


def test_file_that_is_overwritten_is_named(tmp_path):
    expected = save(tmp_path / "model.onnx", 0)
    function = einc.compile(tmp_path / "model.onnx")
    (tmp_path / "model.onnx").write_bytes(b"")
    np.testing.assert_array_equal(function(X), expected)
    with pytest.raises(einc.Error, match="file has changed"):
        pickle.dumps(function)


@pytest.mark.parametrize("external", [False, True])
def test_hot_shape_outlives_an_overwritten_file(tools, external):
    """Code for one shape packs the weights anew, so it is given up if they are gone."""
    options = {"save_as_external_data": external, "location": "data"}
    np.save(tools.folder / "y.npy", save(tools.folder / "model.onnx", 0, **options))
    np.save(tools.folder / "x.npy", X)
    script = f"""
        import einc, numpy as np
        function = einc.compile("model.onnx", specialize=True)
        with open("{"data" if external else "model.onnx"}", "r+b") as file:
            file.write(bytes(1 << 20))
        x, y = np.load("x.npy"), np.load("y.npy")
        print(all(np.array_equal(function(x), y) for _ in range(110)))"""
    assert tools.python(script, EINC_COMPILE="wait") == "True"


def test_second_import_takes_no_other_external_data(tmp_path):
    weights = np.ones((300, 1001), "f4")
    graph = GRAPH.replace("x)", "x, float[1001] b)", 1)
    model = parse(graph, w=weights, b=weights[0])
    onnx.save(model, tmp_path / "model.onnx", save_as_external_data=True, location="data")
    function = einc.compile(tmp_path / "model.onnx")
    np.zeros((301, 1001), "f4").tofile(tmp_path / "data")
    with pytest.raises(einc.Error, match=r"data: error: .* has changed"):
        function(X, b=weights[0])
    np.testing.assert_array_equal(function(X), X @ weights + 1)


def test_run_names_a_file_that_is_gone(tools):
    """The command has parsed the model by the time that it opens its input, which is a pipe."""
    save(tools.folder / "model.onnx", 0)
    np.save(tools.folder / "x.npy", X)
    printed = tools.shell("""
        mkfifo pipe.npy
        timeout 120 sh -c '{ rm model.onnx; cat x.npy; } > pipe.npy' &
        einc run model.onnx pipe.npy 2>&1 || echo "status $?" """)
    assert "model.onnx" in printed and "No such file" in printed and "status 1\n" in printed


def test_cache_notices_a_small_tensor_in_a_file_of_its_own(tmp_path):
    weights, bias = np.zeros((300, 1001), "f4"), np.float32([1])
    options = {"save_as_external_data": True, "all_tensors_to_one_file": False, "size_threshold": 0}
    onnx.save(parse(GRAPH, w=weights, b=bias), tmp_path / "model.onnx", **options)
    assert einc.compile(tmp_path / "model.onnx")(X).max() == 1
    (bias + 1).tofile(tmp_path / "b")
    function = einc.compile(tmp_path / "model.onnx")
    assert function(X).max() == pickle.loads(pickle.dumps(function))(X).max() == 2


def test_imported_bytecode_is_whole(tools):
    expected = save(tools.folder / "model.onnx", 0)
    tools.shell("einc import model.onnx -o model.mlirbc && rm model.onnx")
    function = einc.compile(tools.folder / "model.mlirbc")
    assert function._program.size < 10_000
    np.testing.assert_array_equal(function(X), expected)


def test_cache_of_packed_weights(tools):
    np.save(tools.folder / "y.npy", save(tools.folder / "model.onnx", 0))
    np.save(tools.folder / "x.npy", X)
    script = """
        import einc, numpy as np
        function = einc.compile("model.onnx")
        assert np.array_equal(function(np.load("x.npy")), np.load("y.npy"))
        print(einc.count_compilations(), "/einc/weights/" in open("/proc/self/maps").read())"""

    def run(**environment):
        return tools.python(script, XDG_CACHE_HOME=str(tools.folder / "cache"), **environment)

    assert run(EINC_WEIGHT_CACHE_MIB="0") == "1 False"
    assert run() == "0 True"
    entry = max((tools.folder / "cache/einc/weights").iterdir(), key=os.path.getsize)
    assert not entry.stat().st_mode & 0o222
    entry.chmod(0o600)
    with open(entry, "r+b") as file:
        file.write(b"damage")
    assert run() == "0 True"
    expected = save(tools.folder / "model.onnx", 1)
    np.save(tools.folder / "y.npy", expected)
    assert run() == "0 True"


@pytest.fixture
def cached(tmp_path, monkeypatch):
    """Lists the entries of a weight cache that starts empty."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return lambda: sorted((tmp_path / "cache/einc/weights").iterdir())


@pytest.mark.parametrize("external", [False, True])
def test_write_through_a_mapping_is_seen(tmp_path, cached, external):
    (tmp_path / "next").mkdir()
    options = {"save_as_external_data": external, "location": "data"}
    name = "data" if external else "model.onnx"
    save(tmp_path / "model.onnx", 0, **options)
    mapped = np.memmap(tmp_path / name, np.uint8, "r+")
    # Only the first write to a page changes the file's times.
    for seed in range(1, 4):
        (tmp_path / "next" / name).unlink(missing_ok=True)
        expected = save(tmp_path / "next/model.onnx", seed, **options)
        mapped[:] = np.fromfile(tmp_path / "next" / name, np.uint8)
        np.testing.assert_array_equal(einc.compile(tmp_path / "model.onnx")(X), expected)
        assert len(cached()) == 1


def test_change_of_the_graph_alone_is_seen(tmp_path):
    save(path := tmp_path / "model.onnx", 0)
    mapped, at = np.memmap(path, np.uint8, "r+"), path.read_bytes().index(b"Add")
    results = []
    for operator in b"Add", b"Sub":
        mapped[at : at + 3] = list(operator)
        results.append(einc.compile(path)(0 * X))
    assert results[0].any()
    np.testing.assert_array_equal(results[1], -results[0])


def test_overwritten_file_with_its_time_restored_is_not_read(tmp_path):
    expected = save(path := tmp_path / "model.onnx", 0)
    function, before = einc.compile(path), path.stat()
    save(path, 1)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    with pytest.raises(einc.Error, match="file has changed"):
        pickle.dumps(function)
    np.testing.assert_array_equal(function(X), expected)


def test_function_keeps_its_weights_when_another_file_takes_the_name(tmp_path):
    expected = save(path := tmp_path / "model.onnx", 0)
    function = einc.compile(path)
    later = save(tmp_path / "later.onnx", 1)
    (tmp_path / "later.onnx").rename(path)
    np.testing.assert_array_equal(einc.compile(path)(X), later)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(function))(X), expected)


def test_only_copies_of_weights_that_are_gone_are_removed(tmp_path, cached):
    def load(name, seed):
        save(tmp_path / name, seed)
        einc.compile(tmp_path / name)
        return set(cached())

    kept = load("kept.onnx", 10)
    for seed in 11, 12:
        assert len(load("latest.onnx", seed) - kept) == 1
    (tmp_path / "latest.onnx").unlink()
    (tmp_path / "cache/einc/weights/unknown").write_text("an entry of another release")
    entries = load("other.onnx", 13)
    assert len(entries) == 2 and kept < entries

    shutil.copy(tmp_path / "kept.onnx", tmp_path / "copy.onnx")
    einc.compile(tmp_path / "copy.onnx")
    assert set(cached()) == entries


@pytest.mark.parametrize("is_still_loaded", [False, True])
@pytest.mark.parametrize("change", ["touch 1.onnx", "chmod 400 1.onnx", "mv 1.onnx 2.onnx"])
def test_copy_follows_its_file(tmp_path, cached, change, is_still_loaded):
    # Each case has weights of its own, since a process shares equal ones.
    seed = zlib.crc32(f"{change} {is_still_loaded}".encode())
    expected = save(tmp_path / "1.onnx", seed)
    functions = [einc.compile(tmp_path / "1.onnx")]
    if not is_still_loaded:
        functions.clear()
    (entry,) = cached()
    subprocess.run(change.split(), cwd=tmp_path, check=True)
    np.testing.assert_array_equal(einc.compile(tmp_path / change.split()[-1])(X), expected)
    save(tmp_path / "other.onnx", seed + 100)
    einc.compile(tmp_path / "other.onnx")
    assert len(cached()) == 2 and entry in cached()


def test_cache_leaves_as_much_free_as_it_holds(tools):
    (tools.folder / "disk").mkdir()
    mount = "mount -t tmpfs -o size=8m none disk"
    if subprocess.run(f"unshare -rm {mount}", shell=True, cwd=tools.folder).returncode:
        pytest.skip("this process may not have mounts of its own")
    for seed in range(7):
        save(tools.folder / f"{seed}.onnx", seed)
    (tools.folder / "load.py").write_text(
        "import einc, shutil\n"
        "for seed in range(7): einc.compile(f'{seed}.onnx')\n"
        "print(shutil.disk_usage('disk').used)"
    )
    script = f"unshare -rm sh -c '{mount} && XDG_CACHE_HOME=$PWD/disk python load.py'"
    assert 2 << 20 < int(tools.shell_with_python(script)) <= 4 << 20


def test_pickle_where_other_processes_may_not_see_our_files(tools):
    save(tools.folder / "model.onnx", 0)
    script = """
        import ctypes, pickle, einc
        PR_SET_DUMPABLE, PR_CAPBSET_DROP, CAP_SYS_PTRACE = 4, 24, 19
        ctypes.CDLL(None).prctl(PR_CAPBSET_DROP, CAP_SYS_PTRACE, 0, 0, 0)
        ctypes.CDLL(None).prctl(PR_SET_DUMPABLE, 0, 0, 0, 0)
        print(len(pickle.dumps(einc.compile("model.onnx"))) > 1 << 20)"""
    assert tools.python(script) == "True"


def test_host_may_close_the_descriptor_of_a_model(tools):
    save(tools.folder / "model.onnx", 0)
    script = """
        import os, pickle, einc
        function = einc.compile("model.onnx")
        before = pickle.dumps(function)
        os.closerange(3, 256)
        own = [os.open("model.onnx", os.O_RDONLY) for _ in range(8)]
        assert pickle.dumps(function) == before
        del function
        print({os.lseek(file, 0, os.SEEK_CUR) for file in own})"""
    assert tools.python(script) == "{0}"


CALLER = """
#include "model.h"
#include <stdio.h>
#include <unistd.h>
int main(void) {
  static float x[300] = {1}, y[1001];
  static EincCall call;
  int64_t from[] = {1, 300}, to[] = {1, 1001};
  if (chdir("/") || model_run(x, from, y, to, &call))
    puts(call.message);
  else
    printf("%g %g\\n", y[0], y[1000]);
}"""


@pytest.fixture
def answer(tools):
    """Saves a model and its caller, and gives what that must print."""
    save(tools.folder / "model.onnx", 0)
    first = einc.compile(tools.folder / "model.onnx")(np.eye(1, 300, dtype="f4"))[0]
    (tools.folder / "main.c").write_text(CALLER)
    return f"{first[0]:g} {first[1000]:g}"


@pytest.mark.unsanitized
@pytest.mark.links
def test_libraries(tools, answer):
    printed = tools.shell("""
        mkdir lib && einc compile model.onnx -o lib/libmodel.so
        cc -Ilib main.c -Llib -lmodel -Wl,-rpath,lib -o main && ./main
        einc compile model.onnx -o lib/libmodel.so --separate-weights && ./main
        test $(stat -c %s lib/libmodel.so) -lt 500000
        printf 'x' | dd of=lib/model.weights bs=1 seek=900000 conv=notrunc status=none && ./main
        printf 'x' | dd of=lib/model.weights bs=1 seek=20 conv=notrunc status=none && ./main
        truncate -s 1000 lib/model.weights && ./main
        rm lib/model.weights && ./main""").splitlines()
    assert printed[:2] == [answer] * 2
    causes = ["damaged", "another library", "cut short", "No such"]
    for line, cause in zip(printed[2:], causes, strict=True):
        assert "lib/model.weights: error: " in line and cause in line


@pytest.mark.unsanitized
@pytest.mark.links
def test_program_finds_its_weights_however_it_is_started(tools, answer):
    printed = tools.shell("""
        mkdir bin && einc compile model.onnx -o bin/model.o --separate-weights
        einc compile model.onnx -o other.o --separate-weights
        cc -Ibin main.c bin/model.o other.o -lm -o bin/main && PATH=$PWD/bin main
        ln -s bin/main link && ./link
        cc -static -Ibin main.c bin/model.o -lm -o bin/main && bin/main""")
    assert printed.splitlines() == [answer] * 3


@pytest.mark.unsanitized
@pytest.mark.links
def test_library_in_use_keeps_its_weights(tools):
    """Its files are overwritten in place, with as many bytes and with fewer, and are replaced."""
    save(tools.folder / "model.onnx", 0)
    save(tools.folder / "next.onnx", 1)
    (tools.folder / "small.mlir").write_text("func.func @main() { return }")
    tools.shell("""
        einc compile model.onnx -o libmodel.so --separate-weights
        einc compile next.onnx -o libnext.so --separate-weights
        mkdir hard soft && ln model.weights libmodel.so hard && ln -s ../model.weights soft""")
    script = """
        import ctypes, subprocess, numpy as np
        entry = ctypes.CDLL("./libmodel.so").model_entry

        def run():
            x, y = np.ones((1, 300), "f4"), np.ones((1, 1001), "f4")
            shapes = [np.array(x.shape), np.array(y.shape)]
            buffers = np.array([[a.ctypes.data, b.ctypes.data] for a, b in zip([x, y], shapes)])
            assert entry(buffers.ctypes, buffers[1:].ctypes, ctypes.create_string_buffer(4096)) == 0
            return y

        before = run()
        commands = ["cp next.weights model.weights", "cp small.mlir model.weights"]
        for folder in "hard", "soft", ".":
            commands.append(f"einc compile small.mlir -o {folder}/libmodel.so --separate-weights")
        for command in commands:
            subprocess.run(command.split(), check=True)
            print((run() == before).all())"""
    assert tools.python(script).split() == ["True"] * 5
    assert (tools.folder / "model.weights").read_bytes().startswith(b"einc weights")


@pytest.mark.unsanitized
@pytest.mark.links
def test_library_needs_only_libc_and_frees_its_weights(tools):
    save(tools.folder / "model.onnx", 0)
    needed = tools.shell("""
        einc compile model.onnx -o libmodel.so --separate-weights
        readelf -d libmodel.so | grep NEEDED | grep -o 'lib[a-z_+]*[.]so'""")
    assert set(needed.split()) == {"libc.so"}
    script = """
        import _ctypes, ctypes, mmap, numpy as np
        library = ctypes.CDLL("./libmodel.so")
        x, y = np.ones((1, 300), "f4"), np.ones((1, 1001), "f4")
        shapes, call = [np.array(x.shape), np.array(y.shape)], ctypes.create_string_buffer(4096)
        buffers = [np.array([a.ctypes.data, b.ctypes.data]) for a, b in zip([x, y], shapes)]
        assert library.model_entry(buffers[0].ctypes, buffers[1].ctypes, call) == 0

        def count_bytes():
            return int(open("/proc/self/statm").read().split()[0]) * mmap.PAGESIZE

        before = count_bytes()
        _ctypes.dlclose(library._handle)
        print(before - count_bytes())"""
    # The stacks of further threads would be freed too.
    freed = int(tools.python(script, EINC_NUM_THREADS="1"))
    assert freed >= (tools.folder / "model.weights").stat().st_size
