"""Which cases `--sample` leaves out. Without it, none may be lost."""

import re
from pathlib import Path

import pytest
from conftest import PROGRAMS, SAMPLED_PROGRAMS, SAMPLED_VALUES

TESTS = """
import pytest
@pytest.fixture(params="xy")
def mode(request): ...
def test_plain(): ...
def test_random(program_seed): ...
@pytest.mark.parametrize("number", range(1000))
def test_long(number): ...
@pytest.mark.sampled(2)
@pytest.mark.parametrize("number", range(10))
def test_costly(number): ...
@pytest.mark.parametrize("letter", "abc")
@pytest.mark.parametrize(("left", "right"), [(0, 0), (0, 1), (1, 0), (1, 1)])
def test_product(mode, letter, left, right): ...
"""


@pytest.fixture
def collect(tools):
    """The names of the cases that pytest would run of each test."""
    (tools.folder / "test_cases.py").write_text(TESTS)

    def list_cases(flags):
        command = f"python -m pytest -q -p conftest --collect-only {flags}"
        listing = tools.shell(command, PYTHONPATH=str(Path(__file__).parent))
        assert "test_plain" in listing
        assert ("left out" in listing) == ("--sample" in flags)
        tests = "random", "long", "costly", "product"
        return [re.findall(rf"test_{test}\[(.*)\]", listing) for test in tests]

    return list_cases


def test_every_case_runs_by_default(collect):
    assert list(map(len, collect(""))) == [PROGRAMS, 1000, 10, 24]


def test_sample_takes_every_value_of_short_lists(collect):
    seeds, numbers, costly, products = collect("--sample")
    assert (len(seeds), len(numbers)) == (SAMPLED_PROGRAMS, SAMPLED_VALUES)
    assert int(numbers[-1]) > 900
    assert costly == ["0", "5"]
    assert len(products) < 8
    modes, pairs, letters = zip(*((x[0], x[2:5], x[6]) for x in products), strict=True)
    assert [len(set(values)) for values in (modes, pairs, letters)] == [2, 4, 3]


def test_sample_keeps_what_is_asked_for(collect):
    seeds, numbers, *_ = collect("--sample --programs 200 -k 'plain or random or 777'")
    assert (len(seeds), numbers) == (200, ["777"])
