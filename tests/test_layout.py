"""The three parts stay apart, and imports run one way."""

import ast
from pathlib import Path

import pytest

import fewnodes

PACKAGE = Path(fewnodes.__file__).parent
SOURCES = {path.relative_to(PACKAGE): path.read_text("utf-8") for path in PACKAGE.rglob("*.py")}
GROUND = ["errors", "data", "jobs"]
METHODS = ["criteria", "network", "training", "selection"]
PAPERS = [*METHODS, "replication"]
ORDER = [*GROUND, *METHODS, "tuning", "replication"]
ORDER += ["models", "plots", "running", "console", "cli", "__main__", "__init__"]


def part(path):
    return path.parts[0].removesuffix(".py")


def imports(path):
    """Every dotted name that a file imports, at its top or inside a function."""
    for node in ast.walk(ast.parse(SOURCES[path])):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{path} has a relative import"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


IMPORTS = {path.as_posix(): list(imports(path)) for path in SOURCES}


def importers(*prefixes):
    return {path for path, names in IMPORTS.items() if any(n.startswith(prefixes) for n in names)}


@pytest.mark.parametrize("name", ORDER)
def test_a_part_is_imported_only_from_above(name):
    below = ORDER[: ORDER.index(name)]
    assert not [path for path in importers(f"fewnodes.{name}") if part(Path(path)) in below]


def test_every_file_has_a_place_and_none_imports_from_the_top():
    assert set(map(part, SOURCES)) == set(ORDER)
    assert not importers(*(f"fewnodes.{name}" for name in fewnodes.__all__ if name not in ORDER))


def test_tables_rivers_and_the_replication_know_nothing_of_each_other():
    folders = ["models/table", "models/river", "replication"]
    for folder in folders:
        others = tuple(other for other in folders if other != folder)
        users = importers(f"fewnodes.{folder.replace('/', '.')}")
        assert not [path for path in users if path.startswith(others)]


def test_the_papers_library_is_small():
    lines = sum(source.count("\n") for path, source in SOURCES.items() if part(path) in PAPERS)
    assert lines <= 2800


def test_pydoe2_and_deap_each_have_one_importer():
    assert importers("pyDOE2") == {"selection/arrays.py"}
    assert importers("deap") == {"selection/ga.py"}
