"""Runs the `console` blocks of a page. Each line shown must be printed, in that order.

`...` stands for any text, and lines that are not shown may come between.
"""

import re
import subprocess
import sys
from pathlib import Path

blocks = re.findall(r"^```console\n(.*?)^```", Path(sys.argv[1]).read_text(), re.M | re.S)
assert blocks, "the page has no transcript"
for transcript in re.split(r"^\$ ", "".join(blocks), flags=re.M)[1:]:
    command, *shown = transcript.splitlines()
    done = subprocess.run(
        ["bash", "-o", "pipefail", "-c", command],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    assert done.returncode == 0, f"{command}\nfailed with\n{done.stdout}"
    printed = iter(done.stdout.splitlines())
    for line in filter(lambda line: line != "...", map(str.strip, shown)):
        pattern = ".*".join(map(re.escape, line.split("...")))
        found = any(re.fullmatch(pattern, other.strip()) for other in printed)
        assert found, f"{command}\ndid not print\n{line}\nbut\n{done.stdout[:3000]}"
