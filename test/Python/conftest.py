import os
import re
import shutil
import subprocess
import sys
import textwrap
import zlib
from collections import defaultdict
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).parents[2]
# With `EINC_BUILD_DIR=installed`, the tests take the package and the tools of their environment.
BUILD = Path(os.environ.get("EINC_BUILD_DIR", ROOT / "build"))
INSTALLED = str(BUILD) == "installed"
BIN = Path(sys.executable).parent if INSTALLED else BUILD / "bin"
PATH = os.pathsep.join([str(BIN), str(Path(sys.executable).parent), os.environ["PATH"]])
SANITIZED = not INSTALLED and "EINC_SANITIZE:BOOL=ON" in (BUILD / "CMakeCache.txt").read_text()
CPUS = ["native"] + ["haswell"] * ("avx2" in Path("/proc/cpuinfo").read_text())

# How many random programs each generator draws, in a whole run and with `--sample`.
PROGRAMS, SAMPLED_PROGRAMS = 60, 6
# The most values that `--sample` takes from one list, unless the test is marked `sampled(count)`.
# These limits keep `./dev test` within five minutes on two cores.
SAMPLED_VALUES = 48
SEEDS = {"program_seed", "costly_seed"}

# NumPy's BLAS would start threads in every process, which spin while other tests need the cores.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

if not INSTALLED:
    sys.path.insert(0, str(BUILD / "python"))
    os.environ["PYTHONPATH"] = str(BUILD / "python")


def pytest_addoption(parser):
    parser.addoption("--sample", action="store_true", help="run only some cases of each sweep")
    parser.addoption("--programs", type=int, help="how many random programs to run")
    parser.addoption("--first-seed", type=int, default=0, help="the first random program's seed")


def pytest_configure(config):
    if config.option.programs is None:
        config.option.programs = SAMPLED_PROGRAMS if config.option.sample else PROGRAMS


def pytest_generate_tests(metafunc):
    first = metafunc.config.getoption("first_seed")
    count = metafunc.config.getoption("programs")
    for name, share in ("program_seed", count), ("costly_seed", (count + 1) // 2):
        if name in metafunc.fixturenames:
            metafunc.parametrize(name, range(first, first + share))


def list_choices(case):
    """The value that a case takes from each `parametrize` mark and each parametrized fixture."""
    # Values may be arrays, which do not compare, but all cases share the same objects.
    values = {name: id(value) for name, value in case.callspec.params.items()}
    choices = []
    for mark in case.iter_markers("parametrize"):
        names = mark.args[0]
        names = re.findall(r"\w+", names) if isinstance(names, str) else names
        choices.append(tuple(values.pop(name) for name in names))
    return [*choices, *values.values()]


def sample_cases(cases):
    """Cases of one test that take every value of each parameter, but not every combination.

    Of a long list, only evenly spaced values are taken, since neighbours tend to be alike.
    """
    if len(cases) == 1 or SEEDS & set(cases[0].fixturenames):
        return cases
    # A checksum mixes the combinations, and does so alike in every process.
    mixed = sorted(cases, key=lambda case: zlib.crc32(case.name.encode()))
    choices = {case: set(enumerate(list_choices(case))) for case in mixed}
    mark = cases[0].get_closest_marker("sampled")
    limit = mark.args[0] if mark else SAMPLED_VALUES
    missing = set()
    for position, column in enumerate(zip(*map(list_choices, cases), strict=True)):
        values = list(dict.fromkeys(column))
        count = min(len(values), limit)
        missing |= {(position, values[i * len(values) // count]) for i in range(count)}
    sample = []
    while missing:
        sample.append(max(mixed, key=lambda case: len(choices[case] & missing)))
        missing -= choices[sample[-1]]
    return sample


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config, items):
    if not config.option.sample:
        return
    tests = defaultdict(list)
    for item in items:
        tests[item.parent, item.originalname].append(item)
    kept = {case for cases in tests.values() for case in sample_cases(cases)}
    config.hook.pytest_deselected(items=[item for item in items if item not in kept])
    items[:] = [item for item in items if item in kept]


def pytest_terminal_summary(terminalreporter, config):
    if config.option.sample:
        terminalreporter.write_line(
            "This sample left out most random seeds, and cases of the large sweeps. "
            "To run them, add --all to ./dev test."
        )


def pytest_runtest_setup(item):
    if item.get_closest_marker("links") and not shutil.which("cc"):
        pytest.skip("there is no C compiler")
    if SANITIZED and item.get_closest_marker("unsanitized"):
        pytest.skip("a sanitizer changes how programs link and allocate, and slows them")


def tool_environment():
    """A sanitized tool needs no preloaded runtime, as Python does, and must not leak."""
    if not SANITIZED:
        return dict(os.environ)
    options = "allow_user_poisoning=0:allocator_may_return_null=1"
    return os.environ | {"LD_PRELOAD": "", "ASAN_OPTIONS": options}


class Tools:
    """Runs the built tools in a scratch folder."""

    def __init__(self, folder):
        self.folder = folder

    def call(self, tool, *arguments, **options):
        command = [BIN / tool, *map(str, arguments)]
        options = {"text": True, "timeout": 300, "env": tool_environment()} | options
        return subprocess.run(command, cwd=self.folder, capture_output=True, **options)

    def shell(self, script, **environment):
        """What a script prints, with the tools on its path."""
        environment = tool_environment() | {"PATH": PATH} | environment
        done = subprocess.run(
            ["bash", "-euo", "pipefail", "-c", script],
            cwd=self.folder,
            env=environment,
            capture_output=True,
            text=True,
            timeout=600,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def shell_with_python(self, script, **environment):
        """Like `shell`, but keeps the sanitizer's runtime that Python needs preloaded."""
        return self.shell(script, **(os.environ | environment | {"PATH": PATH}))

    def python(self, script, **environment):
        """What a script prints in a new process."""
        (self.folder / "script.py").write_text(textwrap.dedent(script))
        return self.shell_with_python("python script.py", **environment).strip()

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

    def explain_workspace(self, arguments):
        """The bytes of workspace that `einc explain` reports."""
        report = self.shell(f"einc explain {arguments}")
        number, unit = re.search(r"workspace (\S+) (\w+)", report).groups()
        return float(number) * 1024 ** ["B", "KiB", "MiB", "GiB"].index(unit)


@pytest.fixture
def tools(tmp_path):
    return Tools(tmp_path)


@pytest.fixture(autouse=True, scope="session")
def _private_cache(tmp_path_factory):
    os.environ["XDG_CACHE_HOME"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture
def threads():
    """Sets the number of threads, for one test."""
    import einc

    before = einc.get_num_threads()
    yield einc.set_num_threads
    einc.set_num_threads(before)


@pytest.fixture
def policy():
    """Sets the compile policy, for one test."""
    import einc

    before = einc.get_compile_policy()
    yield einc.set_compile_policy
    einc.set_compile_policy(before)


@pytest.fixture
def build():
    if INSTALLED:
        pytest.skip("there is no build folder")
    return BUILD


@pytest.fixture
def root():
    return ROOT
