"""`einc.install()` and `python -m einc`, as a program that knows nothing of Einc sees them."""

import inspect
import itertools
import pickle
import signal
import subprocess
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import dask.array as da
import einc
import ml_dtypes
import numpy as np
import pytest
from numpy import einsum as imported_earlier

# Einc sums halves in single precision. NumPy's own loops stop counting them at 2048.
HALVES = np.ones((4096, 2), np.float16)
PROBE = "np.einsum('ij->j', np.ones((4096, 2), 'f2'))[0] == 4096"


def is_served(einsum=np.einsum, **options):
    return einsum("ij->j", HALVES, **options)[0] == 4096


def test_serves_names_that_were_imported_earlier():
    assert not is_served()
    with einc.install():
        assert is_served() and is_served(imported_earlier)
        assert is_served(optimize=True) and is_served(dtype="f2", order="F")
        assert np.einsum(HALVES, [0, 1], [1])[0] == 4096
    assert not is_served() and not is_served(imported_earlier)


def test_lasts_until_every_installation_is_undone():
    finders, first, second = list(sys.meta_path), einc.install(), einc.install()
    first.undo()
    first.undo()
    assert is_served()
    with pytest.raises(KeyError), second:
        raise KeyError
    assert not is_served() and sys.meta_path == finders


def test_threads_install_and_undo_at_once():
    def work(_):
        with einc.install():
            return is_served()

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(work, range(200)))
    assert not is_served()


def test_the_function_stays_the_same_object():
    def describe():
        text = inspect.signature(np.einsum), inspect.getsource(np.einsum), np.einsum.__doc__
        return np.einsum, pickle.dumps(np.einsum), text

    before = describe()
    with einc.install():
        assert describe() == before
        lazy = np.einsum("ij->j", da.from_array(HALVES))
        assert isinstance(lazy, da.Array) and lazy.compute()[0] == 4096
    assert describe() == before


def test_numpy_decides_what_is_refused():
    thirds, ones = np.full(5000, Fraction(1, 3)), np.ones(5000)
    with einc.install():
        assert np.einsum("i,i", thirds, thirds) == Fraction(5000, 9)
        assert np.einsum("i,i", ones, ones, dtype=np.longdouble).dtype == np.longdouble
        for arguments in [("1,1", ones, ones), ("...->", ones), (ones, [52], [])]:
            with pytest.raises(ValueError) as caught:
                np.einsum(*arguments)
            assert caught.type is ValueError
        with pytest.raises(TypeError):
            np.einsum("i->", ones.astype(ml_dtypes.bfloat16))


class Tagged(np.ndarray):
    """A subclass that overrides nothing."""


@pytest.mark.parametrize("kind", [np.ndarray, np.memmap, Tagged])
def test_small_operands_and_plain_subclasses_are_served(kind):
    # In half precision, 2048 + 1 is 2048.
    x = np.array([[2048, 2048], [1, 1], [1, 1]], "f2").view(kind)
    assert np.einsum(x, [0, 1], [1])[0] == 2048
    assert einc.einsum(x, [0, 1], [1])[0] == 2050
    with einc.install():
        assert np.einsum(x, [0, 1], [1])[0] == 2050


def test_the_class_follows_the_given_path():
    # Whether NumPy keeps a subclass depends on the order of its steps.
    operands = np.ones((2, 3)), np.ones((3, 4)), np.ones(()).view(Tagged)
    classes = set()
    for first in [0, 1], [0, 2], [1, 2]:
        path = ["einsum_path", first, [0, 1]]
        for equation in "ij,jk,->ik", "ij,kl,->i":
            expected = type(np.einsum(equation, *operands, optimize=path))
            assert type(einc.einsum(equation, *operands, optimize=path)) is expected
            classes.add(expected)
    assert classes == {np.ndarray, Tagged}


def test_the_layout_follows_numpy_s_own_path():
    rng = np.random.default_rng(0)
    for count in [2, 3, 4, 12] * 5:
        sizes = rng.integers(2, 9, count + 1)
        pairs = [(np.ones(sizes[n : n + 2]), [n, n + 1]) for n in range(count)]
        arguments = [
            *(part for pair in pairs for part in pair),
            rng.permutation([0, count]).tolist(),
        ]
        expected = np.einsum(*arguments, optimize=True)
        with einc.install():
            assert np.einsum(*arguments, optimize=True).strides == expected.strides


@pytest.mark.parametrize("equation", ["abx,xcy,yd->abcd", "xab,xyc,dy->dcab", "ab,c,d->cadb"])
def test_the_layout_follows_the_extents(equation):
    terms = equation.partition("->")[0].split(",")
    for extents in itertools.permutations([2, 3, 4, 5]):
        sizes = dict(zip("abcd", extents, strict=True), x=3, y=3)
        operands = [np.ones([sizes[label] for label in term]) for term in terms]
        expected = np.einsum(equation, *operands, optimize=True)
        with einc.install():
            assert np.einsum(equation, *operands, optimize=True).strides == expected.strides


def test_a_diagonal_is_not_column_major():
    x = np.ones((3, 3), order="F")
    assert einc.einsum("ii,jk->ijk", x, x, order="A").flags.c_contiguous
    assert einc.einsum("ij,jk->ijk", x, x, order="A").flags.f_contiguous


