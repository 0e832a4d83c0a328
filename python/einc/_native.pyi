from collections.abc import Sequence
from typing import Any

from numpy.typing import NDArray

_Shapes = Sequence[Sequence[int]]
_Type = tuple[str, list[int] | None]

version: str
max_threads: int

class Error(ValueError): ...
class Executable: ...

class Program:
    source: bytes
    name: str
    entry: str
    arguments: list[_Type]
    results: list[_Type]
    @staticmethod
    def parse(source: bytes, name: str, entry: str, /) -> Program: ...
    @staticmethod
    def load(path: str, entry: str, /) -> Program: ...
    def compile(
        self, shapes: _Shapes, hints: _Shapes, threads: int, memory_limit: int, cpu: str, /
    ) -> Executable: ...

class Call:
    def __init__(
        self, executable: Executable, shapes: _Shapes, offsets: Sequence[int], threads: int, /
    ) -> None: ...
    def query(self, arrays: tuple[NDArray[Any], ...], /) -> list[list[int]]: ...
    def run(self, arrays: tuple[NDArray[Any], ...], /, *results: NDArray[Any]) -> None: ...

def default_threads() -> int: ...
def count_compilations() -> int: ...
def parse_equation(text: str, ranks: Sequence[int], /) -> list[list[int]]: ...
def find_path(
    terms: _Shapes, extents: Sequence[float], max_elements: float, /
) -> list[tuple[int, int]]: ...
