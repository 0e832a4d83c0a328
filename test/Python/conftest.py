import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).parents[2]
BIN = Path(os.environ.get("EINC_BUILD_DIR", ROOT / "build")) / "bin"


def pytest_addoption(parser):
    parser.addoption("--programs", type=int, default=60, help="how many random programs to run")
    parser.addoption("--first-seed", type=int, default=0, help="the first random program's seed")


def pytest_generate_tests(metafunc):
    if "program_seed" in metafunc.fixturenames:
        first = metafunc.config.getoption("first_seed")
        count = metafunc.config.getoption("programs")
        metafunc.parametrize("program_seed", range(first, first + count))


class Tools:
    """Runs the built tools in a scratch folder."""

    def __init__(self, folder):
        self.folder = folder

    def call(self, tool, *arguments, **options):
        command = [BIN / tool, *map(str, arguments)]
        options = {"text": True, "timeout": 300} | options
        return subprocess.run(command, cwd=self.folder, capture_output=True, **options)

    def start_run(self, source, arrays, flags):
        if isinstance(source, str):
            (self.folder / "case.mlir").write_text(source)
            source = "case.mlir"
        names = [f"in{index}.npy" for index in range(len(arrays))]
        for name, array in zip(names, arrays, strict=True):
            np.save(self.folder / name, array)
        return self.call("einc", "run", source, *names, *flags)

    def run(self, source, *arrays, flags=(), results=1):
        """The results of `einc run` on MLIR text or a path."""
        names = [f"out{index}.npy" for index in range(results)]
        done = self.start_run(source, arrays, [*flags, *(f"-o={name}" for name in names)])
        assert done.returncode == 0, done.stderr
        return [np.load(self.folder / name) for name in names]

    def fail(self, source, *arrays, flags=()):
        """The message with which `einc run` refuses."""
        done = self.start_run(source, arrays, flags)
        assert (done.returncode, done.stdout) == (1, ""), done.stderr
        return done.stderr


@pytest.fixture
def tools(tmp_path):
    return Tools(tmp_path)


@pytest.fixture
def root():
    return ROOT
