"""Checks the rules of "Layers" in docs/architecture.md, on the tree that it is given.

It prints a line for each break, and then exits with the status 1.
"""

import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

# Each folder may include only those before it.
LAYERS = [
    *("einc", "Support", "Platform", "Machine", "Algebra", "Catalog", "Weights", "Protocol"),
    *("Runtime", "Symbolic", "Dialect", "Analysis", "Transforms", "Conversion", "Import"),
    *("Codegen", "Compiler", "Jit", "Profile", "CAPI"),
]
# The same holds for the folders within these layers.
SUBLAYERS = {
    "Import": ["Builder", "Layers", "Onnx", "Operations"],
    "Codegen": ["Problem", "Plan", "Cost", "Search", "Emit", "Families", "Passes"],
}
COMPILER_LAYERS = set(LAYERS[LAYERS.index("Symbolic") : LAYERS.index("CAPI")])
# An emitter decides nothing, and the libraries that users load hold no compiler.
FORBIDDEN = {"Emit": {"Cost", "Search"}, "CAPI": COMPILER_LAYERS, "python": COMPILER_LAYERS}

# Of the headers in angle brackets, any layer may use those of ISO C and C++, and of libraries.
# Signals are left out, since ISO C defines too few of them to be of use.
ISO_C = {
    *("assert", "complex", "ctype", "errno", "fenv", "float", "inttypes", "limits", "locale"),
    *("math", "stdalign", "stdarg", "stdatomic", "stdbool", "stddef", "stdint", "stdio"),
    *("stdlib", "string", "time"),
}
LIBRARIES = (
    *("google/", "llvm/", "mlir/", "mlir-c/", "nanobind/", "numpy/", "onnx/"),
    *("xxhash.h", "Python.h"),
)
# These arrive through the headers of ISO C or of `Platform`, so no include betrays them.
LINUX_NAMES = re.compile(r'"/(?:proc|sys|dev)\b|\b(?:pthread_\w+|sched_\w+|clock_gettime)\b')

COMMENT = re.compile(r"""("(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])')|//.*|/\*[\s\S]*?\*/""")
INCLUDE = re.compile(r'^\s*#\s*include\s*(["<])([^">]+)', re.M)
# The definition of a type, but not one of a nested type outside its class, or a specialization.
DEFINITION = re.compile(
    r"\b(?:struct|class|union|enum)\s+(?:\[\[\w+\]\]\s+)?(\w+)\s*(?:final\s*)?(?::(?!:)[^;{()]*)?\{"
)
ALIAS = re.compile(r"\busing\s+(\w+)\s*=")


def find_folders(path: Path) -> list[str]:
    """The layer of a file and its sublayer, if it has one. Tools stand above all layers."""
    top, *below = path.parts[:-1]
    if top not in ("include", "lib"):
        return [top]
    return below[:2] if below and below[0] in SUBLAYERS else below[:1]


def check_folders(path: Path) -> Iterator[str]:
    if path.parts[0] not in ("include", "lib"):
        return
    match find_folders(path):
        case []:
            yield "lies in no layer"
        case [layer, *_] if layer not in LAYERS:
            yield f"lies in the unknown layer {layer}"
        case [layer, sublayer] if sublayer not in SUBLAYERS[layer]:
            yield f"lies in the unknown folder {layer}/{sublayer}"


def check_include(root: Path, path: Path, name: str) -> Iterator[str]:
    if ".." in Path(name).parts:
        yield f"includes {name} by a relative path"
        return
    if "/" not in name or name.startswith(LIBRARIES):
        return
    folders, included = find_folders(path), name.split("/")[0]
    layer = folders[0] if folders else ""
    if included not in LAYERS and not (root / "lib" / layer / included).is_dir():
        yield f"includes from the unknown layer {included}"
    for own, order in zip(folders, [LAYERS, SUBLAYERS.get(layer, [])], strict=False):
        is_later = own in order and included in order[order.index(own) + 1 :]
        if is_later or included in FORBIDDEN.get(own, ()):
            yield f"includes from {included}"


def is_portable(header: str) -> bool:
    if header.startswith(LIBRARIES):
        return True
    if header.endswith(".h"):
        return header.removesuffix(".h") in ISO_C
    return header != "csignal"


def find_carried_files(root: Path) -> set[Path]:
    """The C files that compiled libraries carry as bitcode, and their private headers."""
    carried = set()
    for lists in root.glob("lib/**/CMakeLists.txt"):
        for call in re.findall(r"^embed_bitcode\(([^)]*)", lists.read_text(), re.M):
            for name in re.findall(r"\S+\.c\b", call):
                carried |= {Path("lib", name), Path("lib", name).with_suffix(".h")}
    return carried


def find_breaks(root: Path) -> Iterator[str]:
    sources = {
        path.relative_to(root): COMMENT.sub(lambda found: found[1] or "", path.read_text())
        for folder in ("include", "lib", "tools", "python/native")
        for path in sorted((root / folder).rglob("*"))
        if path.suffix in (".h", ".c", ".cpp")
    }
    if not sources:
        yield f"{root}: holds no source"
    carried, definitions = find_carried_files(root), defaultdict(list)
    for path, code in sources.items():
        breaks = list(check_folders(path))
        may_call_linux = path in carried or find_folders(path) == ["Platform"]
        for bracket, name in INCLUDE.findall(code):
            if bracket == '"':
                breaks += check_include(root, path, name)
            elif not may_call_linux and not is_portable(name):
                breaks.append(f"includes the system's <{name}> outside Platform")
        if not may_call_linux:
            names = dict.fromkeys(name.lstrip('"') for name in LINUX_NAMES.findall(code))
            breaks += (f"uses {name} outside Platform" for name in names)
        yield from (f"{path}: {text}" for text in breaks)
        # An alias in a source file is a shorthand, and one in a header names a type for others.
        for name in DEFINITION.findall(code) + ALIAS.findall(code) * (path.suffix == ".h"):
            definitions[name].append(str(path))
    for name, (first, *others) in definitions.items():
        yield from (f"{path}: defines {name}, as {first} does" for path in others)


if __name__ == "__main__":
    sys.exit("\n".join(find_breaks(Path(sys.argv[1]))) or 0)
