"""A compiler that hangs is stopped."""

from pathlib import Path

import einc
import pytest

pytestmark = pytest.mark.unsanitized

START = """
    import os, signal, time, einc, numpy as np
    signal.alarm(120)
    x = np.ones((300, 300))
    def square():
        assert einc.einsum("ij,jk->ik", x, x)[-1, -1] == 300
    def has_ended():
        number = os.path.exists("hung") and open("hung").read().strip()
        return number and not os.path.exists(f"/proc/{number}")
"""


@pytest.fixture(params=["while :; do :; done", "exec sleep 600"], ids=["spins", "sleeps"])
def run(request, tools):
    """Runs a script on a copy of the package, whose compiler hangs when it is first started."""
    package, copy = Path(einc.__file__).parent, tools.folder / "einc"
    copy.mkdir()
    for part in package.iterdir():
        if part.name != "einc-compiler":
            (copy / part.name).symlink_to(part)
    if (libraries := package.with_name("einc.libs")).exists():
        (tools.folder / libraries.name).symlink_to(libraries)
    (copy / "einc-compiler").write_text(
        f"#!/bin/sh\ntest -e hung && exec '{package}/einc-compiler'\n"
        f"echo $$ >hung\n{request.param}\n"
    )
    (copy / "einc-compiler").chmod(0o755)
    settings = {"XDG_CACHE_HOME": str(tools.folder), "EINC_COMPILE_SECONDS": "0.2"}
    return lambda script, **more: tools.python(START + script, **settings | more)


def test_background_job_makes_way_for_the_next(run):
    script = """
    while not os.path.exists("hung"):
        square()
        time.sleep(0.001)
    while not has_ended():
        time.sleep(0.01)
    square()
    del os.environ["EINC_COMPILE_SECONDS"]
    while not einc.count_compilations():
        einc.einsum("ij,kj->ik", x, x)
        time.sleep(0.002)
    """
    run(script, EINC_COMPILE="background", EINC_NUM_THREADS="1")


def test_wait_raises_rather_than_let_timing_choose(run):
    script = """
    # A second compiler would not hang, so the second error shows that none was asked.
    for _ in range(2):
        try:
            square()
        except einc.Error as error:
            print(error)
    assert has_ended()
    del os.environ["EINC_COMPILE_SECONDS"]
    square()
    assert einc.count_compilations() == 1
    """
    assert run(script, EINC_COMPILE="wait").count("did not finish in 0.2 s") == 2
