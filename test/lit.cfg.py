"""Configures lit. The build's lit.site.cfg.py loads this file."""

import os
import platform
import shlex
import sys
from pathlib import Path

import lit.formats

source, build = Path(config.source_dir), Path(config.build_dir)

config.name = "Einc"
config.test_format = lit.formats.ShTest()
config.suffixes = [".mlir", ".test"]
config.excludes = ["Inputs", "Python"]
config.test_source_root = str(source / "test")
config.test_exec_root = str(build / "test")

config.environment["PATH"] = os.pathsep.join(
    [str(build / "bin"), config.llvm_tools_dir, os.environ["PATH"]]
)
# MLIR's libraries are not instrumented, so its allocators cannot unpoison.
config.environment["ASAN_OPTIONS"] = "allow_user_poisoning=0"
config.environment["XDG_CACHE_HOME"] = os.path.join(config.test_exec_root, "cache")
config.environment["FILECHECK_OPTS"] = "--enable-var-scope"

libraries = ",".join(
    f"{config.llvm_library_dir}/lib{name}.so"
    for name in ("mlir_runner_utils", "mlir_c_runner_utils", "omp")
)
config.substitutions += [
    ("%{run}", f"mlir-cpu-runner -entry-point-result=void -shared-libs={libraries}"),
    ("%{plugin}", shlex.quote(str(build / "lib" / "EincPlugin.so"))),
    ("%{python}", shlex.quote(sys.executable)),
    ("%{mlir-includes}", shlex.quote(config.mlir_include_dirs)),
    ("%{source}", shlex.quote(str(source))),
    ("%{build}", shlex.quote(str(build))),
]

config.available_features.add(platform.machine())
config.available_features.update(f"target-{name.lower()}" for name in config.llvm_targets)
if config.sanitize:
    config.available_features.add("sanitize")
if (cpuinfo := Path("/proc/cpuinfo")).exists():
    config.available_features.update({"avx2", "avx512f"} & set(cpuinfo.read_text().split()))
