"""The name of a compiled kernel: a hash of all that its machine code depends on.

Numba freezes the globals that a kernel reads, and links in the kernels that it calls. So the hash
follows those, into whatever file. Comments, line numbers and the rest of a module do not count.
"""

import hashlib
import inspect
import sys
from collections.abc import Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any

import llvmlite
import numba
import numpy as np
from numba.core import config
from numba.extending import is_jitted

KEY_CHARACTERS = 32
# Those of Numba's settings that change the code that it generates.
SETTINGS = ("BOUNDSCHECK", "DEBUGINFO_DEFAULT", "LOOP_VECTORIZE", "OPT", "SLP_VECTORIZE")


def kernel_key(kernel: Any, argument_types: tuple[Any, ...]) -> str:
    versions = sys.version, numba.__version__, llvmlite.__version__, np.__version__
    processor = kernel.targetctx.codegen().magic_tuple()
    settings = [getattr(config, name, None) for name in SETTINGS]
    facts = [versions, processor, settings, *_facts((kernel, argument_types), (), set())]
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:KEY_CHARACTERS]


def _facts(value: Any, names: tuple[str, ...], seen: set[object]) -> Iterator[object]:
    """All that Numba can learn from a value, in code that uses these global and attribute names."""
    parts: list[Any] = []
    if is_jitted(value):
        yield sorted(value.targetoptions.items()), value.locals
        yield from _function_facts(value.py_func, seen)
    elif isinstance(value, ModuleType):
        yield value.__name__
        if (value, names) not in seen and _is_ours(value.__name__):
            seen.add((value, names))
            parts = [(name, vars(value)[name]) for name in names if name in vars(value)]
    elif isinstance(value, type):  # a named tuple or an enumeration
        yield value.__name__, getattr(value, "_fields", None), getattr(value, "__members__", None)
        parts = list(getattr(value, "_field_defaults", {}).values())
    elif isinstance(value, numba.types.Type):  # whose name leaves out a named tuple's fields
        yield value.name
        parts = [getattr(value, "instance_class", None), *getattr(value, "types", ())]
    elif isinstance(value, tuple):
        yield len(value)
        parts = [type(value), *value]
    elif isinstance(value, np.ndarray):
        yield value.dtype, value.shape, value.strides, value.tobytes()
    elif isinstance(value, np.generic):  # whose repr depends on NumPy's print options
        yield value.dtype, value.tobytes()
    elif isinstance(value, frozenset):
        yield sorted(map(repr, value))
    elif isinstance(value, CodeType):
        yield value.co_code, value.co_exceptiontable, value.co_names, value.co_varnames
        parts = [value.co_consts]
    elif isinstance(function := inspect.unwrap(value), FunctionType):
        yield function.__module__, function.__qualname__
        if _is_ours(function.__module__):  # an intrinsic, or a stub with its overload beside it
            yield inspect.getsource(sys.modules[function.__module__])
            yield from _function_facts(function, seen)
    else:
        yield repr(value)
    for part in parts:
        yield from _facts(part, names, seen)


def _function_facts(function: Any, seen: set[object]) -> Iterator[object]:
    yield function.__module__, function.__qualname__
    if function not in seen:
        seen.add(function)
        names = tuple(sorted(set(_names(function.__code__))))
        scope = function.__globals__
        read = tuple((name, scope[name]) for name in names if name in scope)
        enclosed = tuple(cell.cell_contents for cell in function.__closure__ or ())
        yield from _facts((function.__code__, function.__defaults__, read, enclosed), names, seen)


def _names(code: CodeType) -> Iterator[str]:
    """Also those in its comprehensions and inner functions."""
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)


def _is_ours(module: str) -> bool:
    return module.startswith("songsearch.")
