"""Imports go one way: a package imports only from those listed before it, and no modules form a cycle."""

import ast
import subprocess
import sys
from graphlib import TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

import pytest

import floorwalker

ROOT = Path(floorwalker.__file__).parent
LAYERS = [
    "version",
    "errors", "optional_dependencies", "paths", "sqlite", "arrays", "gc_control", "parallel", "text", "locales",
    "catalog", "demo", "embeddings", "taxonomy", "lexicon", "nlu",
    "extraction", "index", "constraints", "matching", "nlg", "linking",
    "ranking", "merchandising", "search", "policy", "answering", "dialogue", "embeddings.transformer", "llm", "events",
    "storefront", "shop", "techjam", "analytics", "evaluation", "training", "storage", "application", "server", "cli",
    "__init__", "__main__",
]  # fmt: skip
UNKNOWN_TO = {"nlu": {"catalog", "lexicon"}, "index": {"nlu"}, "ranking": {"nlu"}, "policy": {"nlu"}}
# Only their own top-level package may import these. The same holds for any module or name with a leading underscore.
PRIVATE_PREFIXES = (
    "catalog.formats.", "evaluation.report.", "evaluation.simulators.", "index.opensearch.",
    "server.routes.", "techjam.exact_tracker.", "techjam.fuzzy_tracker.", "techjam.session.",
)  # fmt: skip
# The public `State.from_bytes` must migrate, and a migration builds a `State`.
ALLOWED_CYCLE_EDGES = {("floorwalker.dialogue.state", "floorwalker.dialogue.state_migration")}
MODULES = {
    ".".join(path.relative_to(ROOT.parent).with_suffix("").parts).removesuffix(".__init__"): path
    for path in ROOT.rglob("*.py")
}


def walk_runtime_nodes(node):
    yield node
    is_type_checking = isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"
    for child in node.orelse if is_type_checking else ast.iter_child_nodes(node):
        yield from walk_runtime_nodes(child)


def find_imports(source, package, walk=ast.walk):
    """Yield (module, name) for each of the project's names that `source` imports. The name is "" for a module."""
    for node in walk(ast.parse(source)):
        pairs = []
        if isinstance(node, ast.Import):
            pairs = [(alias.name, "") for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            base = resolve_name("." * node.level + (node.module or ""), package)
            names = [alias.name for alias in node.names]
            pairs = [(f"{base}.{name}", "") if f"{base}.{name}" in MODULES else (base, name) for name in names]
        yield from (pair for pair in pairs if pair[0].partition(".")[0] == "floorwalker")


def get_imports(module, walk=ast.walk):
    path = MODULES[module]
    package = module if path.name == "__init__.py" else module.rpartition(".")[0]
    return set(find_imports(path.read_text("utf-8"), package, walk))


def get_layer(module):
    """The longest entry of LAYERS that is a prefix of `module`."""
    parts = f"{module}.__init__".split(".")[1:]
    return ".".join(parts[:2]) if ".".join(parts[:2]) in LAYERS else parts[0]


def is_private(module, name):
    path = module.removeprefix("floorwalker.")
    is_internal = any(f"{path}.".startswith(prefix) for prefix in PRIVATE_PREFIXES)
    is_facade = f"{path}." in PRIVATE_PREFIXES and MODULES[module].name == "__init__.py"
    return (is_internal and not is_facade) or "._" in f"{module}.{name}"


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("import os, floorwalker.cli.ask as ask", [("floorwalker.cli.ask", "")]),
        ("from floorwalker import cli, Shop", [("floorwalker.cli", ""), ("floorwalker", "Shop")]),
        ("from . import planner", [("floorwalker.policy.planner", "")]),
        ("def load():\n    from ..shop import Shop", [("floorwalker.shop", "Shop")]),
    ],
)
def test_every_form_of_import_is_found(source, expected):
    assert list(find_imports(source, "floorwalker.policy")) == expected


def test_no_package_imports_a_later_one():
    violations = []
    for module in MODULES:
        layer = get_layer(module)
        allowed = set(LAYERS[: LAYERS.index(layer) + 1]) - UNKNOWN_TO.get(layer, set())
        violations += [(module, target) for target, _ in get_imports(module) if get_layer(target) not in allowed]
    assert violations == []


def test_modules_have_no_import_cycle():
    graph = {module: {target for target, _ in get_imports(module, walk_runtime_nodes)} for module in MODULES}
    for module, target in ALLOWED_CYCLE_EDGES:
        graph[module].remove(target)
    order = list(TopologicalSorter(graph).static_order())  # raises CycleError, which lists the cycle
    assert set(order) == set(MODULES)


def test_no_package_imports_a_private_part_of_another():
    assert is_private("floorwalker.techjam.session", "Session")
    assert is_private("floorwalker.shop", "_helper")
    assert not is_private("floorwalker.evaluation.report", "render_report")
    violations = [
        (module, target, name)
        for module in MODULES
        for target, name in get_imports(module)
        if get_layer(target) != get_layer(module) and is_private(target, name)
    ]
    assert violations == []


def test_a_conversation_loads_no_extra_and_nothing_of_the_benchmark(kit_catalog):
    program = (
        f"import sys, floorwalker; floorwalker.Shop.open({str(kit_catalog)!r}).search('boots'); print(*sys.modules)"
    )
    loaded = set(
        subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout.split()
    )
    extras = {"scipy", "starlette", "onnxruntime", "urllib3", "mcp"}
    assert "floorwalker.ranking" in loaded
    assert not loaded & {*extras, "floorwalker.techjam", "floorwalker.embeddings.transformer", "floorwalker.llm"}
