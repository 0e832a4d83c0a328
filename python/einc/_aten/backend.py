"""What `torch.compile(backend="einc")` calls, through an entry point."""

from collections.abc import Sequence
from typing import Any

from torch._dynamo.backends.common import aot_autograd
from torch._functorch.aot_autograd import make_boxed_func
from torch.fx import GraphModule

from .contractions import keep_contractions
from .decompositions import list_decompositions
from .report import Report
from .saving import partition
from .splitting import split


def configure(report: Report) -> dict[str, Any]:
    """The arguments with which AOTAutograd compiles its graphs by Einc."""
    return {
        "fw_compiler": lambda module, examples: make_boxed_func(split(module, report).forward),
        "decompositions": list_decompositions(),
        "partition_fn": partition,
    }


def compile_graph(
    module: GraphModule,
    examples: Sequence[Any],
    mode: str | None = None,
    options: dict[str, Any] | None = None,
) -> Any:
    """Compiles one of TorchDynamo's graphs. The only option is "report", and there is one mode."""
    options = dict(options or {})
    report = options.pop("report", None) or Report()
    if mode or options:
        given = f"mode {mode!r}" if mode else f"option {next(iter(options))!r}"
        raise ValueError(f"the backend einc has no {given}; its only option is 'report'")
    if not isinstance(report, Report):
        raise TypeError(f"the option 'report' must be an einc.torch.Report, not {report!r}")

    keep_contractions(module)
    return aot_autograd(**configure(report))(module, examples)
