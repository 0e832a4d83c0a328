"""The commands of the wheel. They stand outside the package, so that they do not import NumPy."""

import os
import signal
import sys
from importlib.util import find_spec
from typing import NoReturn


def _start(name: str) -> NoReturn:
    package = find_spec("einc")
    assert package and package.origin
    # Python ignores this signal, which would hold for the tool too.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    os.execv(os.path.join(os.path.dirname(package.origin), "einc-compiler"), [name, *sys.argv[1:]])


def einc() -> NoReturn:
    _start("einc")


def my_opt() -> NoReturn:
    _start("my-opt")
