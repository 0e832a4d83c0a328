"""Checks a list of flags against the tools' help. A line is a tool, a pass or command, a flag."""

import functools
import re
import subprocess
import sys
from pathlib import Path


@functools.cache
def read_help(*command):
    return subprocess.run([*command, "--help"], capture_output=True, text=True, check=True).stdout


for line in Path(sys.argv[1]).read_text().splitlines():
    tool, part, *flags = line.split()
    if tool == "einc":
        text = read_help(tool, part)
    else:
        # The options of a pass are the lines below it that are indented further, or that
        # list the values of one.
        found = re.search(rf"^( +){part} .*\n(\1 .*\n| +=.*\n)*", read_help(tool), re.M)
        assert found, line
        text = found[0]
    assert all(re.search(rf"^ +{flag}[ =]", text, re.M) for flag in flags), line
