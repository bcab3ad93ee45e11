"""The process in which a FILE.py target runs. It is sent inputs, and never an expected value."""

import importlib.util
import io
import os
import signal
import sys
import sysconfig
from functools import partial
from pathlib import Path
from types import ModuleType

from ulpine import _native
from ulpine._arrays import FLOATING
from ulpine._device import Function, FunctionDevice, describe
from ulpine._frameworks import open_framework
from ulpine._target import Settings, parse_selector


def _load(file: str) -> ModuleType:
    """Imports it as if it were a script, but not as __main__."""
    path = Path(file).absolute()
    sys.path[:] = [str(path.parent), *sys.path, os.getcwd()]
    sys.argv[:] = [file]
    spec = importlib.util.spec_from_file_location("ulpine_target", path)
    assert spec is not None and spec.loader is not None
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    try:
        # From the source: cached bytecode is taken for fresh after an edit within the same second.
        exec(compile(path.read_bytes(), path, "exec", dont_inherit=True), vars(module))
    except (Exception, SystemExit) as error:
        raise _native.InputError(f"cannot import {file}: {describe(error, str(path))}") from None
    return module


def _kernels_named(name: str, settings: Settings) -> list[tuple[str, str]]:
    """The ops and types that a function of this name stands for."""
    ops = _native.op_names()
    stem, _, suffix = name.rpartition("_")
    op, types = (stem, [suffix]) if suffix in FLOATING else (name, ["f32"])
    if settings.op is not None:
        return [(_native.op_named(settings.op).name, type) for type in settings.types or types]
    if suffix not in FLOATING:
        types = list(settings.types) or types
    return [(op, type) for type in types if op in ops]


def _functions(
    file: str, module: ModuleType, name: str, settings: Settings
) -> dict[tuple[str, str], Function]:
    defined = {key: value for key, value in vars(module).items() if callable(value)}
    if name and name not in defined:
        raise _native.InputError(f"{file}: {_native.unknown_name('function', name, [*defined])}")
    if not name and settings.op is not None:
        raise _native.InputError(f"op= needs a function: {file}:FUNCTION,op={settings.op}")
    # In order of name, OP_TYPE comes after OP and so takes its place.
    names = [name] if name else sorted(defined)
    found = {kernel: defined[each] for each in names for kernel in _kernels_named(each, settings)}
    if not found:
        raise _native.InputError(
            f"say which op {name} is: give one --op, or the target {file}:{name},op=OP"
            if name
            else f"{file} has no function named OP or OP_TYPE; name one: {file}:FUNCTION --op OP"
        )
    if not name:
        own = [key for key in defined if getattr(defined[key], "__module__", "") == module.__name__]
        unjudged = [key for key in own if defined[key] not in found.values() and key[0] != "_"]
        _native.warn_of_strays(os.fsencode(file), unjudged, [op for op, _ in found])
    return found


def _files_of(file: str) -> list[bytes]:
    """The file, and those of the user's own that it imports. Installed packages are left out."""
    _load(file)
    search = [os.path.dirname(file), ".", *os.environ.get("PYTHONPATH", "").split(os.pathsep)]
    folders = [Path(folder).resolve() for folder in search]
    installed = [Path(sysconfig.get_path("stdlib")).resolve(), Path(__file__).parent.resolve()]
    paths = [
        Path(module.__spec__.origin).parent.resolve() / Path(module.__spec__.origin).name
        for module in [*sys.modules.values()]
        if type(module) is ModuleType and module.__spec__ and module.__spec__.origin
        if module.__spec__.has_location and module.__name__ != "ulpine_target"
    ]
    own = [
        os.path.relpath(path)
        for path in paths
        if any(map(path.is_relative_to, folders)) and not any(map(path.is_relative_to, installed))
        if {"site-packages", "dist-packages"}.isdisjoint(path.parts)
    ]
    return [os.fsencode(name) for name in [file, *own]]


def _open(file: str, selector: str, threads: int) -> FunctionDevice:
    name, settings = parse_selector(selector)
    functions = _functions(file, _load(file), name, settings)
    framework = settings.framework or ("torch" if "torch" in sys.modules else "numpy")
    opened = open_framework(framework, settings.device, threads)
    return FunctionDevice(functions, opened, settings.terms, isolated=True)


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(line_buffering=True)  # Or a crash would take the last words with it.
    _native.serve(partial(_open, sys.argv[1]), partial(_files_of, sys.argv[1]))
    sys.stdout.flush()
    os._exit(0)  # The judge waits, and must not wait for the function's threads.
