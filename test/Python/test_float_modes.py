"""A compiled library computes in its caller's floating-point mode on every thread."""

import shutil
from pathlib import Path

import pytest
from test_aarch64 import QEMU

pytestmark = [pytest.mark.unsanitized, pytest.mark.links]

CALLER = Path(__file__).parent / "Inputs/float_mode.c"
PRODUCT = """
    func.func @main(%x: tensor<1048576xf32>) -> tensor<1048576xf32> {
      %y = arith.mulf %x, %x : tensor<1048576xf32>
      return %y : tensor<1048576xf32>
    }
"""


@pytest.mark.parametrize("cpu", ["native", "cortex-a53"])
def test_library(tools, cpu):
    compiler, emulator = "cc", ""
    if cpu != "native":
        if not all(map(shutil.which, [QEMU[0], "clang-22"])) or not Path(QEMU[-1]).exists():
            pytest.skip("needs qemu-user and Debian's libraries for AArch64")
        compiler, emulator = "clang-22 --target=aarch64-linux-gnu -fuse-ld=lld", " ".join(QEMU)
    (tools.folder / "product.mlir").write_text(PRODUCT)
    wrong = tools.shell(f"""
        einc compile product.mlir --cpu={cpu} -o product.o
        {compiler} -DCALLS={5 if emulator else 200} -I. '{CALLER}' product.o -lm -o caller
        EINC_NUM_THREADS=3 {emulator} ./caller""")
    assert int(wrong) == 0


def test_the_pool_needs_no_libm(tools):
    (tools.folder / "product.mlir").write_text(PRODUCT)
    symbols = tools.shell("""
        einc compile product.mlir -o product.o
        cc -shared -Wl,-z,defs product.o -o product.so && nm -u product.so""")
    assert "pthread_create" in symbols
