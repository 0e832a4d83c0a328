"""Generated functions mean under `einc.jit` what they mean in NumPy, or are refused by name."""

import itertools
import re

import einc
import numpy as np
import pytest
from einc._jit import trace
from random_function import Function, make, quietly
from random_function_steps import STEPS

ERRORS = (IndexError, TypeError, ValueError, OverflowError)


def observe(function, jit):
    """Runs it on new data, and returns its arrays by name, and all else that a caller sees."""
    names = {"np": np, "make": make}
    exec(compile(function.write_source(), "<generated>", "exec"), names)
    code, arguments, data = names["prepare"]()
    arrays = {name: value for name, value in data.items() if re.fullmatch(r"[abg]\d+", name)}
    try:
        results = quietly(jit(code), *arguments)
    except ERRORS as error:
        if isinstance(error, einc.JitError) or not function.fails:
            raise
        return arrays, {"error": next(kind for kind in ERRORS if isinstance(error, kind))}
    arrays |= {f"result {x}": value for x, value in zip(function.results, results, strict=True)}
    facts = {
        name: (type(x).__name__.replace("longlong", "int64"), x.dtype, x.shape)
        for name, x in arrays.items()
    }
    facts |= {("writeable", name): x.flags.writeable for name, x in arrays.items() if x.size}
    for (first, x), (second, y) in itertools.combinations(arrays.items(), 2):
        if np.shares_memory(x, y):
            facts[first, second] = "is" if x is y and first[0] != "r" else "shares"
    return arrays, facts


def check_function(seed):
    """Returns whether it was compiled."""
    function = Function(seed, STEPS)
    context = f"seed {seed}:\n{function.write_source()}"
    expected, expected_facts = observe(function, lambda code: code)
    latest = []
    compiled = einc.jit(lambda *arguments: latest[-1](*arguments))
    # The second call repeats the steps of the first.
    for _ in range(2):
        try:
            actual, facts = observe(function, lambda code: latest.append(code) or compiled)
        except einc.JitError as error:
            assert function.may_be_refused or function.fails, f"{error}\n{context}"
            assert re.match(r"<generated>:\d+: error: \S", str(error))
            return False
        except Exception as error:
            error.add_note(context)
            raise
        assert facts == expected_facts, f"{facts.items() ^ expected_facts.items()}\n{context}"
        for name, value in expected.items():
            if error := function.get_error(name.removeprefix("result ")):
                np.testing.assert_allclose(
                    actual[name], value, 0, error, True, f"{name}, {context}"
                )
            else:
                np.testing.assert_array_equal(actual[name], value, f"{name}, {context}")
    return True


def test_random_functions(program_seed, monkeypatch):
    if program_seed % 5 == 0:
        # Integers become inputs, as they do once they have changed a few times.
        monkeypatch.setattr(trace, "MAX_BRANCHES", 0)
    if not check_function(program_seed):
        pytest.skip("it is refused by name")
