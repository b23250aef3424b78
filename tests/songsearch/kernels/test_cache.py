"""The cache of compiled kernels."""

import importlib
import os
import subprocess
import sys
from pathlib import Path
from types import ModuleType

import numba
import pytest

from songsearch.kernels import cache
from songsearch.kernels.key import kernel_key
from tests.users import ROOT, STRANGER, needs_root

CONSTANTS = """
from collections import namedtuple
import numba, numpy as np

OFFSET = 1
SCALE = 2
WEIGHTS = np.zeros(2000)
STEP = 3
UNUSED = 4
Costs = namedtuple("Costs", "gap swap")

@numba.njit(cache=True, fastmath=False)
def callee(x, default=5):
    return x + STEP + default
"""
KERNEL = """
import numba
from songsearch import _constants as constants
from songsearch._constants import OFFSET, WEIGHTS, callee

@numba.njit(cache=True)
def simple(x):
    return x + OFFSET

@numba.njit(cache=True)
def involved(costs):
    return callee(costs.gap) * constants.SCALE + sum([WEIGHTS[i] for i in range(9)])
"""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "kernel_folder", lambda: tmp_path / "kernels")
    return tmp_path / "kernels"


@pytest.fixture
def load(monkeypatch, folder):
    """Defines the kernels afresh, as a new process would, with an edit to the other file."""

    def loaded(old="", new=""):
        assert old in CONSTANTS
        for name, source in (("_constants", CONSTANTS.replace(old, new)), ("_kernel", KERNEL)):
            module = ModuleType(f"songsearch.{name}")
            monkeypatch.setitem(sys.modules, module.__name__, module)
            exec(source, vars(module))
        return module

    return loaded


def is_from_cache(kernel):
    assert kernel(1) == 2
    return bool(kernel.stats.cache_hits)


def test_a_kernel_is_compiled_once(load):
    assert not is_from_cache(load().simple)
    assert is_from_cache(load().simple)


def test_a_constant_in_another_file_takes_effect(load):
    assert load().simple(1) == 2
    assert load("OFFSET = 1", "OFFSET = 7").simple(1) == 8


@pytest.mark.parametrize(
    "old, new, matters",
    [
        ("SCALE = 2", "SCALE = 2.0", True),
        ("np.zeros(2000)", "np.eye(1, 2000, 1000)[0]", True),
        ("STEP = 3", "STEP = 4", True),
        ("x + STEP", "x - STEP", True),
        ("default=5", "default=6", True),
        ("fastmath=False", "fastmath=True", True),
        ("gap swap", "swap gap", True),
        ("UNUSED = 4", "UNUSED = 5", False),
        ("OFFSET = 1", "OFFSET = 2\n\n# A comment.", False),
    ],
)
def test_the_key_follows_what_the_kernel_depends_on(load, old, new, matters):
    def key(module):
        return kernel_key(module.involved, (numba.typeof(module.constants.Costs(1, 2)),))

    assert (key(load()) != key(load(old, new))) == matters


def test_the_keys_of_our_kernels_are_the_same_in_every_process():
    files = [*ROOT.glob("symbolic_search/**/*.py"), *ROOT.glob("transcribe/**/*.py")]
    names = [
        "songsearch._" + ".".join(file.relative_to(ROOT).with_suffix("").parts)
        for file in files
        if "@numba.njit" in file.read_text("utf-8")
    ]
    code = (
        "from tests.songsearch.kernels.test_cache import keys_in; import sys;"
        "print(keys_in(sys.argv[1:]))"
    )
    elsewhere = subprocess.check_output([sys.executable, "-c", code, *names], cwd=ROOT, text=True)
    assert len(keys_in(names)) > 10
    assert elsewhere == f"{keys_in(names)}\n"


def keys_in(names):
    values = [value for name in names for value in vars(importlib.import_module(name)).values()]
    kernels = list(filter(numba.extending.is_jitted, values))
    return [kernel_key(kernel, ()) for kernel in kernels]


@pytest.mark.parametrize(
    "harm",
    [
        lambda data: b"",
        lambda data: data[: len(data) // 2],
        lambda data: data[:1000] + bytes(byte ^ 1 for byte in data[1000:1064]) + data[1064:],
    ],
    ids=["emptied", "cut short", "overwritten"],
)
def test_a_damaged_file_is_replaced(load, folder, harm):
    load().simple(1)
    [file] = folder.iterdir()
    file.write_bytes(harm(file.read_bytes()))
    assert not is_from_cache(load().simple)
    assert is_from_cache(load().simple)


@pytest.mark.parametrize("flaw", ["writable", pytest.param("foreign", marks=needs_root)])
def test_a_file_that_another_user_could_have_written_is_not_loaded(load, folder, flaw):
    load().simple(1)
    [file] = folder.iterdir()
    if flaw == "writable":
        file.chmod(0o666)
    else:
        os.chown(file, STRANGER, STRANGER)
    assert not is_from_cache(load().simple)


@pytest.mark.parametrize("place", [None, Path(os.devnull, "kernels")])
def test_without_a_usable_folder_a_kernel_still_runs(load, monkeypatch, place):
    monkeypatch.setattr(cache, "kernel_folder", lambda: place)
    assert not is_from_cache(load().simple)


def test_the_files_used_longest_ago_are_deleted(load, folder, monkeypatch):
    monkeypatch.setattr(cache, "MAX_FILES", 2)
    load().simple(1)
    os.utime(next(folder.iterdir()), (0, 0))
    (folder / "unused.kernel").touch()
    os.utime(folder / "unused.kernel", (1, 1))
    load().simple(1)
    load().simple(1.0)
    assert len(list(folder.iterdir())) == 2
    assert is_from_cache(load().simple)


@pytest.mark.parametrize("first", ["numba", "songsearch"])
def test_a_host_program_keeps_numbas_own_cache(tmp_path, first):
    Path("host.py").write_text(
        f"import {first}, songsearch, numba\n"
        "from songsearch._symbolic_search.cover.qmax import _fill\n"
        "for kernel in (_fill, numba.njit(cache=True)(lambda: 1)):\n"
        "    print(type(kernel._cache).__name__)\n"
    )
    variables = os.environ | {"PYTHONPATH": str(ROOT), "NUMBA_CACHE_DIR": str(tmp_path / "own")}
    kinds = subprocess.check_output([sys.executable, "host.py"], env=variables, text=True)
    assert kinds.split() == ["KernelCache", "FunctionCache"]
    assert len(os.listdir("own")) == 1
