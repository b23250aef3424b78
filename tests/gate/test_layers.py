"""Who may import whom. Imports inside functions, and those for type checkers, count too."""

from graphlib import TopologicalSorter

import grimp
import pytest

# The parts of songsearch/, from the bottom. Each may import those on its own line and before it.
LAYERS = (
    (
        "errors",
        "progress",
        "atomic",
        "_no_telemetry",
        "private_folders",
        "default_places",
        "kernels",
    ),
    ("display",),
    ("catalogue", "demo"),
    ("features",),
    ("index",),
    ("search",),
    ("querylog",),
    ("ingest",),
    ("upkeep", "tools"),
    ("library",),
    ("__init__",),
    ("web",),
    ("commands",),
    ("__main__",),
)
DB = "songsearch._db"
TRANSCRIBE = "songsearch._transcribe"
SYMBOLIC_SEARCH = "songsearch._symbolic_search"
LIBRARIES = (DB, TRANSCRIBE, SYMBOLIC_SEARCH)
# All of our code that each package may import, besides its own. The first that fits applies.
MAY_IMPORT = {
    DB: (),
    TRANSCRIBE: (),
    SYMBOLIC_SEARCH: (f"{TRANSCRIBE}.core",),
    "songsearch": (),
    "training": ("songsearch",),
    "benchmarks": ("songsearch", "training"),
}


@pytest.fixture(scope="module")
def imports():
    """Every (importer, imported) among our modules, but for the tests' own."""
    graph = grimp.build_graph("songsearch", "training", "benchmarks", "tests", cache_dir=None)
    found = {
        (importer, imported)
        for importer in graph.modules
        for imported in graph.find_modules_directly_imported_by(importer)
        if not is_within(importer, "tests")
    }
    return sorted(found)


def is_within(module, *packages):
    return any(f"{module}.".startswith(f"{package}.") for package in packages)


def part_of(package, module):
    """The file or folder directly in `package` that holds `module`."""
    return module.removeprefix(package).lstrip(".").partition(".")[0] or "__init__"


def test_the_linked_libraries_are_seen(imports):
    for library in LIBRARIES:
        assert any(is_within(importer, library) for importer, _ in imports)


def test_packages_import_only_what_they_may(imports):
    def is_allowed(importer, imported):
        package = next(package for package in MAY_IMPORT if is_within(importer, package))
        return is_within(imported, package, *MAY_IMPORT[package])

    assert [pair for pair in imports if not is_allowed(*pair)] == []


def test_no_layer_imports_a_higher_one(imports):
    heights = {part: height for height, parts in enumerate(LAYERS) for part in parts}

    def is_layered(module):
        return is_within(module, "songsearch") and not is_within(module, *LIBRARIES)

    def height(module):
        part = part_of("songsearch", module)
        assert part in heights, f"give {module} a place in LAYERS"
        return heights[part]

    upward = [
        (importer, imported)
        for importer, imported in imports
        if is_layered(importer) and is_layered(imported) and height(importer) < height(imported)
    ]
    assert upward == []


def test_no_circle_among_the_files_and_folders_of_any_package(imports):
    """Each import counts between the two siblings where the modules' names part ways."""
    sorter = TopologicalSorter()
    for importer, imported in imports:
        package = importer
        while package and not is_within(imported, package):
            package = package.rpartition(".")[0]
        sorter.add(*(f"{package}.{part_of(package, module)}" for module in (importer, imported)))
    sorter.prepare()  # raises CycleError, which names the circle
