"""What docs/architecture.md promises beyond import-linter's contracts."""

import ast
from collections import Counter
from graphlib import TopologicalSorter

import grimp

from tests.manual import ROOT

PACKAGES = "engine", "human_exp", "analysis", "simulator"


def test_no_import_runs_in_a_circle_even_within_a_function():
    graph = grimp.build_graph(*PACKAGES, cache_dir=None, exclude_type_checking_imports=True)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    order = list(TopologicalSorter(imports).static_order())  # which names any circle
    assert order.index("engine.training.run") < order.index("simulator.cli")


def test_no_two_public_classes_have_one_name():
    files = (file for package in PACKAGES for file in (ROOT / package).rglob("*.py"))
    names = Counter(
        node.name
        for file in files
        for node in ast.parse(file.read_bytes()).body
        if isinstance(node, ast.ClassDef) and not node.name.startswith("_")
    )
    assert [name for name, count in names.items() if count > 1] == []
