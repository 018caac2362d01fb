"""Imports run one way."""

import ast
import functools
import graphlib
from collections import defaultdict
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
# A module may import from its own row and from those above it.
LAYERS = [
    "sims",
    "evo.version",
    "evo.progress",
    "evo.rng",
    "evo.statistics",
    "evo.threads",
    "evo.jit",
    "evo.compiler",
    "evo.nets",
    "evo.players",
    "evo.search",
    "evo.engine",
    "evo.store",
    "evo.loading",
    "evo.training",
    "evo.evaluation",
    "evo.api",
    "evo.viewer",
    "evo.exporting",
    "evo.reporting",
    "evo.authoring",
    "evo.cli",
    "evo.__main__",
]
FILES = [path for top in ("evo", "sims") for path in (ROOT / top).rglob("*.py") if path != ROOT / "evo" / "__init__.py"]


@functools.cache
def imports_of(path):
    """Those inside functions too."""
    return list(walk_imports(path))


def walk_imports(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{path} has a relative import"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def layer_of(module):
    if module == "evo":  # the public API, which is the command's way in
        return LAYERS.index("evo.cli")
    rows = [row for row, name in enumerate(LAYERS) if f"{module}.".startswith(f"{name}.")]
    assert rows, f"{module} needs a place in LAYERS"
    return rows[0]


def name_of(path):
    return ".".join(path.relative_to(ROOT).with_suffix("").parts)


def test_no_module_imports_from_a_layer_that_stands_on_it():
    upward = [
        (name_of(path), imported)
        for path in FILES
        for imported in imports_of(path)
        if imported.partition(".")[0] in ("evo", "sims") and layer_of(imported) > layer_of(name_of(path))
    ]
    # That one is sent to a worker, to ask for the version of whatever evoduel is installed there.
    assert set(upward) <= {("evo.engine.remote.cluster_task", "evo")}


def test_nothing_in_a_folder_imports_in_a_circle():
    """Each module and each whole subpackage counts as one. A package's own `__init__` only gathers names."""
    modules, needs = {name_of(path) for path in FILES}, defaultdict(set)
    for path in FILES:
        own = name_of(path).split(".")
        for imported in imports_of(path) if path.stem != "__init__" else ():
            other = imported.split(".")
            shared = next((at for at, (a, b) in enumerate(zip(own, other, strict=False)) if a != b), 0)
            target = ".".join(other[: shared + 1])
            if shared and (target in modules or f"{target}.__init__" in modules):
                needs[".".join(own[: shared + 1])].add(target)
    assert "evo.engine.local" in needs["evo.engine.arena"]
    graphlib.TopologicalSorter(needs).prepare()


@pytest.mark.parametrize(
    ("package", "allowed"),
    [
        ("pygame", ("evo.viewer.", "evo.compiler.", "sims.outside.")),
        ("numba", ("evo.",)),
        ("pickle", ("evo.engine.remote.",)),
    ],
)
def test_a_package_stays_where_it_belongs(package, allowed):
    users = {name_of(path) for path in FILES if any(name.partition(".")[0] == package for name in imports_of(path))}
    assert [name for name in users if not name.startswith(allowed)] == []
