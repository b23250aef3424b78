"""Importing this gives every `@numba.njit(cache=True)` of the package the cache in `cache.py`.

Numba's own cache fails where it cannot write, trusts damaged files, and misses a change to a
constant in another file. A host program's kernels and settings are left to Numba.
Numba is slow to import and most commands need none of it, so this waits until it is imported.
"""

import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

DISPATCHER_MODULE = "numba.core.dispatcher"


def _take_over(dispatcher_module: ModuleType) -> None:
    enable_numbas_cache = dispatcher_module.Dispatcher.enable_caching

    def enable_caching(kernel: Any) -> None:
        if str(kernel.py_func.__module__).startswith("songsearch."):
            from songsearch.kernels.cache import KernelCache

            kernel._cache = KernelCache(kernel)
        else:
            enable_numbas_cache(kernel)

    dispatcher_module.Dispatcher.enable_caching = enable_caching


class _AfterImport:
    """An import hook that calls `_take_over` as soon as Numba's dispatcher is defined."""

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name != DISPATCHER_MODULE:
            return None
        others = (finder for finder in sys.meta_path if not isinstance(finder, _AfterImport))
        spec = next(filter(None, (finder.find_spec(name, path, target) for finder in others)), None)
        if spec and spec.loader:
            execute = spec.loader.exec_module

            def execute_and_take_over(module: ModuleType) -> None:
                execute(module)
                if module.__name__ == DISPATCHER_MODULE:  # a loader may serve many modules
                    _take_over(module)

            spec.loader.exec_module = execute_and_take_over  # type: ignore[method-assign]
        return spec


if DISPATCHER_MODULE in sys.modules:
    _take_over(sys.modules[DISPATCHER_MODULE])
else:
    sys.meta_path.insert(0, _AfterImport())
