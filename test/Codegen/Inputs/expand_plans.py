"""Turns each case of invalid-plans.test into a kernel with that plan, and its expected error."""

import re
import sys
from pathlib import Path

cases = re.findall(r"^(\w+) (\{.*\})\n(?:  (.*)\n)?", Path(sys.argv[1]).read_text(), re.M)
assert cases
for name, fields, error in cases:
    family = {"ordered": "elementwise", "levels": "product"}.get(name, name)
    if error:
        print("// expected-error @below {{invalid plan: " + error + "}}")
    kernel = (Path(__file__).parent / f"{name}.mlir").read_text()
    print(f"{kernel} plan #einrt.plan<{family} {fields}>\n// -----")
