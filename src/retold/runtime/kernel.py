"""The decorators that compile a hot loop with Numba, and cache the machine code on disk."""

import functools
import hashlib
import logging
import pickle
import re
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, ParamSpec, TypeVar, cast

import numba
from numba.core import caching, event

from retold.runtime.compiler import Pipeline

P = ParamSpec("P")
R = TypeVar("R")

wide = cast("Callable[[object], int]", numba.int64)
"""Casts to int64 in a kernel. Numba would compile a callee again for each other integer type."""
unsigned = cast("Callable[[object], int]", numba.uint64)
"""Casts an index to uint64 in a kernel, which spares the check for a negative index. Add only other
unsigned values to it, or Numba changes the type."""

_PACKAGE = Path(__file__).parent.parent
_RETOLD_IMPORT = re.compile(r"^from retold\.([\w.]+) import \(?\s*([\w, ]+)", re.MULTILINE)


def kernel(function: Callable[P, R]) -> Callable[P, R]:
    """Compile `function` on its first call.

    It runs without the GIL and without bounds checks. It cannot allocate: with no reference
    counts to keep, it compiles, loads and runs faster.
    """
    return _compile(function, called_from_python=True)


def inner_kernel(function: Callable[P, R]) -> Callable[P, R]:
    """A kernel that only other kernels call, and so needs no Python entry point.

    It is always inlined: a call would copy every field of each array in its named tuples.
    """
    return _compile(function, called_from_python=False)


def awaits_compiling(function: Any) -> bool:
    """Whether a kernel is in neither this process nor the cache, and could be saved there."""
    if function.signatures or not isinstance(function._cache, _QuickCache):
        return False
    return not Path(function._cache._cache_file._index_path).exists()


def _compile(function: Callable[P, R], called_from_python: bool) -> Callable[P, R]:
    # Numba names a cache entry after the function and checks it against that function's file
    # alone. With the imported files in the name, an edit to any of them is a miss too.
    function.__qualname__ += "_" + fingerprint(Path(function.__code__.co_filename))
    compiled = numba.njit(
        function,
        nogil=True,
        error_model="numpy",
        no_cpython_wrapper=not called_from_python,
        no_cfunc_wrapper=True,
        forceinline=not called_from_python,
        _nrt=False,
        pipeline_class=Pipeline,
    )
    if called_from_python:
        with suppress(RuntimeError, OSError):  # no folder can be written to, so each run compiles
            compiled._cache = _QuickCache(function)
    return cast("Callable[P, R]", compiled)


class _CheckedFiles(caching.IndexDataCacheFile):  # type: ignore[misc]
    """Cache files with a checksum, since damaged machine code would crash or give wrong answers."""

    def _save_data(self, name: str, data: object) -> None:
        pickled = self._dump(data)
        super()._save_data(name, (zlib.crc32(pickled), pickled))

    def _load_data(self, name: str) -> object:
        checksum, pickled = super()._load_data(name)
        return pickle.loads(pickled) if zlib.crc32(pickled) == checksum else None


class _QuickCache(caching.FunctionCache):  # type: ignore[misc]
    """A cache of compiled kernels that loads them without initialising the compiler.

    Numba's own cache initialises all of it first, and imports SciPy if that is installed, which
    takes up to half a second. Cached kernels need none of it.
    """

    def __init__(self, function: Callable[..., object]) -> None:
        super().__init__(function)
        files = vars(self)["_cache_file"]
        self._cache_file = _CheckedFiles(
            files._cache_path, self._impl.filename_base, files._source_stamp
        )

    def load_overload(self, signature: object, context: object) -> object:
        try:
            return self._load_overload(signature, context)
        except Exception:  # unpickling a damaged file can raise anything
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: object, compiled: object) -> None:
        with suppress(Exception):  # a full disk or a damaged index costs only time
            self._save_overload(signature, compiled)


@functools.cache
def fingerprint(source: Path, package: Path = _PACKAGE) -> str:
    """A digest of a module and all that it imports from the package, directly or not."""
    code = source.read_bytes()
    digest = hashlib.blake2b(code, digest_size=6)
    for module, names in _RETOLD_IMPORT.findall(code.decode()):
        path = package.joinpath(*module.split("."))
        for imported in [path / name for name in names.split(", ")] if path.is_dir() else [path]:
            digest.update(fingerprint(imported.with_suffix(".py"), package).encode())
    # Numba's cache does not distinguish code with bounds checks from code without.
    digest.update(b"checked" if numba.config.BOUNDSCHECK else b"")
    return digest.hexdigest()


class _CompileNotice(event.Listener):  # type: ignore[misc]
    """Tells the user once why the first run is slow. Loading from the cache raises no event."""

    announced = False

    def on_start(self, compiling: event.Event) -> None:
        ours = compiling.data["dispatcher"].py_func.__module__.startswith("retold.")
        if ours and not self.announced:
            self.announced = True
            if isinstance(compiling.data["dispatcher"]._cache, _QuickCache):
                notice = (
                    "First run: compiling this job for your computer. Later runs start at once."
                )
            else:
                notice = "Compiling this job. To keep the result, name a folder in NUMBA_CACHE_DIR."
            logging.getLogger("retold").info(notice)

    def on_end(self, compiling: event.Event) -> None:
        pass


event.register("numba:compile", _CompileNotice())
