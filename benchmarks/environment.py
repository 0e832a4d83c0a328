"""The variables that a careful user sets. Without them, a peer takes up to six times as long."""

import os
from pathlib import Path


def make_environment(uses_pyscf: bool = False) -> dict[str, str]:
    """The environment of a process that is timed, whichever engine it runs."""
    features = Path("/proc/cpuinfo").read_text().split()
    # Some shells set these, which hold OpenBLAS to the kernels of an older CPU.
    forcing = "OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"
    environment = {name: text for name, text in os.environ.items() if name not in forcing}
    # TBLIS does not recognize the newest CPUs, and would run its generic kernels on them.
    if "avx512f" in features:
        environment["BLIS_ARCH_TYPE"] = "skx"
    if uses_pyscf:
        environment["GOMP_SPINCOUNT"] = "10000"
        # Nor does the old OpenBLAS that PySCF brings.
        if "avx2" in features:
            environment["OPENBLAS_CORETYPE"] = "SkylakeX" if "avx512f" in features else "Haswell"
    return environment
