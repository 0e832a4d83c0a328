"""Checks that each graph pass in the manual turns its "Before" into its "After"."""

import re
import subprocess
import sys
from pathlib import Path

graph_passes = Path(sys.argv[1]).read_text().split("## Graph passes")[1].split("\n## ")[0]
_, *sections = graph_passes.split("\n### ")
assert sections
for section in sections:
    flag = section.split("`")[1]
    blocks = re.findall(r"^(?:Before|After):\n\n```\w+\n(.*?)```", section, re.M | re.S)
    assert len(blocks) == 2, f"{flag} needs IR before and after"
    command = ["my-opt", flag, "--mlir-print-local-scope"]
    done = subprocess.run(command, input=blocks[0], capture_output=True, text=True, check=True)
    remarks = re.findall(r"remark: .*", done.stderr)
    printed = remarks or done.stdout.strip().splitlines()[1:-1]
    assert " ".join(printed).split() == blocks[1].split(), "\n".join([flag, *printed])
