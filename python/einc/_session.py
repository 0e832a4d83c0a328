"""ONNX Runtime's interface for inference, so that `import einc as onnxruntime` serves its users."""

import enum
import os
import threading
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from . import _native
from ._arrays import Array
from ._binding import IOBinding
from ._function import ANY_SIZE, _Options
from ._model import ELEMENT_NAMES, Declaration, Model, ModelMetadata, load_program
from ._model_function import ModelFunction
from ._settings import limit_threads

_PROVIDER = "CPUExecutionProvider"

_Providers = Sequence[str | tuple[str, Mapping[Any, Any]]] | None
_ProviderOptions = Sequence[Mapping[Any, Any]] | None


class GraphOptimizationLevel(enum.Enum):
    ORT_DISABLE_ALL = 0
    ORT_ENABLE_BASIC = 1
    ORT_ENABLE_EXTENDED = 2
    ORT_ENABLE_LAYOUT = 3
    ORT_ENABLE_ALL = 99


class ExecutionMode(enum.Enum):
    ORT_SEQUENTIAL = 0
    ORT_PARALLEL = 1


class SessionOptions:
    """Einc follows `intra_op_num_threads` and the sizes given to named axes.

    The other options steer parts of ONNX Runtime that Einc does not have, and change nothing.
    """

    def __init__(self) -> None:
        self.intra_op_num_threads = self.inter_op_num_threads = 0
        self.graph_optimization_level = GraphOptimizationLevel.ORT_ENABLE_ALL
        self.execution_mode = ExecutionMode.ORT_SEQUENTIAL
        self.enable_cpu_mem_arena = self.enable_mem_pattern = self.enable_mem_reuse = True
        self.enable_profiling = self.use_deterministic_compute = False
        self.log_severity_level, self.log_verbosity_level = -1, 0
        self.logid = self.optimized_model_filepath = ""
        self._entries: dict[str, str] = {}
        self._axis_sizes: dict[str, int] = {}

    def add_free_dimension_override_by_name(self, name: str, size: int) -> None:
        self._axis_sizes[name] = size

    def add_session_config_entry(self, key: str, value: str) -> None:
        self._entries[key] = value

    def get_session_config_entry(self, key: str) -> str:
        if key not in self._entries:
            raise RuntimeError(f"the session options have no entry {key!r}")
        return self._entries[key]


class RunOptions:
    """A run does not start while `terminate` is set. The other options change nothing."""

    def __init__(self) -> None:
        self.terminate = self.only_execute_path_to_fetches = False
        self.log_severity_level, self.log_verbosity_level, self.logid = -1, 0, ""
        self._entries: dict[str, str] = {}

    def add_run_config_entry(self, key: str, value: str) -> None:
        self._entries[key] = value

    def get_run_config_entry(self, key: str) -> str:
        if key not in self._entries:
            raise RuntimeError(f"the run options have no entry {key!r}")
        return self._entries[key]


class NodeArg(NamedTuple):
    """An input or an output. An axis has a size, a name, or None. An unknown rank has no axes."""

    name: str
    type: str
    shape: list[int | str | None]


def get_available_providers() -> list[str]:
    return [_PROVIDER]


def get_device() -> str:
    return "CPU"


def set_default_logger_severity(severity: int) -> None:
    """Changes nothing, since Einc keeps no log."""


def _describe(declared: Declaration, inferred: Sequence[int] | None = None) -> NodeArg:
    shape = list(declared.shape or ())
    if inferred is not None:
        shape = shape if len(shape) == len(inferred) else [None] * len(inferred)
        shape = [a if size == ANY_SIZE else size for a, size in zip(shape, inferred, strict=True)]
    code = declared.element_code
    element = ELEMENT_NAMES[code if 0 <= code < len(ELEMENT_NAMES) else 0]
    return NodeArg(declared.name, f"tensor({element})", shape)


def _check_providers(providers: _Providers, options: _ProviderOptions) -> None:
    if providers is None:
        return
    if isinstance(providers, str) or not isinstance(providers, Sequence):
        raise ValueError("providers must be a sequence")
    if options is not None and len(options) != len(providers):
        raise ValueError("providers and provider_options must have the same length")
    for provider in providers:
        name = provider[0] if isinstance(provider, tuple) and len(provider) == 2 else provider
        if not isinstance(name, str):
            raise ValueError(f"a provider must be a name, or a name and options, not {provider!r}")
        if name != _PROVIDER:
            warnings.warn(f"there is no {name}, so the model runs on the CPU", stacklevel=3)