@pytest.mark.parametrize("optimize", [False, True])
@pytest.mark.parametrize("error", [RuntimeError, einc.Error])
def test_an_exception_from_a_signal_handler_arrives(policy, optimize, error):
    def interrupt(*_):
        raise error("time is up")

    policy("never")
    x = np.zeros((200, 200))
    previous = signal.signal(signal.SIGVTALRM, interrupt)
    try:
        with einc.install(), pytest.raises(error, match="time is up"):
            signal.setitimer(signal.ITIMER_VIRTUAL, 0.02)
            while signal.getitimer(signal.ITIMER_VIRTUAL)[0]:
                np.einsum("ab,bc,cd->ad", x, x, x, optimize=optimize)
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, previous)


def test_overflow_is_reported_where_numpy_reports_it():
    large = np.full((2, 2), 1e308)
    with einc.install(), np.errstate(all="raise"):
        assert np.isinf(np.einsum("ij,jk", large, large)).all()
        with pytest.raises(FloatingPointError):
            np.einsum("ij,jk", large, large, optimize=True)


def test_an_out_that_repeats_elements_gets_numpy_s_sums():
    ones = np.ones((2, 2))
    ours, theirs = (np.lib.stride_tricks.as_strided(np.zeros(2), (2, 2), (0, 8)) for _ in range(2))
    np.einsum("ij,jk", ones, ones, out=theirs)
    with einc.install():
        np.einsum("ij,jk", ones, ones, out=ours)
    np.testing.assert_array_equal(ours, theirs)


def test_libraries_are_served_once_the_program_imports_them(tools, tmp_path):
    (tmp_path / "host.py").write_text("def double(x, *, factor=2):\n    return factor * x\n")
    (tmp_path / "replacer.py").write_text("import host\nREPLACEMENTS = {host.double: str}\n")
    for first in "host", "replacer":
        printed = tools.python(f"""
            import sys, einc
            einc._install._REPLACERS["host"] = "replacer"
            with einc.install():
                print(sorted({{"torch", "einops", "host"}} & set(sys.modules)))
                import {first}, host
                from host import double
                print(repr(double(3)), type(host.__loader__).__name__)
            print(double(3))""")
        assert printed.splitlines() == ["[]", "'3' SourceFileLoader", "6"]


def test_a_library_that_cannot_be_served_still_runs(tools, tmp_path):
    (tmp_path / "einops.py").write_text("answer = 42\n")
    printed = tools.python("""
        import einc, warnings
        with einc.install(), warnings.catch_warnings(record=True) as caught:
            import einops
        print(einops.answer, caught[0].message)""")
    assert printed.startswith("42 einc cannot serve einops")


def run_both(folder, *arguments):
    """The status and the output of a command, with and without `-m einc`."""
    runs = [
        subprocess.run(
            [sys.executable, *flags, *arguments], cwd=folder, capture_output=True, text=True
        )
        for flags in (["-m", "einc"], [])
    ]
    return [(run.returncode, run.stdout, run.stderr) for run in runs]


SURROUNDINGS = """
    import atexit, multiprocessing, pickle, sys

    def square(x):
        return x * x

    if __name__ == "__main__":
        print(sys.argv, sys.path, __file__, __package__, __spec__ and __spec__.name)
        print(sorted(globals()), type(__loader__), type(__builtins__))
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            print(pool.map(square, [3]))
        atexit.register(lambda: print(pickle.dumps(square)))
        sys.exit(3)
"""


@pytest.mark.parametrize("target", [["app/tool.py"], ["-m", "app.tool"], ["app"]])
def test_a_program_finds_the_usual_surroundings(tmp_path, target):
    (tmp_path / "app").mkdir()
    (tmp_path / "app/tool.py").write_text(textwrap.dedent(SURROUNDINGS))
    (tmp_path / "app/__main__.py").write_text("import sys; print(sys.argv, sys.path); sys.exit(3)")
    ours, plain = run_both(tmp_path, *target, "-m", "--help")
    assert ours == plain and ours[0] == 3


@pytest.mark.parametrize(
    "source", ["def f():\n    1 / 0\nf()", "def", "raise KeyboardInterrupt", "exit('no')"]
)
def test_a_program_fails_as_it_would(tmp_path, source):
    (tmp_path / "tool.py").write_text(source + "\n")
    ours, plain = run_both(tmp_path, "tool.py")
    assert ours == plain and ours[0] != 0


def test_a_program_and_its_forked_workers_are_served(tmp_path):
    (tmp_path / "tool.py").write_text(
        "import multiprocessing, numpy as np\n"
        f"def probe(): return {PROBE}\n"
        "with multiprocessing.get_context('fork').Pool(1) as pool:\n"
        "    print(probe(), pool.apply(probe))"
    )
    assert [run[1] for run in run_both(tmp_path, "tool.py")] == ["True True\n", "False False\n"]


def test_a_missing_script(tmp_path):
    (status, _, message), (expected, _, _) = run_both(tmp_path, "absent.py")
    assert status == expected and "absent.py" in message
