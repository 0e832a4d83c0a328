"""ONNX Runtime's `IOBinding` and `OrtValue`, by which a session runs on the caller's memory."""

import ctypes
import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _native
from ._arrays import Array, dtype_of
from ._model import ELEMENT_NAMES

if TYPE_CHECKING:
    from ._session import InferenceSession


def _check_device(device_type: str) -> None:
    if device_type != "cpu":
        raise _native.Error(f"tensors must be on the device 'cpu', not {device_type!r}")


def _find_dtype(element_type: Any) -> np.dtype[Any]:
    """Takes a type of NumPy, or the code of one in ONNX."""
    if not isinstance(element_type, int):
        dtype: np.dtype[Any] = np.dtype(element_type)
        return dtype
    name = ELEMENT_NAMES[element_type if 0 <= element_type < len(ELEMENT_NAMES) else 0]
    if name in ("undefined", "string"):
        raise _native.Error(f"the element type {element_type} is not supported")
    return dtype_of("bf16") if name == "bfloat16" else np.dtype({"float": "f4"}.get(name, name))


def _view_memory(address: int, element_type: Any, shape: Sequence[int]) -> Array:
    dtype, shape = _find_dtype(element_type), tuple(map(int, shape))
    if min(shape, default=0) < 0:
        raise _native.Error(f"the shape {list(shape)} has a negative extent")
    if 0 in shape:
        return np.empty(shape, dtype)
    if not address:
        raise _native.Error(f"a tensor of shape {list(shape)} needs an address")
    memory = (ctypes.c_char * (math.prod(shape) * dtype.itemsize)).from_address(address)
    return np.ndarray(shape, dtype, memoryview(memory))


class OrtValue:
    """A tensor that shares the memory of an array."""

    def __init__(self, array: Array) -> None:
        self._array = array

    @staticmethod
    def ortvalue_from_numpy(
        numpy_obj: Array, /, device_type: str = "cpu", device_id: int = 0
    ) -> "OrtValue":
        _check_device(device_type)
        return OrtValue(np.asarray(numpy_obj, order="C"))

    @staticmethod
    def ortvalue_from_shape_and_type(
        shape: Sequence[int], element_type: Any, device_type: str = "cpu", device_id: int = 0
    ) -> "OrtValue":
        _check_device(device_type)
        return OrtValue(np.zeros(shape, _find_dtype(element_type)))

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.array(self._array, dtype) if copy else np.asarray(self._array, dtype)

    def numpy(self) -> Array:
        return self._array

    def shape(self) -> list[int]:
        return list(self._array.shape)

    def data_ptr(self) -> int:
        return self._array.ctypes.data

    def device_name(self) -> str:
        return "cpu"

    def is_tensor(self) -> bool:
        return True

    def update_inplace(self, np_arr: Array) -> None:
        np.copyto(self._array, np.reshape(np_arr, self._array.shape), "no")


class IOBinding:
    """The inputs and outputs of `InferenceSession.run_with_iobinding`.

    Memory that is bound by its address must outlast the runs.
    """

    def __init__(self, session: "InferenceSession") -> None:
        self._session = session
        self._inputs: dict[str, Any] = {}
        # An output that is bound to no memory gets a new array in each run.
        self._outputs: dict[str, Array | None] = {}
        self._results: list[Array] | None = None

    def bind_cpu_input(self, name: str, arr_on_cpu: Any) -> None:
        self._session._check_input(name)
        self._inputs[name] = arr_on_cpu

    def bind_input(
        self,
        name: str,
        device_type: str,
        device_id: int,
        element_type: Any,
        shape: Sequence[int],
        buffer_ptr: int,
    ) -> None:
        _check_device(device_type)
        self.bind_cpu_input(name, _view_memory(buffer_ptr, element_type, shape))

    def bind_ortvalue_input(self, name: str, ortvalue: OrtValue) -> None:
        self.bind_cpu_input(name, ortvalue.numpy())

    def bind_output(
        self,
        name: str,
        device_type: str = "cpu",
        device_id: int = 0,
        element_type: Any = None,
        shape: Sequence[int] | None = None,
        buffer_ptr: int | None = None,
    ) -> None:
        _check_device(device_type)
        if buffer_ptr is None:
            return self._bind_output(name, None)
        if element_type is None or shape is None:
            raise _native.Error("an output with an address also needs an element type and a shape")
        return self._bind_output(name, _view_memory(buffer_ptr, element_type, shape))

    def bind_ortvalue_output(self, name: str, ortvalue: OrtValue) -> None:
        self._bind_output(name, ortvalue.numpy())

    def get_outputs(self) -> list[OrtValue]:
        """The outputs of the last run, in the order in which they were bound."""
        if self._results is None:
            raise _native.Error("the model has not run since its outputs were bound")
        return [OrtValue(result) for result in self._results]

    def copy_outputs_to_cpu(self) -> list[Array]:
        return [value.numpy().copy() for value in self.get_outputs()]

    def clear_binding_inputs(self) -> None:
        self._inputs.clear()

    def clear_binding_outputs(self) -> None:
        self._outputs.clear()
        self._results = None

    def synchronize_inputs(self) -> None:
        """Changes nothing, since there is no other device."""

    def synchronize_outputs(self) -> None:
        """Changes nothing, since there is no other device."""

    def _bind_output(self, name: str, array: Array | None) -> None:
        self._session._check_output(name)
        self._outputs[name], self._results = array, None
