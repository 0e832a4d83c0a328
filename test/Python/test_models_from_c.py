"""Models that a C program calls, through the C API and as compiled libraries."""

import shlex

import einc
import numpy as np
import onnx
import pytest
from onnx import helper
from onnx_models import DECODER, parse, run_in_onnx_runtime

pytestmark = [pytest.mark.links, pytest.mark.unsanitized]
rng = np.random.default_rng(0)


def draw(*shape):
    return rng.standard_normal(shape, np.float32)


class Caller:
    """Builds Inputs/call_model.c, and exchanges tensors with it."""

    def __init__(self, tools, root, build, is_library):
        self.tools, self.is_library = tools, is_library
        self.compiler = (
            f"cc -std=c11 -Wall -Werror '{root}/test/Python/Inputs/call_model.c' -o call"
        )
        self.api = f"-I'{root}/include' -L'{build}/lib' -leinc -Wl,-rpath,'{build}/lib'"

    def load(self, model):
        onnx.save(model, self.tools.folder / "model.onnx")
        if self.is_library:
            self.tools.shell(f"""einc compile model.onnx -o libmodel.so
                {self.compiler} -DLIBRARY -I. -L. -lmodel -Wl,-rpath,.""")
        else:
            self.tools.shell(f"{self.compiler} {self.api}")

    def call(self, way, arrays, like, shared):
        """Gives the error, or else results with the ranks and types of `like`."""
        parts = [np.int64([len(arrays), len(like)])]
        for array in arrays:
            parts += [np.int64([array.ndim, *array.shape, array.nbytes]), array]
        parts += [np.int64([x.ndim, x.itemsize]) for x in like]
        (self.tools.folder / "tensors").write_bytes(b"".join(part.tobytes() for part in parts))
        if error := self.tools.shell(shlex.join(["./call", way, *shared])):
            return error
        files = [(self.tools.folder / f"result{index}").read_bytes() for index in range(len(like))]
        return [
            np.frombuffer(data[8 * x.ndim :], x.dtype).reshape(np.frombuffer(data, "i8", x.ndim))
            for data, x in zip(files, like, strict=True)
        ]

    def check(self, arrays, expected, shared=(), tolerance=0):
        for way in ("query", "allocate"):
            results = self.call(way, arrays, expected, shared)
            assert not isinstance(results, str), results
            for result, wanted in zip(results, expected, strict=True):
                np.testing.assert_allclose(result, wanted, 0, tolerance, strict=True)

    def check_error(self, message, arrays, like, shared=()):
        for way in ("query", "allocate"):
            assert message in str(self.call(way, arrays, like, shared))


@pytest.fixture(params=["api", "library"])
def caller(request, tools, root, build):
    return Caller(tools, root, build, request.param == "library")


def test_bytes_and_extents_that_depend_on_data(caller):
    model = parse(
        """(uint8[n, 6] x, bool[n] keeps) => (uint8[?, 4] y, int64[2, ?] places, int8[n, 6] z)
        <float s = {0.5}, uint8 p = {200}, int8 q = {0}, float t = {32}> {
          all = QLinearMatMul(x, s, p, w, s, q, t, p)
          y = Compress<axis = 0>(all, keeps)
          large = Greater(y, p)
          places = NonZero(large)
          z = Cast<to = 3>(x)
        }""",
        w=rng.integers(-9, 9, (6, 4), np.int8),
    )
    caller.load(model)
    x = rng.integers(0, 256, (5, 6), np.uint8)
    for arrays in [x, np.bool_([1, 0, 1, 1, 0])], [x, np.zeros(5, bool)]:
        caller.check(arrays, run_in_onnx_runtime(model, arrays))
    if caller.is_library:
        header = (caller.tools.folder / "model.h").read_text()
        assert "const uint8_t *argument0" in header and " int8_t *result2" in header


def test_random_state(caller):
    model = parse("""(float[n] x) => (float[n] noise, float[?] picked) <float half = {0.5}> {
        noise = RandomUniformLike(x)
        picks = Less(noise, half)
        picked = Compress(x, picks)
    }""")
    caller.load(model)
    function, x = einc.compile(model.SerializeToString()), draw(50)
    for state in np.int64([[0, 7], [1, 7]]):
        caller.check([x, state], expected := function(x, einc_random_state=state))
    caller.check_error("axis 0 of argument 1 has extent 1, not 2", [x, state[:1]], expected)


def test_caches_in_place(caller):
    model = parse(DECODER, cos=draw(8, 8), sin=draw(8, 8))
    model.opset_import.append(helper.make_opsetid("com.microsoft", 1))
    caller.load(model)
    arrays = [draw(1, 1, 128), np.ones((1, 4), np.int64), draw(1, 2, 3, 16), draw(1, 2, 3, 16)]
    y, *grown = run_in_onnx_runtime(model, arrays)
    caller.check(arrays, [y, *grown], tolerance=1e-4)
    caller.check_error("argument 2, but has another start or shape", arrays, [y, *grown], ["1=2"])

    def add_room(cache):
        return np.pad(cache, [(0, 0), (0, 0), (0, 6 - cache.shape[2]), (0, 0)])

    arrays[2:], expected = map(add_room, arrays[2:]), [y, *map(add_room, grown)]
    caller.check(arrays, expected, ["1=2", "2=3"], tolerance=1e-4)
    refusal = "result 1 overlaps argument 3, which it does not update in place"
    caller.check_error(refusal, arrays, expected, ["1=3", "2=2"])


def test_a_past_that_is_read_after_its_update_is_not_shared(caller):
    model = parse("""(float[n] past, int64[1] at, float[1] new)
    => (float[n] present, float[n] step) {
        present = ScatterElements(past, at, new)
        step = Sub(present, past)
    }""")
    caller.load(model)
    arrays = [draw(9), np.int64([4]), draw(1)]
    caller.check(arrays, expected := run_in_onnx_runtime(model, arrays))
    caller.check_error("result 0 overlaps argument 0, which it does not", arrays, expected, ["0=0"])
