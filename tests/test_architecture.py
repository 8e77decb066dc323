"""Imports between semdb's parts point one way only."""

import ast
from collections import defaultdict
from graphlib import TopologicalSorter
from pathlib import Path

import semdb

ROOT = Path(semdb.__file__).parent
PARTS = {path.stem for path in ROOT.iterdir()}
# From the bottom up. None of these imports from its own line or a later one.
LAYERS = [
    {"errors", "progress"},
    {"store", "tables", "world"},
    {"space", "result"},
    {"relations"},
    {"plan", "joint", "teaching", "graph", "extraction"},
    {"match"},
    {"sql", "backfill"},
    {"english"},
    {"workspace"},
    {"database", "filling", "imputer"},
    {"demo", "magics"},
    {"cli"},
]


def imported_parts(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{path} has a relative import"
            names = [f"{node.module}.{alias.name}" for alias in node.names]
        else:
            names = [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
        for package, part, *_ in (f"{name}.".split(".") for name in names):
            if package == "semdb":
                yield part if part in PARTS else "__init__"


def imports():
    found = defaultdict(set)
    for path in ROOT.rglob("*.py"):
        part = path.relative_to(ROOT).parts[0].removesuffix(".py")
        found[part] |= set(imported_parts(path)) - {part}
    return found


def test_imports_form_no_circle():
    TopologicalSorter(imports()).prepare()


def test_imports_point_down():
    found = imports()
    for height, layer in enumerate(LAYERS):
        for part in layer:
            assert not found[part] & set().union(*LAYERS[height:]), f"{part} imports upwards"


def test_every_part_has_its_layer():
    assert {part for part in PARTS if not part.startswith(("_", "py"))} == set().union(*LAYERS)
