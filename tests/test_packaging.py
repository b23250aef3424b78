"""What an install provides, and what it declares that it needs."""

import ast
import shutil
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path
from zipfile import ZipFile

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[1]
INSTALLED_AT = {
    "songsearch": "songsearch",
    "db": "songsearch/_db",
    "symbolic_search": "songsearch/_symbolic_search",
    "transcribe": "songsearch/_transcribe",
}
LINKS = ("_db", "_symbolic_search", "_transcribe")
OURS = {"benchmarks", "songsearch", "tests", "training"}
# For modules that may not be installed here, and so cannot tell their distribution.
DISTRIBUTIONS = {"fluidsynth": "pyfluidsynth", "piper": "piper-tts", "sklearn": "scikit-learn"}


def files_in(folder):
    """Relative to the folder, less caches, the links, and the peers (which have their own venv)."""
    for path in (ROOT / folder).rglob("*"):
        relative = path.relative_to(ROOT / folder)
        is_skipped = {"__pycache__", "peers", *LINKS} & set(relative.parts)
        if path.is_file() and not is_skipped and not path.name.startswith("."):
            yield relative


def build(kind, source):
    code = f"from setuptools import build_meta; build_meta.build_{kind}('dist')"
    subprocess.run([sys.executable, "-c", code], cwd=source, check=True, capture_output=True)
    [built] = (source / "dist").iterdir()
    return built


@pytest.mark.parametrize("has_links", [True, False], ids=["links", "links as plain files"])
def test_the_wheel_holds_each_file_once_and_nothing_else(tmp_path, has_links):
    source = tmp_path / "source"
    for folder in (*INSTALLED_AT, "tests"):
        shutil.copytree(ROOT / folder, source / folder, symlinks=True)
    for name in ("cli.py", "LICENSE", "MANIFEST.in", "pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, source)
    if not has_links:  # as Git checks them out on Windows
        for link in LINKS:
            (source / "songsearch" / link).unlink()
            (source / "songsearch" / link).write_text(f"../{link[1:]}")

    shutil.unpack_archive(build("sdist", source), tmp_path / "unpacked")
    [unpacked] = (tmp_path / "unpacked").iterdir()
    with ZipFile(build("wheel", unpacked)) as wheel:
        held = [name for name in wheel.namelist() if ".dist-info/" not in name]

    expected = [
        f"{place}/{file.as_posix()}"
        for folder, place in INSTALLED_AT.items()
        for file in files_in(folder)
    ]
    assert sorted(held) == sorted(expected)
    assert not (unpacked / "tests").exists()


def imported_modules(folder):
    for file in files_in(folder):
        if file.suffix == ".py":
            for node in ast.walk(ast.parse((ROOT / folder / file).read_bytes())):
                if isinstance(node, ast.Import):
                    yield from (alias.name.partition(".")[0] for alias in node.names)
                elif isinstance(node, ast.ImportFrom) and not node.level:
                    yield node.module.partition(".")[0]


def declared(extras):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    lines = [line for extra in extras for line in project["optional-dependencies"][extra]]
    names = set()
    for requirement in map(Requirement, [*project["dependencies"], *lines]):
        names.add(canonicalize_name(requirement.name))
        if requirement.name == "songsearch":
            names |= declared(requirement.extras)
    return names


@pytest.mark.parametrize(
    ("folders", "extras"),
    [
        (INSTALLED_AT, ["cluster", "noteseq", "tensorflow"]),
        (["tests"], ["test", "tensorflow"]),
        (["benchmarks"], ["benchmark"]),
        (["training"], ["train"]),
    ],
    ids=["product", "tests", "benchmarks", "training"],
)
def test_what_we_import_is_declared(folders, extras):
    modules = {module for folder in folders for module in imported_modules(folder)}
    installed, names = packages_distributions(), declared(extras)
    undeclared = set()
    for module in modules - sys.stdlib_module_names - OURS:
        providers = installed.get(module) or [DISTRIBUTIONS.get(module, module)]
        if names.isdisjoint(map(canonicalize_name, providers)):
            undeclared.add(module)
    assert undeclared == set()
