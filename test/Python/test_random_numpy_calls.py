"""Generated calls mean in Einc what they mean in NumPy, whether Einc is called or installed."""

import einc
import numpy as np
import pytest
from einc._arrays import belong_to_numpy
from random_numpy_call import make_call, observe

CALLS_PER_SEED = 50


@pytest.fixture(autouse=True)
def _prebuilt_kernels(policy):
    policy("never")


def numpy_obeying_order(*arguments, **options):
    """The one intended difference: NumPy ignores the order of a view."""
    result = np.einsum(*arguments, **options)
    if options.get("order") in list("CFcf") and "out" not in options:
        is_array = isinstance(result, np.ndarray)
        return np.asanyarray(result, order=options["order"]) if is_array else result
    return result


def installed(*arguments, **options):
    with einc.install():
        return np.einsum(*arguments, **options)


def takes_steps_in_other_types(call):
    """With `optimize`, each of NumPy's steps has its own type, in which it wraps or saturates.

    `einc.einsum` computes all steps in one type, and so gives the values of `optimize=False`.
    """
    if call.options.get("optimize", False) is False:
        return False
    values = [*call.operands, *([call.options["out"]] if "out" in call.options else [])]
    dtypes = {np.asarray(value).dtype for value in values}
    dtypes |= {np.dtype(call.options["dtype"])} if call.options.get("dtype") else set()
    return len(dtypes) > 1


@pytest.mark.parametrize("einsum", [einc.einsum, installed])
def test_random_calls(program_seed, einsum):
    for seed in range(CALLS_PER_SEED * program_seed, CALLS_PER_SEED * (program_seed + 1)):
        check_call(seed, einsum)


def check_call(seed, einsum):
    theirs, ours = (make_call(seed, only_in_numpy=einsum is installed) for _ in range(2))
    expected, expected_facts = observe(numpy_obeying_order, theirs)
    actual, actual_facts = observe(einsum, ours)
    context = f"seed {seed}: {ours.arguments} {ours.options}"
    # What NumPy does then depends on its order of steps, which Einc need not share.
    has_own_steps = einsum is not installed and takes_steps_in_other_types(ours)
    if (
        has_own_steps
        and len(ours.operands) > 2
        and TypeError in (actual_facts.get("error"), expected_facts.get("error"))
    ):
        return
    if einsum is not installed and "optimize" in ours.options:
        # NumPy's last step chooses the layout, and between a scalar and an array of rank 0.
        for facts in actual_facts, expected_facts:
            facts.pop("axis order", None)
            if facts.get("shape") == () and not facts["is out"]:
                for name in "type", "writeable", "mask", "shares":
                    facts.pop(name, None)
    assert actual_facts == expected_facts, context
    has_own_steps &= len(ours.operands) > 1
    if has_own_steps and actual is not None and not belong_to_numpy(ours.operands):
        unoptimized = make_call(seed, only_in_numpy=False)
        unoptimized.options.update(optimize=False, casting="unsafe")
        expected, _ = observe(np.einsum, unoptimized)
    np.testing.assert_array_equal(actual, expected, context)
