"""`songsearch` exports every type of its own that a public call returns or raises."""

import ast
import inspect
import subprocess
import sys
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import get_args, get_type_hints

import songsearch

EXPORTED = {getattr(songsearch, name) for name in songsearch.__all__}


def names_in_annotations(owner):
    """The names of the owner's module, with those that it imports only for type checkers."""
    module = inspect.getmodule(owner)
    names = dict(vars(module))
    for node in ast.parse(inspect.getsource(module)).body:
        if isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING":
            exec(ast.unparse(node.body), names)
    return names


def result_annotations(public):
    """Of a function's result, or of a class's public fields, properties and methods."""
    if inspect.isfunction(public):
        yield get_type_hints(public, names_in_annotations(public)).get("return")
        return
    if is_dataclass(public):
        hints = get_type_hints(public, names_in_annotations(public))
        yield from (hints[each.name] for each in fields(public) if not each.name.startswith("_"))
    for name, member in vars(public).items():
        function = member.fget if isinstance(member, property) else member
        if inspect.isfunction(function) and not name.startswith("_"):
            yield from result_annotations(function)


def our_classes(annotation):
    if inspect.isclass(annotation) and annotation.__module__.startswith("songsearch"):
        yield annotation
    for argument in get_args(annotation):
        yield from our_classes(argument)


def test_every_returned_type_is_exported():
    annotations = (each for public in EXPORTED for each in result_annotations(public))
    returned = {found for annotation in annotations for found in our_classes(annotation)}
    assert {songsearch.Transcribed, songsearch.Place, songsearch.Section} <= returned
    assert returned - EXPORTED == set()


def test_every_kind_of_error_is_exported():
    errors = [each for each in EXPORTED if inspect.isclass(each) and issubclass(each, Exception)]
    kinds = {kind for error in errors for kind in error.__subclasses__()}
    assert songsearch.NotFoundError in kinds
    assert kinds - EXPORTED == set()


def test_importing_loads_no_heavy_library():
    command = [sys.executable, "-c", "import sys, songsearch; print(*sys.modules)"]
    loaded = subprocess.check_output(command, cwd=Path(__file__).parents[2], text=True).split()
    assert set(loaded) & {"av", "fastapi", "numpy", "onnxruntime", "pymongo"} == set()
