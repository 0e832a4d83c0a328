"""Random calls of `einc.torch` and `einc.einops` must mean what PyTorch's and einops' do.

Values, types, aliasing and the types of errors are compared.
"""

import contextlib
import functools
import random

import numpy as np
import pytest

torch = pytest.importorskip("torch")
einops = pytest.importorskip("einops")

import einc.einops  # noqa: E402
import einc.torch  # noqa: E402
import random_torch  # noqa: E402
from torch._dynamo.exc import TorchDynamoException  # noqa: E402
from torch._subclasses import FakeTensor  # noqa: E402

pytestmark = pytest.mark.filterwarnings("ignore")

# Relative to the largest element, for elements of so many bytes.
TOLERANCES = {2: 0.05, 4: 1e-5, 8: 1e-5, 16: 1e-5}


def attempt(function, operands):
    try:
        return function(*operands)
    except Exception as error:
        return error


def check_errors(ours, theirs):
    """Returns whether both calls gave a result."""
    if isinstance(ours, Exception) and not isinstance(theirs, Exception):
        raise ours
    # An error may be of a subclass, whose message shows the pattern.
    is_like = isinstance(theirs, Exception) and isinstance(ours, type(theirs))
    assert is_like or type(ours) is type(theirs), repr(theirs)
    return ours is not None and not isinstance(ours, Exception)


def check_tensors(ours, theirs, operands, is_rounded):
    size = 2 if is_rounded else theirs.itemsize
    is_exact = not (theirs.is_floating_point() or theirs.is_complex()) or not theirs.numel()
    largest = 0 if is_exact else theirs.detach().abs().nan_to_num(0, 0).max().item()
    atol = 0 if is_exact else TOLERANCES[size] * max(largest, 1)
    torch.testing.assert_close(ours, theirs, rtol=0, atol=atol, equal_nan=True)
    for operand in operands if theirs.numel() else ():
        assert torch._C._is_alias_of(ours, operand) == torch._C._is_alias_of(theirs, operand)


def list_axes(tensor):
    """The axes whose strides matter, from the outermost in memory."""
    axes = [axis for axis, extent in enumerate(tensor.shape) if extent > 1 and tensor.numel()]
    return sorted(axes, key=lambda axis: -tensor.stride(axis))


def compare(rng, draw, library, host):
    """Runs one call on Einc's function or module, or on the host's under `einc.install`."""
    stack = random_torch.draw_transforms(rng)
    has_derivative = any(transform in random_torch.DERIVATIVES for transform in stack)
    dtypes = [*random_torch.FLOATS * 3, torch.complex128] if has_derivative else random_torch.DTYPES
    text, call, tensors = draw(rng, dtypes)
    is_installed = rng.random() < 0.3
    print(text, [(t.dtype, t.shape, t.stride()) for t in tensors], stack, is_installed)

    def run(own):
        function = functools.reduce(lambda f, g: g(f), stack, lambda *xs: call(own, *xs))
        return attempt(function, tensors)

    theirs = run(host)
    with einc.install() if is_installed else contextlib.nullcontext():
        ours = run(host if is_installed else library)
    # Where PyTorch lacks a rule for a mix of transforms, Einc may have one.
    if stack and isinstance(theirs, Exception) and not isinstance(ours, Exception):
        assert has_derivative, repr(theirs)
    elif isinstance(theirs, TorchDynamoException):
        # TorchDynamo wraps an error or not, by where it is raised.
        assert isinstance(ours, Exception)
    # An export that PyTorch gets wrong gives a tensor without values.
    elif check_errors(ours, theirs) and not isinstance(theirs, FakeTensor):
        is_rounded = random_torch.autocast in stack or any(t.itemsize == 2 for t in tensors)
        check_tensors(ours, theirs, () if has_derivative else tensors, is_rounded)
        if is_installed and not stack and draw is random_torch.draw_einsum:
            assert list_axes(ours) == list_axes(theirs)


def test_einsum(program_seed):
    rng = random.Random(program_seed)
    for _ in range(10):
        compare(rng, random_torch.draw_einsum, einc.torch.einsum, torch.einsum)


