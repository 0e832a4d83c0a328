"""How `einc run` finds its program, and what it leaves behind."""

import resource
import subprocess

import numpy as np
import pytest
from conftest import BIN, tool_environment

HALVES = """func.func @halves(%x: tensor<?xf32>) -> tensor<2x?xf32> {
  %y = ein.reshape %x to [2, -1] : (tensor<?xf32>) -> tensor<2x?xf32>
  return %y : tensor<2x?xf32>
}
"""
TWICE = """func.func @main(%x: tensor<?xf32>) -> (tensor<?xf32>, tensor<?xf32>) {
  return %x, %x : tensor<?xf32>, tensor<?xf32>
}
"""
VECTOR = np.arange(4, dtype=np.float32)


def names(folder):
    return sorted(path.name for path in folder.iterdir())


def test_prints_without_an_output_file(tools):
    done = tools.start_run(HALVES, [VECTOR / 2], [])
    assert done.stdout == "tensor<2x2xf32>\n[[0, 0.5],\n [1, 1.5]]\n"


def test_abridges_a_large_result(tools):
    done = tools.start_run(HALVES, [np.arange(2000, dtype=np.float32)], [])
    assert done.stdout.splitlines()[1] == "[[0, 1, 2, ..., 997, 998, 999],"


@pytest.mark.parametrize("name", ["my résumé", "100%", "%s%n", "error: 1"])
def test_unusual_paths(tools, name):
    folder = tools.folder / name
    folder.mkdir()
    program, given, result = (folder / f"{name}{end}" for end in (".mlir", ".npy", " 2.npy"))
    program.write_text(HALVES)
    np.save(given, VECTOR)
    done = tools.call("einc", "run", program, given, "-o", result)
    assert done.returncode == 0, done.stderr
    np.testing.assert_array_equal(np.load(result), VECTOR.reshape(2, 2))
    message = tools.fail(program, VECTOR[:3], flags=["--no-specialize"])
    assert message.startswith(f"{program}:2:8: error: cannot reshape [3]")


@pytest.mark.parametrize("start", ["", "\ufeff"])
def test_text_from_windows(tools, start):
    path = tools.folder / "windows.mlir"
    path.write_bytes((start + "// A comment\n" + HALVES).replace("\n", "\r\n").encode())
    np.testing.assert_array_equal(tools.run(path, VECTOR)[0], VECTOR.reshape(2, 2))
    assert tools.fail(path, VECTOR[:3]).startswith(f"{path}:3:8: error: ")


def test_bytecode_keeps_its_locations(tools):
    (tools.folder / "case.mlir").write_text(HALVES)
    tools.call("my-opt", "case.mlir", "--emit-bytecode", "-o", "case.mlirbc")
    path = tools.folder / "case.mlirbc"
    np.testing.assert_array_equal(tools.run(path, VECTOR)[0], VECTOR.reshape(2, 2))
    assert tools.fail(path, VECTOR[:3]).startswith("case.mlir:2:8: error: ")
    path.write_bytes(path.read_bytes()[:-9])
    assert tools.fail(path, VECTOR).startswith(f"{path}: error: ")


def test_choice_of_entry(tools):
    source = HALVES + HALVES.replace("@halves", "@other")
    assert tools.fail(source, VECTOR) == (
        "case.mlir: error: there is no function @main; "
        "name one of these as the entry: halves other\n"
    )
    assert tools.run(source, VECTOR, flags=["--entry", "other"])[0].shape == (2, 2)
    assert len(tools.run(source + TWICE, VECTOR, results=2)) == 2
    assert "no function @absent" in tools.fail(source, VECTOR, flags=["--entry=absent"])


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["in0.npy"], "case.mlir: error: @halves takes 1 argument, but got 2"),
        (["-o=a.npy", "-o=b.npy"], "an -o for each of the 1 results of @halves, but got 2"),
        (["-o=absent/a.npy"], "absent/a.npy: error: cannot write: No such file"),
        (["-o=."], ".: error: cannot write: Is a directory"),
        (["--threads=0"], "--threads must be from 1"),
        (["--cpu=abacus"], "abacus"),
    ],
)
def test_wrong_arguments(tools, flags, message):
    assert message in tools.fail(HALVES, VECTOR, flags=flags)
    assert names(tools.folder) == ["case.mlir", "in0.npy"]


