"""`install`, which routes other libraries' functions to Einc, whenever those are imported."""

import importlib
import sys
import threading
import warnings
from collections.abc import Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from . import _hosts

# For each library, the module whose `REPLACEMENTS` map its functions to Einc's.
_REPLACERS = {"numpy": "einc._numpy", "torch": "einc.torch", "einops": "einc.einops"}

# The lock guards the next two. It is never held during an import, which takes locks of its own.
_lock = threading.RLock()
_installations: set["Installation"] = set()
_redirected: set[Any] = set()


def _is_being_imported(name: str) -> bool:
    spec = getattr(sys.modules.get(name), "__spec__", None)
    return getattr(spec, "_initializing", False)


def _serve(library: str) -> None:
    """Redirects the functions of a library, which has been imported."""
    # If the program is importing Einc's module itself, the end of that import comes back here.
    if _is_being_imported(_REPLACERS[library]):
        return
    try:
        _redirect(importlib.import_module(_REPLACERS[library]))
    except Exception as error:
        # The program must run even with a release that Einc does not know, or a namesake.
        warnings.warn(f"einc cannot serve {library}: {error!r}", RuntimeWarning, stacklevel=2)


def _redirect(replacer: ModuleType) -> None:
    with _lock:
        for function, replacement in replacer.REPLACEMENTS.items():
            if _installations and function not in _redirected:
                _hosts.redirect(function, replacement)
                _redirected.add(function)


class _Loader:
    """Stands in for a module's loader until the module runs, to act when it has."""

    def __init__(self, loader: Any) -> None:
        self._loader = loader

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: Any) -> None:
        module.__loader__ = module.__spec__.loader = self._loader
        self._loader.exec_module(module)
        if module.__name__ not in _REPLACERS:
            _redirect(module)
        elif _installations:
            _serve(module.__name__)


class _Finder:
    """Lets the other finders find the libraries and their replacers, and watches those load."""

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name not in _REPLACERS and name not in _REPLACERS.values():
            return None
        for finder in sys.meta_path:
            is_other = finder is not self and hasattr(finder, "find_spec")
            if is_other and (spec := finder.find_spec(name, path, target)):
                # A namespace package, such as a folder that happens to have the name, has no code.
                if spec.loader:
                    spec.loader = _Loader(spec.loader)  # type: ignore[assignment]
                return spec
        return None


_finder = _Finder()


class Installation:
    """What `install` returns. The libraries are served while any installation is in force."""

    def undo(self) -> None:
        with _lock:
            _installations.discard(self)
            if _installations:
                return
            if _finder in sys.meta_path:
                sys.meta_path.remove(_finder)
            while _redirected:
                _hosts.restore(_redirected.pop())

    def __enter__(self) -> "Installation":
        return self

    def __exit__(self, *exception: object) -> None:
        self.undo()


def install() -> Installation:
    """Routes `numpy.einsum`, `torch.einsum` and einops to Einc, on all threads.

    It imports neither PyTorch nor einops, and serves them once the program does. Calls that Einc
    would refuse go to the original. A `with` block, or the result's `undo`, ends it.
    """
    installation = Installation()
    with _lock:
        _installations.add(installation)
        if _finder not in sys.meta_path:
            sys.meta_path.insert(0, _finder)
    for library in _REPLACERS:
        if getattr(sys.modules.get(library), "__file__", None):
            _serve(library)
    return installation