def test_einsum_is_as_exact_as_pytorchs(program_seed):
    """Terms near 1000 cancel, and leave digits that half precision would have lost."""
    rng = random.Random(program_seed)
    dtypes = [torch.float32] * 4 + [torch.float16, torch.bfloat16, torch.int32]
    for _ in range(10):
        text, call, tensors = random_torch.draw_einsum(rng, dtypes, scale=1000)
        lowered = rng.choice([None, torch.bfloat16, torch.bfloat16, torch.float16])
        print(text, tensors, lowered)
        with torch.autocast("cpu", lowered, enabled=bool(lowered)):
            ours, theirs = (attempt(call, [f, *tensors]) for f in (einc.torch.einsum, torch.einsum))
        if not check_errors(ours, theirs) or not theirs.is_floating_point() or not theirs.numel():
            continue
        assert ours.dtype == theirs.dtype
        exact = call(torch.einsum, *[tensor.double() for tensor in tensors])
        terms = call(torch.einsum, *[tensor.double().abs() for tensor in tensors])
        # PyTorch may be lucky in the result's last rounding, and in its sums in single precision.
        luck = torch.finfo(theirs.dtype).eps * exact.abs() + 1e-6 * terms
        allowed = 2 * (theirs - exact).abs().nan_to_num(torch.inf) + luck
        is_right = ((ours - exact).abs() <= allowed) | (ours == exact.to(ours.dtype))
        assert (is_right | ~theirs.isfinite()).all()


def test_installed_einsum_has_pytorchs_layout(program_seed):
    rng = random.Random(program_seed)
    for _ in range(10):
        text, call, tensors = random_torch.draw_einsum(rng, random_torch.FLOATS)
        print(text, [(t.shape, t.stride()) for t in tensors])
        theirs = attempt(call, [torch.einsum, *tensors])
        with einc.install():
            ours = attempt(call, [torch.einsum, *tensors])
        if check_errors(ours, theirs):
            assert list_axes(ours) == list_axes(theirs)


def train_with_a_write(seed):
    """The gradients of an einsum, one of whose operands is overwritten before they are taken."""
    rng = random.Random(seed)
    text, call, tensors = random_torch.draw_einsum(rng, random_torch.FLOATS)
    varied = [t.requires_grad_() for t in rng.sample(tensors, rng.randint(1, len(tensors)))]
    print(text, [(t.shape, t.stride(), t.requires_grad) for t in tensors])
    with torch.autocast("cpu", enabled=rng.random() < 0.2):
        result = call(torch.einsum, *tensors)
    written = rng.choice(tensors)
    if rng.random() < 0.8:
        written.detach().fill_(7)
    else:
        written.data = torch.full_like(written, 7)
    return torch.autograd.grad(result.sum(), varied)


def test_installed_einsum_allows_the_writes_that_pytorch_does(program_seed):
    rng = random.Random(program_seed)
    for seed in [rng.getrandbits(32) for _ in range(10)]:
        theirs = attempt(train_with_a_write, [seed])
        if not isinstance(theirs, Exception):
            with einc.install():
                ours = train_with_a_write(seed)
            torch.testing.assert_close(ours, theirs, rtol=0.02, atol=0)


def test_patterns_on_tensors(program_seed):
    rng = random.Random(program_seed)
    for _ in range(10):
        compare(rng, random_torch.draw_pattern, einc.einops, einops)


def test_patterns_on_arrays(program_seed):
    rng = random.Random(program_seed)
    for _ in range(5):
        text, call, tensors = random_torch.draw_pattern(rng, random_torch.DTYPES)
        arrays = [random_torch.draw_array(rng, tensor) for tensor in tensors]
        print(text, [(type(a), a.dtype, a.shape, a.strides) for a in arrays])
        ours, theirs = (attempt(call, [module, *arrays]) for module in (einc.einops, einops))
        # Einc sums an ellipsis that the output lacks, which NumPy refuses.
        if isinstance(theirs, ValueError) and "no '...' ellipsis provided" in str(theirs):
            continue
        if not check_errors(ours, theirs):
            continue
        assert [np.shares_memory(ours, a) for a in arrays] == [
            np.shares_memory(theirs, a) for a in arrays
        ]
        np.testing.assert_array_equal(np.ma.getmaskarray(ours), np.ma.getmaskarray(theirs))
        ours, theirs = np.asarray(ours), np.asarray(theirs)
        assert ours.flags.writeable == theirs.flags.writeable
        if theirs.dtype.kind in "fc":
            tolerance = TOLERANCES.get(theirs.itemsize, 0)
            np.testing.assert_allclose(ours, theirs, tolerance, tolerance, strict=True)
        else:
            np.testing.assert_array_equal(ours, theirs, strict=True)
