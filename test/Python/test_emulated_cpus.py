"""Processes and libraries on a lesser CPU than the compiler's own, under qemu-user."""

import platform
import shutil

import pytest

pytestmark = [
    pytest.mark.unsanitized,
    pytest.mark.skipif(
        platform.machine() != "x86_64" or not shutil.which("qemu-x86_64"),
        reason="needs qemu-user on x86-64",
    ),
]

SQUARE = """
!m = tensor<64x64xf32>
func.func @main(%a: !m) -> !m {
  %weight = arith.constant dense<2.0> : !m
  %y = ein.einsum "ik,kj->ij" %a, %weight : (!m, !m) -> !m
  return %y : !m
}"""
HOST = """
#include "square.h"
#include <stdio.h>
static float x[4096] = {3}, y[4096];
int main(void) {
  for (int turn = 0; turn < 2; ++turn) {
    EincCall call = {0};
    int status = square_run(x, y, &call);
    printf("%d %g %s\\n", status, y[0], call.message);
  }
}"""
REFUSAL = "1 0 error: this code was compiled for another CPU, and this one lacks "


def test_a_process_gets_code_for_its_own_cpu(tools):
    (tools.folder / "square.mlir").write_text(SQUARE)
    (tools.folder / "script.py").write_text("""if True:
        import einc, numpy as np
        a = np.ones((64, 64), np.float32)
        print(einc.einsum("ij,jk", a, a)[0, 0], einc.compile("square.mlir")(a)[0, 0])
        print(einc.count_compilations())
        try:
            einc.compile("square.mlir", cpu="x86-64-v3")
        except einc.Error as error:
            print(error)""")
    settings = {"EINC_COMPILE": "wait", "XDG_CACHE_HOME": str(tools.folder)}
    # The first run fills the cache with code that the second could not execute.
    tools.shell("python script.py", **settings)
    # NumPy's BLAS must choose its kernels for the emulated CPU too.
    emulator = "qemu-x86_64 -cpu Nehalem -U OPENBLAS_CORETYPE"
    lines = tools.shell(f"{emulator} $(which python) script.py", **settings)
    results, compilations, refusal = lines.splitlines()
    assert (results, compilations) == ("64.0 128.0", "2")
    assert "cannot run code for x86-64-v3, as it lacks" in refusal


@pytest.mark.links
@pytest.mark.parametrize("flags", ["", "--separate-weights"])
def test_a_library_names_what_the_cpu_lacks(tools, flags):
    (tools.folder / "square.mlir").write_text(SQUARE)
    (tools.folder / "host.c").write_text(HOST)
    tools.shell(f"""
        einc compile square.mlir --cpu x86-64-v3 {flags} -o libsquare.so
        cc host.c -L. -lsquare -Wl,-rpath,. -o host""")
    assert tools.shell("qemu-x86_64 -cpu Haswell ./host") == 2 * "0 6 \n"
    assert tools.shell("qemu-x86_64 -cpu Haswell,-fma ./host") == 2 * f"{REFUSAL}fma\n"
    # Without XSAVE, the system would not keep the wide registers.
    assert f"{REFUSAL}avx, " in tools.shell("qemu-x86_64 -cpu Haswell,-xsave ./host")
    assert tools.shell("qemu-x86_64 -cpu qemu64 ./host").startswith(f"{REFUSAL}ssse3, ")


def test_a_library_for_arm_names_what_the_cpu_lacks(tools, build):
    if not (build / "lib/einsums-aarch64").exists():
        pytest.skip("needs Debian's libraries for AArch64")
    (tools.folder / "square.mlir").write_text(SQUARE)
    (tools.folder / "host.c").write_text(HOST)
    tools.shell("""
        einc compile square.mlir --cpu neoverse-n1 -o square.o
        clang-22 --target=aarch64-linux-gnu -fuse-ld=lld host.c square.o -o host""")
    run = "qemu-aarch64 -L /usr/aarch64-linux-gnu -cpu {} host".format
    assert tools.shell(run("neoverse-n1")) == 2 * "0 6 \n"
    assert tools.shell(run("cortex-a53")) == 2 * f"{REFUSAL}lse, fullfp16, dotprod\n"