def test_missing_files(tools):
    assert tools.fail(tools.folder / "absent.mlir").endswith(
        "absent.mlir: error: No such file or directory\n"
    )
    assert tools.fail(HALVES, flags=["absent.npy"]).startswith("absent.npy: error: No such file")


@pytest.mark.parametrize("again", ["a.npy", "./a.npy"])
def test_one_file_for_two_results(tools, again):
    message = tools.fail(TWICE, VECTOR, flags=["-o=a.npy", f"-o={again}"])
    assert message == f"{again}: error: cannot write: it is named for more than one result\n"
    assert names(tools.folder) == ["case.mlir", "in0.npy"]


def test_files_of_another_kind(tools):
    np.save(tools.folder / "x.npy", VECTOR)
    (tools.folder / "wide.mlir").write_text(HALVES, encoding="utf-16")
    for path in (tools.folder / "x.npy", tools.folder / "wide.mlir"):
        assert tools.fail(path).startswith(f"{path}: error: expected MLIR as UTF-8 text")


def test_explain_checks_the_element_type(tools):
    tools.fail(HALVES, VECTOR.astype(int))
    message = tools.call("einc", "explain", "case.mlir", "in0.npy").stderr
    assert message.startswith("in0.npy: error: argument 0 of @halves must be a tensor<?xf32>")


def test_import_never_replaces_a_model(tools, root):
    model = (root / "fuzz/corpus/onnx/views.onnx").read_bytes()
    (tools.folder / "model.onnx").write_bytes(model)
    done = tools.call("einc", "import", "model.onnx", "-o", "model.onnx")
    assert done.returncode == 1 and "cannot end in .onnx" in done.stderr
    assert (tools.folder / "model.onnx").read_bytes() == model


@pytest.mark.parametrize("flags", [[], ["--no-specialize"]])
def test_failed_run_leaves_the_old_output(tools, flags):
    (tools.folder / "out.npy").write_text("old")
    message = tools.fail(HALVES, VECTOR[:3], flags=[*flags, "-o=out.npy"])
    assert "3 elements do not divide by 2" in message
    assert (tools.folder / "out.npy").read_text() == "old"


def test_outputs_are_written_all_or_none(tools):
    tools.fail(TWICE, VECTOR, flags=["-o=first.npy", "-o=absent/second.npy"])
    assert names(tools.folder) == ["case.mlir", "in0.npy"]


def test_full_disk_leaves_the_old_output(tools):
    tools.run(HALVES, np.zeros(4096, np.float32))
    (tools.folder / "out0.npy").write_text("old")
    done = tools.call(
        *["einc", "run", "case.mlir", "in0.npy", "-o", "out0.npy"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)),
    )
    assert done.returncode == 1
    assert done.stderr == "out0.npy: error: cannot write: File too large\n"
    assert (tools.folder / "out0.npy").read_text() == "old"
    assert names(tools.folder) == ["case.mlir", "in0.npy", "out0.npy"]


@pytest.mark.parametrize("job", ["run", "explain"])
def test_printing_to_a_full_disk(tools, job):
    tools.run(HALVES, VECTOR)
    command = [BIN / "einc", job, "case.mlir", "in0.npy"]
    with open("/dev/full", "w") as full:
        done = subprocess.run(
            command, cwd=tools.folder, stdout=full, stderr=subprocess.PIPE, env=tool_environment()
        )
    assert done.returncode == 1
    assert done.stderr == b"einc: error: cannot print the results: No space left on device\n"


def test_output_keeps_its_link_and_its_mode(tools):
    target = tools.folder / "target.npy"
    target.touch(0o600)
    (tools.folder / "out0.npy").symlink_to(target)
    tools.run(HALVES, VECTOR)
    assert np.load(target).shape == (2, 2)
    assert target.stat().st_mode & 0o777 == 0o600
