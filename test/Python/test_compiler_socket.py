"""The compiler leaves alone the mark by which its parent knows the socket that they share."""

import fcntl
import select
import socket
import subprocess
import time
from pathlib import Path

import einc
from conftest import tool_environment


def test_child_keeps_the_mark():
    mark = 37
    own, theirs = socket.socketpair()
    with own, theirs:
        fcntl.fcntl(theirs, fcntl.F_SETSIG, mark)
        own.send(b"\0")
        compiler = Path(einc.__file__).with_name("einc-compiler")
        child = subprocess.Popen([compiler], stdin=theirs, env=tool_environment())
        # Once the child has taken the first byte of a request, it has set its socket up.
        while child.poll() is None and select.select([theirs], [], [], 0)[0]:
            time.sleep(0.01)
        own.close()
        assert child.wait() == 0
        assert fcntl.fcntl(theirs, fcntl.F_GETSIG) == mark
