"""The installed project, used from another."""

import pytest


@pytest.mark.unsanitized
def test_cmake_package(tools, root, build):
    tools.shell(f"""
        cmake --install '{build}' --prefix prefix >/dev/null
        CC=clang-22 CXX=clang++-22 cmake -S '{root}/examples/embedding' -B embedding -G Ninja \
            -DCMAKE_PREFIX_PATH="$PWD/prefix"
        cmake --build embedding""")
    optimized = tools.shell("embedding/use-dialect")
    assert "ein.einsum" in optimized and "ein.contiguous" not in optimized
    lowered = tools.shell(f"embedding/use-passes '{root}/examples/foreign.mlir'")
    assert lowered.count('"reduction"') == 2 and "512x512" not in lowered and "ein" not in lowered
    lowered = tools.shell("embedding/use-passes-from-c")
    assert lowered.count("linalg.fill") == 1 and "ein" not in lowered and "4x8" not in lowered
    assert tools.shell("embedding/use-compiler") == "2 norms: 14 77\n"
    assert "tensor<2x4x512xf32>" in tools.shell(
        f"prefix/bin/einc run '{root}/examples/attention.mlir'"
    )
