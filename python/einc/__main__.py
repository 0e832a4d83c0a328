"""`python -m einc SCRIPT ...` runs a program as `python SCRIPT ...` does, under `install()`."""

import builtins
import os
import pkgutil
import runpy
import sys
from importlib.machinery import SourceFileLoader, SourcelessFileLoader
from types import ModuleType, TracebackType
from typing import NoReturn

from ._install import install

_USAGE = """\
usage: python -m einc SCRIPT [ARGUMENT ...]
       python -m einc -m MODULE [ARGUMENT ...]

Runs an unchanged program, with numpy.einsum, torch.einsum and einops routed to Einc."""

# What `python -m` itself calls. Unlike runpy's public functions, it leaves the module in place as
# `__main__`, where threads, exit handlers and pickle look for it later.
_run_as_main = runpy._run_module_as_main  # type: ignore[attr-defined]


def _refuse(message: str) -> NoReturn:
    print(message, file=sys.stderr)
    sys.exit(2)


def _run_script(script: str, main: ModuleType) -> None:
    path = os.path.join(os.getcwd(), script)
    if not os.path.exists(path):
        _refuse(f"einc: cannot open {path!r}: no such file or directory")
    if not sys.flags.safe_path:
        del sys.path[0]
    # A folder or an archive has an importer, which finds the `__main__` in it.
    if pkgutil.get_importer(path):
        sys.path.insert(0, path)
        _run_as_main("__main__", alter_argv=False)
        return
    if not sys.flags.safe_path:
        sys.path.insert(0, os.path.dirname(os.path.realpath(path)))
    if path.endswith(".pyc"):
        main.__loader__ = compiled = SourcelessFileLoader("__main__", path)
        code = compiled.get_code("__main__")
    else:
        main.__loader__ = source = SourceFileLoader("__main__", path)
        code = compile(source.get_data(path), path, "exec", dont_inherit=True)
    vars(main).update(__file__=path, __cached__=None)
    exec(code or "", vars(main))


def _hide_own_frames(error: BaseException) -> None:
    """Makes the interpreter's report of an uncaught exception start in the program."""
    start, report = error.__traceback__, sys.excepthook
    while start and start.tb_frame.f_globals is globals():
        start = start.tb_next

    def report_from_start(
        kind: type[BaseException], value: BaseException, _: TracebackType | None
    ) -> None:
        sys.excepthook = report
        report(kind, value.with_traceback(start), start)

    sys.excepthook = report_from_start


def _main() -> None:
    main = ModuleType("__main__")
    vars(main).update(__builtins__=builtins, __annotations__={})
    try:
        match sys.argv[1:]:
            case ["-h" | "--help"]:
                print(_USAGE)
            case ["-m", module, *arguments]:
                install()
                sys.argv[:], sys.modules["__main__"] = ["-m", *arguments], main
                _run_as_main(module)
            case [script, *arguments] if not script.startswith("-"):
                install()
                sys.argv[:], sys.modules["__main__"] = [script, *arguments], main
                _run_script(script, main)
            case _:
                _refuse(_USAGE)
    except BaseException as error:
        if not isinstance(error, SystemExit):
            _hide_own_frames(error)
        raise


if __name__ == "__main__":
    _main()
