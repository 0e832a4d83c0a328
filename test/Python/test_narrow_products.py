"""The precision bf16, and dot products with whichever instructions this CPU has."""

import pickle
import random

import einc
import numpy as np
import pytest
from random_narrow_products import BF16, RoundedProgram, check_narrow_einsum

PRODUCT = """
!m = tensor<32x32xf32>
func.func @main(%a: !m, %b: !m) -> !m {
  %y = ein.einsum "ik,kj->ij" %a, %b : (!m, !m) -> !m
  return %y : !m
}"""
FACTORS = list(np.random.default_rng(0).standard_normal((2, 32, 32), np.float32))
EXACT = FACTORS[0].astype(float) @ FACTORS[1].astype(float)
ROUNDED = FACTORS[0].astype(BF16).astype(float) @ FACTORS[1].astype(BF16).astype(float)


def test_only_the_precision_bf16_rounds():
    exact, rounding = einc.compile(PRODUCT), einc.compile(PRODUCT, precision="bf16")
    assert np.abs(EXACT - ROUNDED).max() > 1e-2
    np.testing.assert_allclose(exact(*FACTORS), EXACT, atol=1e-5)
    np.testing.assert_allclose(rounding(*FACTORS), ROUNDED, atol=1e-5)
    np.testing.assert_allclose(pickle.loads(pickle.dumps(rounding))(*FACTORS), ROUNDED, atol=1e-5)


@pytest.mark.parametrize("total", ["i2", "u2", "i4", "i8"])
@pytest.mark.parametrize("equation", ["ik,kj->ij", "ik,jk->ij"])
def test_bytes_sum_in_any_width(equation, total):
    def multiply(a, b):
        return np.einsum(equation, a.view("u1").astype(total), b.astype(total))

    factors = np.random.default_rng(0).integers(-128, 128, (2, 64, 64), "i1")
    np.testing.assert_array_equal(einc.jit(multiply)(*factors), multiply(*factors), strict=True)


def test_an_unknown_precision_is_an_error(tools):
    message = "the precision must be 'f32' or 'bf16', not 'f16'"
    with pytest.raises(einc.Error, match=message):
        einc.compile(PRODUCT, precision="f16")
    with pytest.raises(TypeError, match="precision must be a str"):
        einc.compile(PRODUCT, precision=16)
    assert message in tools.fail(PRODUCT, *FACTORS, flags=["--precision=f16"])


@pytest.mark.links
@pytest.mark.unsanitized
def test_the_c_api_takes_a_precision(tools, root, build):
    (tools.folder / "product.mlir").write_text(PRODUCT)
    (tools.folder / "host.c").write_text("""
        #include "einc/einc.h"
        #include <stdio.h>
        static float x[1024] = {257}, y[1024];
        int main(int argc, char **argv) {
          EincOptions options = {.precision = argv[1]};
          EincExecutable *code;
          int64_t shape[] = {32, 32};
          EincBuffer in[] = {{x, shape}, {x, shape}}, out = {y, shape};
          EincError *error = eincCompileFile("product.mlir", &options, &code);
          if (error || (error = eincRun(code, in, &out)))
            puts(eincErrorMessage(error));
          else
            printf("%g\\n", y[0]);
        }""")
    lines = tools.shell(f"""
        cc host.c -I'{root}/include' -L'{build}/lib' -leinc -Wl,-rpath,'{build}/lib' -o host
        ./host; ./host bf16; ./host half""").splitlines()
    assert lines == ["66049", "65536", "the precision must be 'f32' or 'bf16', not 'half'"]


def test_random_rounded_program(tools, program_seed):
    program, rng = RoundedProgram(program_seed), random.Random(program_seed)
    flags = ["--precision=bf16", f"--threads={rng.choice([1, 3])}"]
    flags += rng.choice([[], [], ["--no-specialize"], ["--no-optimize"], ["--plan-seed=1"]])
    (result,) = tools.run(program.text, *program.arguments, flags=flags)
    np.testing.assert_array_equal(result, program.expected, str(flags))


@pytest.mark.parametrize(("tier", "share"), [("never", 8), ("wait", 0.4)])
def test_random_narrow_einsums(policy, threads, pytestconfig, tier, share):
    policy(tier)
    first = pytestconfig.getoption("first_seed")
    for seed in range(first, first + int(share * pytestconfig.getoption("programs"))):
        threads([1, 2, 5][seed % 3])
        check_narrow_einsum(seed)
