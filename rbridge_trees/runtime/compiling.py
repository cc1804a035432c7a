"""The compile policy for every Numba kernel in the package.

Kernels release the GIL, keep IEEE arithmetic (no fastmath; division by zero gives inf or NaN, as in R)
and run without Numba's reference counting, so they cannot allocate: callers pass in all the space.
Under `NUMBA_DISABLE_JIT=1` they run as plain Python, for a debugger.
"""

from __future__ import annotations

import contextlib
import functools
import gc
import sys
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event
from numba.extending import overload, register_jitable
from numpy.typing import DTypeLike, NDArray

F = TypeVar("F", bound=Callable[..., Any])

INTERPRETED = bool(numba.config.DISABLE_JIT)
MIXER = np.uint64(0x9E3779B97F4A7C15)  # The multiplier of Fibonacci hashing: 2**64 over the golden ratio.

# These two extend private parts of Numba. If a release of it lacks one, compiling takes longer.
_DiskCache: Any = None
_FAST_STEPS: dict[str, Any] = {}
with contextlib.suppress(ImportError, AttributeError):
    from .kernel_cache import KernelCache

    _DiskCache = KernelCache
with contextlib.suppress(ImportError, AttributeError):
    from .step_compiler import StepCompiler

    _FAST_STEPS = {"pipeline_class": StepCompiler}

_OBJECTS_BETWEEN_COLLECTIONS = 500_000
_OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
_STEP_OPTIONS = {**_OPTIONS, "no_cpython_wrapper": True, **_FAST_STEPS}

# Casts for kernels. Numba compiles a step anew for each literal that it is passed, and tests every signed
# index for being negative. NumPy would make a float of a signed plus an unsigned number.
signed: Callable[[Any], int] = np.int64  # type: ignore[assignment]
unsigned: Callable[[Any], int] = int if INTERPRETED else np.uint64  # type: ignore[assignment]
flag: Callable[[Any], bool] = np.bool_  # type: ignore[assignment]


def kernel(function: F) -> F:
    """Compile a function that Python calls, on first use, and keep it on disk where that is possible."""
    if INTERPRETED:
        return _interpreted(function)
    dispatcher = numba.njit(**_OPTIONS)(function)
    if _DiskCache is not None:
        with contextlib.suppress(RuntimeError):  # No folder is writable: compile in each process.
            dispatcher._cache = _DiskCache(function)
    return cast(F, dispatcher)


def read_only(values: NDArray[Any], dtype: DTypeLike | None = np.float64) -> NDArray[Any]:
    """An array that gives a kernel one signature, whoever owns the memory. None keeps its type."""
    view = np.asarray(values, dtype, "C").view()
    if not view.flags.aligned:
        view = view.copy()
    view.setflags(write=False)
    return view


def is_kept_on_disk() -> bool:
    """Whether a kernel that is compiled now can serve other processes."""
    probe: Any = kernel(is_kept_on_disk)
    return not INTERPRETED and probe.stats.cache_path is not None


def step(function: F) -> F:
    """Compile a function that only other kernels call. Skipping its Python wrapper saves compile time."""
    return cast(F, numba.njit(**_STEP_OPTIONS, forceinline=False)(function))


def small_step(function: F) -> F:
    """A `step` that is always inlined, for use inside hot loops."""
    return cast(F, numba.njit(**_STEP_OPTIONS, forceinline=True)(function))


def slicing_step(function: F) -> F:
    """A step that returns part of an array, which Numba allows only once it is pasted into its caller."""
    return cast(F, numba.njit(**_STEP_OPTIONS, inline="always")(function))


def allow_in_kernels(*functions: Callable[..., Any]) -> None:
    """Let kernels call these plain functions, as `small_step`s. Python still calls them uncompiled."""
    for function in functions:
        register_jitable(**_STEP_OPTIONS, forceinline=True)(function)


def operation(declaration: F) -> F:
    """Declare a step that has an implementation for each type of its first argument: see `implements`."""
    return cast(F, functools.singledispatch(declaration))


def implements(declared: Any, *owners: type, inline: bool = True) -> Callable[[F], F]:
    """Make a function the `operation` that runs when the first argument is one of these NamedTuples.

    The choice is made while compiling, so a kernel holds only the code of the type that it was called with.
    """

    def register(function: F) -> F:
        @functools.wraps(function)
        def choose(first: Any, *rest: Any) -> F | None:
            return function if getattr(first, "instance_class", None) in owners else None

        overload(declared, jit_options={**_STEP_OPTIONS, "forceinline": inline}, strict=False)(choose)
        for owner in owners:
            declared.register(owner, function)
        return function

    return register


def _interpreted(function: F) -> F:
    """Run a kernel in Python as Numba would: records have attributes, and arithmetic never warns."""

    def with_attributes(value: Any) -> Any:
        if isinstance(value, np.ndarray) and value.dtype.names:
            return value.view(np.dtype((np.record, value.dtype)))
        return value._make(map(with_attributes, value)) if hasattr(value, "_make") else value

    @functools.wraps(function)
    def run(*arguments: Any) -> Any:
        with np.errstate(all="ignore"):
            return function(*map(with_attributes, arguments))

    return cast(F, run)


class _Notice(event.Listener):
    """Says once, on a terminal, why the first call is slow."""

    said = False

    def on_start(self, started: Any) -> None:
        if _is_ours(started) and not self.said and sys.stderr is not None and sys.stderr.isatty():
            self.said = True
            print("rbridge_trees: compiling for this machine; later runs start at once.", file=sys.stderr)

    def on_end(self, ended: Any) -> None:
        pass


class _FewerCollections(event.Listener):
    """Compiling makes millions of objects, and the collector would spend a seventh of the time on them."""

    def __init__(self) -> None:
        self._earlier: list[tuple[int, ...]] = []  # Compilations nest, under Numba's lock.

    def on_start(self, started: Any) -> None:
        self._earlier.append(gc.get_threshold())
        if _is_ours(started) and 0 < gc.get_threshold()[0] < _OBJECTS_BETWEEN_COLLECTIONS:
            gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)

    def on_end(self, ended: Any) -> None:
        if self._earlier:
            gc.set_threshold(*self._earlier.pop())


def _is_ours(compilation: Any) -> bool:
    return str(compilation.data["dispatcher"].py_func.__module__).startswith("rbridge_trees.")


event.register("numba:compile", _Notice())
event.register("numba:compile", _FewerCollections())
