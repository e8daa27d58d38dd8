"""Imports run one way, and user text never reaches anything that runs it."""

import ast
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
SOURCES = sorted(path for package in ("derive", "numeric") for path in (ROOT / package).rglob("*.py"))
LAYERS = [
    {"errors", "files", "loading", "numeric"},
    {"syntax"},
    {"algebra"},
    {"notation"},
    {"model"},
    {"steps", "figures"},
    {"verify"},
    {"work", "numbers"},
    {"probability"},
    {"inference"},
    {"engine", "expressions", "special_cases", "reconcile", "compiled"},
    {"checking", "fitting"},
    {"render"},
    {"cli", "web", "__main__", "__init__"},
]
# A result hands itself to a renderer when a notebook or a caller asks.
DISPLAY_HOOKS = {"_repr_markdown_", "_repr_png_", "function"}


def layer(module):
    parts = module.split(".")
    name = parts[0] if parts[0] == "numeric" else (parts[1:] or ["__init__"])[0]
    return next(place for place, names in enumerate(LAYERS) if name in names)


def imports(node):
    if isinstance(node, ast.ImportFrom):
        yield node.module
    elif isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif not (isinstance(node, ast.FunctionDef) and node.name in DISPLAY_HOOKS):
        for child in ast.iter_child_nodes(node):
            yield from imports(child)


@pytest.mark.parametrize("path", SOURCES, ids=lambda path: path.relative_to(ROOT).as_posix())
def test_module_keeps_to_its_layer(path):
    module, tree = ".".join(path.relative_to(ROOT).with_suffix("").parts), ast.parse(path.read_text("utf-8"))
    used = list(imports(tree))
    own = [name for name in used if name.split(".")[0] in ("derive", "numeric")]
    assert [name for name in own if layer(name) > layer(module)] == []
    if module.startswith(("numeric", "derive.syntax")):
        assert [name for name in used if name.startswith("sympy")] == []
    if module.startswith("numeric"):
        assert [name for name in own if name.startswith("derive")] == []
    called = {
        getattr(node.func, "id", None) or getattr(node.func, "attr", None)
        for node in ast.walk(tree)
        if isinstance(node, ast.Call)
    }
    assert called.isdisjoint({"eval", "exec", "sympify", "parse_expr", "parse_latex"})
