"""Compiling with numba, once for all runs and jobs.

numba's own cache is not used. It fails on import where no folder is writable, goes stale when a
callee in another file changes, and numbers its files, so that two jobs on different processors can
overwrite each other's code. Here a file's name says all that its code depends on.
"""

import hashlib
import inspect
import os
import pickle
import sys
import tempfile
import uuid
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar

import numba
from numba.core import caching, compiler, serialize
from numba.extending import register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])

# No kernel is called from C, and an entry for that adds a tenth to the time of compiling.
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True}


def jit(function: Any = None, **options: Any) -> Any:
    """`numba.njit` that releases the GIL and keeps its code on disk; use bare or with options."""
    if function is None:
        return lambda function: jit(function, **options)
    compiled = numba.njit(function, nogil=True, **_OPTIONS, **options)
    compiled._cache = _DiskCache(function)
    return compiled


def jitable(function: Function) -> Function:
    """Leave a function as plain Python, and let compiled code call it. Cheaper to compile."""
    return register_jitable(**_OPTIONS)(function)


class _DiskCache(caching.NullCache):
    """One file for each function, signature, processor and state of the source."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._name = f"{function.__module__}.{function.__name__}"
        self._module = sys.modules[function.__module__]
        # Read now: by the time of the first call, an upgrade may have replaced the files.
        self._sources = sorted(_digest(module) for module in _with_imports(self._module, set()))

    def load_overload(self, signature: Any, context: Any) -> Any:
        context.refresh()
        name = self._file_name(signature, context.codegen())
        for folder in _folders(self._module):
            with suppress(OSError, EOFError, pickle.UnpicklingError):
                stored = pickle.loads((folder / name).read_bytes())
                return compiler.CompileResult._rebuild(context, *stored)
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        if result.library.has_dynamic_globals:  # addresses that hold in this process only
            return
        name = self._file_name(signature, result.codegen)
        for folder in _folders(self._module):
            # Jobs on different hosts write the same file at once, and may share a process id.
            partial = folder / f".partial-{uuid.uuid4().hex}"
            try:
                folder.mkdir(parents=True, exist_ok=True)
                partial.write_bytes(serialize.dumps(result._reduce()))
                partial.replace(folder / name)
                return
            except OSError:  # read-only or full
                with suppress(OSError):
                    partial.unlink()

    def _file_name(self, signature: Any, codegen: Any) -> str:
        key = (self._sources, signature, codegen.magic_tuple(), numba.__version__, sys.version)
        return f"{self._name}-{hashlib.sha256(repr(key).encode()).hexdigest()[:24]}.nbc"


def _folders(module: ModuleType) -> Iterator[Path]:
    """Where compiled code may be kept, best first."""
    if chosen := os.environ.get("NUMBA_CACHE_DIR"):
        yield Path(chosen) / "neuroshoal"
    else:
        yield Path(inspect.getfile(module)).parent / "__pycache__"
        with suppress(RuntimeError):  # no home at all
            yield Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "neuroshoal"
    with suppress(OSError):
        private = Path(tempfile.gettempdir()) / f"neuroshoal-{os.getuid()}"
        private.mkdir(mode=0o700, exist_ok=True)
        # The files are run as code, so nobody else may be able to put one there.
        status = private.lstat()
        if status.st_uid == os.getuid() and not status.st_mode & 0o077:
            yield private


def _with_imports(module: ModuleType, seen: set[ModuleType]) -> set[ModuleType]:
    """The module, and those of its package whose functions it can call."""
    seen.add(module)
    package = module.__name__.partition(".")[0]
    for value in list(vars(module).values()):
        name = value.__name__ if inspect.ismodule(value) else getattr(value, "__module__", None)
        if str(name).startswith(f"{package}.") and sys.modules[str(name)] not in seen:
            _with_imports(sys.modules[str(name)], seen)
    return seen


@cache
def _digest(module: ModuleType) -> str:
    return hashlib.sha256(Path(inspect.getfile(module)).read_bytes()).hexdigest()