class InferenceSession:
    """A compiled ONNX model. Threads may share it.

    `sess_options` may be Einc's or ONNX Runtime's. `precision` is that of `einc.compile`.
    """

    def __init__(
        self,
        path_or_bytes: str | bytes | os.PathLike[str],
        sess_options: Any = None,
        providers: _Providers = None,
        provider_options: _ProviderOptions = None,
        *,
        precision: str = "f32",
        **ignored: Any,
    ) -> None:
        if not isinstance(path_or_bytes, str | bytes | os.PathLike):
            raise TypeError(f"a model must be a path or bytes, not {type(path_or_bytes).__name__}")
        source = path_or_bytes if isinstance(path_or_bytes, bytes) else os.fsdecode(path_or_bytes)
        _check_providers(providers, provider_options)
        # Optimum reads these attributes of ONNX Runtime's sessions.
        self._model_path = source if isinstance(source, str) else None
        self._model_bytes = source if isinstance(source, bytes) else None
        self._sess_options = sess_options or SessionOptions()
        self._threads = min(max(self._sess_options.intra_op_num_threads, 0), _native.max_threads)

        if isinstance(source, str):
            os.stat(source)
        model = Model.read(source)
        if model is None:
            if isinstance(source, str) and source.lower().endswith(".onnx"):
                load_program(source, "")
            name = self._model_path or "<string>"
            raise _native.Error(f"{name}: error: this is no ONNX model, or it is damaged")
        sizes = getattr(self._sess_options, "_axis_sizes", {})
        self._inputs = [
            x._replace(shape=x.shape and tuple(sizes.get(axis, axis) for axis in x.shape))
            for x in model.inputs
        ]
        shapes = None
        if sizes and all(x.shape is not None for x in self._inputs):
            shapes = tuple(
                tuple(axis if isinstance(axis, int) else ANY_SIZE for axis in x.shape or ())
                for x in self._inputs
            )
        options = _Options(shapes, 0, "native", None, precision=precision)
        with limit_threads(self._threads):
            self._function = ModelFunction(model, source, "", options)
        self._model = model
        self._input_names = {x.name for x in model.inputs}
        self._positions = {x.name: index for index, x in enumerate(model.outputs)}

    def run(
        self,
        output_names: Sequence[str] | None,
        input_feed: Mapping[str, Any],
        run_options: Any = None,
    ) -> list[Array]:
        """The outputs of these names, or all of them. The whole model runs in either case."""
        return self._run(output_names, input_feed, run_options, None)

    def io_binding(self) -> IOBinding:
        return IOBinding(self)

    def run_with_iobinding(self, iobinding: IOBinding, run_options: Any = None) -> None:
        """Writes each output that is bound to memory there, without a copy."""
        if not iobinding._outputs:
            raise _native.Error("no output is bound")
        out = tuple(iobinding._outputs.get(x.name) for x in self._model.outputs)
        iobinding._results = self._run(
            list(iobinding._outputs), iobinding._inputs, run_options, out
        )

    def _run(
        self,
        output_names: Sequence[str] | None,
        input_feed: Mapping[str, Any],
        run_options: Any,
        out: tuple[Array | None, ...] | None,
    ) -> list[Array]:
        feed = {name: value for name, value in input_feed.items() if value is not None}
        if feed.keys() != self._input_names:
            self._check_feed(feed)
        if isinstance(output_names, str):
            raise TypeError("output_names must be a list of names, or None")
        for name in output_names or ():
            self._check_output(name)
        if run_options is not None and run_options.terminate:
            raise _native.Error("the run was not started, since its options say to terminate")
        with limit_threads(self._threads):
            results = self._function._call((), feed, out)
        results = results if isinstance(results, tuple) else (results,)
        if not output_names:
            return list(results)
        return [results[self._positions[name]] for name in output_names]

    def run_async(
        self,
        output_names: Sequence[str] | None,
        input_feed: Mapping[str, Any],
        callback: Callable[[list[Array], Any, str], object],
        user_data: Any,
        run_options: Any = None,
    ) -> None:
        """Runs on a new thread. That gives `callback` the outputs, `user_data` and any error."""
        feed = dict(input_feed)
        self._check_feed(feed)

        def work() -> None:
            try:
                results, message = self.run(output_names, feed, run_options), ""
            except Exception as error:
                results, message = [], str(error) or repr(error)
            callback(results, user_data, message)

        threading.Thread(target=work).start()

    def get_inputs(self) -> list[NodeArg]:
        return [_describe(x) for x in self._inputs]

    def get_outputs(self) -> list[NodeArg]:
        function, outputs = self._function, self._model.outputs
        if not function._is_compiled:
            return [_describe(x) for x in outputs]
        inferred = function._program.results
        return [_describe(x, shape) for x, (_, shape) in zip(outputs, inferred, strict=True)]

    def get_overridable_initializers(self) -> list[NodeArg]:
        return [_describe(x) for x in self._model.overridable.values()]

    def get_modelmeta(self) -> ModelMetadata:
        return self._model.metadata

    def get_session_options(self) -> Any:
        return self._sess_options

    def get_providers(self) -> list[str]:
        return [_PROVIDER]

    def get_provider_options(self) -> dict[str, dict[str, str]]:
        return {_PROVIDER: {}}

    def set_providers(
        self, providers: _Providers = None, provider_options: _ProviderOptions = None
    ) -> None:
        _check_providers(providers, provider_options)

    def disable_fallback(self) -> None:
        """Changes nothing, since there is only one provider."""

    def enable_fallback(self) -> None:
        """Changes nothing, since there is only one provider."""

    def _check_feed(self, feed: Mapping[str, Any]) -> None:
        if missing := [x.name for x in self._inputs if x.name not in feed]:
            raise _native.Error(f"the inputs {missing} are missing from the feed {list(feed)}")
        for name in feed:
            self._check_input(name)

    def _check_input(self, name: str) -> None:
        if name not in self._input_names and name not in self._model.overridable:
            raise _native.Error(f"the model has no input {name!r}")

    def _check_output(self, name: str) -> None:
        if name not in self._positions:
            raise _native.Error(f"the model has no output {name!r}")
