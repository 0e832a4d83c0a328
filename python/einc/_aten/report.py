"""What the backend of `torch.compile` has compiled, and what it has left to PyTorch."""

import collections
import logging
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from .._program import Program

_logger = logging.getLogger("einc.torch")


class Leftover(NamedTuple):
    """A call of an op that stays in PyTorch."""

    op: str
    reason: str
    file: str
    line: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: {self.op} stays in PyTorch: {self.reason}"


class Report:
    """Collects what `torch.compile(f, backend="einc", options={"report": report})` does.

    `programs` has one entry for each compiled part, whose `mlir()` is its text. `leftovers` has one
    for each call that stays in PyTorch. A backward graph joins them when it first runs.
    """

    def __init__(self) -> None:
        self.programs: list[Program] = []
        self.leftovers: list[Leftover] = []
        self._op_count = 0

    def add_program(self, program: "Program", op_count: int) -> None:
        self.programs.append(program)
        self._op_count += op_count
        _logger.info("compiled a part of %d ops", op_count)

    def add_leftover(self, op: str, reason: str, file: str, line: int) -> None:
        self.leftovers.append(Leftover(op, reason, file, line))
        _logger.info("%s", self.leftovers[-1])

    def __str__(self) -> str:
        lines = [
            f"parts: {len(self.programs)}, ops compiled: {self._op_count}, "
            f"ops left to PyTorch: {len(self.leftovers)}"
        ]
        for leftover, count in collections.Counter(self.leftovers).items():
            lines.append(f"{leftover} ({count} times)" if count > 1 else str(leftover))
        return "\n".join(lines)
