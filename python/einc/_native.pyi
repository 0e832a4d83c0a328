from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

_Arrays = tuple[NDArray[Any], ...]
_Lists = Sequence[Sequence[int]]
_Type = tuple[str, list[int] | None]

_OrderConstraints = tuple[_Lists, Sequence[tuple[int, int]], float]

version: str
max_threads: int
random_state_name: str

class Error(ValueError): ...

class Plan:
    path: list[list[int]]
    slices: list[tuple[int, int]]
    steps: list[tuple[list[int], list[int], float, float, float]]
    num_slices: float
    work: float
    largest: float
    peak: float
    warning: str | None
    def __init__(
        self,
        inputs: _Lists,
        output: Sequence[int],
        extents: dict[int, int],
        constraints: _OrderConstraints,
        element_bytes: int,
        /,
    ) -> None: ...

class ModelInputs:
    overridden: Sequence[str]
    shapes: _Lists

class Program:
    source: bytes
    size: int
    name: bytes
    entry: str
    arguments: list[_Type]
    results: list[_Type]
    @staticmethod
    def parse(source: bytes, name: bytes, entry: str, inputs: ModelInputs, /) -> Program: ...
    @staticmethod
    def load(path: bytes, entry: str, inputs: ModelInputs, /) -> Program: ...
    @property
    def text(self) -> str: ...
    @property
    def names(self) -> tuple[list[bytes], list[bytes]]: ...

class Function:
    def __init__(
        self,
        program: Program,
        shapes: _Lists,
        memory_limit: int,
        cpu: str,
        specialize: bool | None,
        reassociate: bool,
        precision: str,
        /,
    ) -> None: ...
    def compile(self, name: bytes, /) -> list[_Type]: ...
    def call(
        self,
        arrays: _Arrays,
        dtypes: tuple[np.dtype[Any], ...],
        provide: Callable[[list[list[int]]], _Arrays] | None,
        /,
    ) -> _Arrays: ...

class BoundFunction:
    def __init__(
        self,
        function: Function,
        shapes: _Lists,
        arguments: Sequence[tuple[str, Any, Any, Sequence[int], Sequence[int], int]],
        results: Sequence[tuple[Any, Sequence[int], Sequence[int]]],
        conform: Callable[[int, Any], Any],
        allocate: Callable[..., Any] | None,
        /,
    ) -> None: ...
    def run_on_arrays(self, values: Sequence[Any], /) -> _Arrays: ...
    def run_on_tensors(
        self, values: Sequence[Any], pool: int, threads: int, deterministic: bool, /
    ) -> tuple[Any, ...]: ...

class StridedEinsum:
    def __init__(
        self,
        inputs: _Lists,
        output: Sequence[int],
        layouts: Sequence[tuple[str, Sequence[int], Sequence[int]]],
        reduction: str,
        scale: float,
        /,
    ) -> None: ...
    def run_on_array(self, array: NDArray[Any], result: NDArray[Any], /) -> bool: ...
    def run_on_tensors(
        self, tensors: Sequence[Any], result: Any, pool: int, threads: int, deterministic: bool, /
    ) -> bool: ...

def borrow_threads(entry: int, count: int, /) -> None: ...
def predict_scaling(cores: int, call: Callable[[], object], /) -> tuple[float, float, int, int]: ...
def parse_pattern(
    pattern: str, ranks: Sequence[int], names: Sequence[str], /
) -> tuple[
    list[list[list[int]]], list[list[int]], list[int], list[str], list[tuple[int, int, int]]
]: ...
def solve_pattern(
    pattern: str, shapes: _Lists, names: Sequence[str], sizes: Sequence[int], /
) -> list[int]: ...
def are_ready(
    values: tuple[Any, ...],
    dtypes: tuple[np.dtype[Any], ...],
    shapes: tuple[list[int] | None, ...],
    /,
) -> bool: ...
def describe_operations(source: bytes, name: str, shapes: _Lists, /) -> Program: ...
def count_compilations() -> int: ...
def allocate(dtype: Any, shape: Sequence[int], strides: Sequence[int], /) -> Any: ...
def take_float_errors() -> list[str] | None: ...
def einsum_if_valid(subscripts: str, operands: tuple[Any, ...], out: Any, /) -> Any: ...
def einsum(
    subscripts: Any,
    operands: tuple[Any, ...],
    out: Any,
    dtype: np.dtype[Any] | None,
    order: Any,
    alpha: complex,
    beta: complex,
    semiring: str | None,
    constraints: _OrderConstraints | None,
    progress: Callable[[float], object] | None,
    /,
) -> Any: ...
def find_extents(inputs: _Lists, shapes: _Lists, /) -> dict[int, int]: ...
def get_compile_policy() -> str: ...
def get_num_threads() -> int: ...
def is_usable(array: NDArray[Any], /) -> bool: ...
def parse_equation(text: str, ranks: Sequence[int], /) -> list[list[int]]: ...
def set_compile_policy(name: str, /) -> None: ...
def set_num_threads(count: int, /) -> None: ...
def set_reproducible(is_wanted: bool, /) -> bool: ...
