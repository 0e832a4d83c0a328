"""Checks that the includes of each layer follow docs/architecture.md."""

import re
import sys
from pathlib import Path

LAYERS = ["Support", "Runtime", "Symbolic", "Dialect", "Analysis", "Transforms", "Conversion"]
LAYERS += ["Import", "Codegen", "Compiler", "Profile", "CAPI"]
IMPORT = ["Builder", "Layers", "Onnx"]
CODEGEN = ["Problem", "Plan", "Cost", "Search", "Emit", "Families", "Passes"]
FORBIDDEN = {"Emit": {"Cost", "Search"}, "CAPI": set(LAYERS[2:-1])}

root, faults, checked = Path(sys.argv[1]), [], 0
for path in [*root.glob("lib/**/*.[ch]*"), *root.glob("include/**/*.h")]:
    for included in re.findall(r'^#include "(\w+)/', path.read_text(), re.M):
        for order in LAYERS, IMPORT, CODEGEN:
            for own in set(path.relative_to(root).parts) & set(order) if included in order else ():
                checked += 1
                if order.index(included) > order.index(own) or included in FORBIDDEN.get(own, ()):
                    faults.append(f"{path} includes from {included}")
assert checked > 100 and not faults, faults
