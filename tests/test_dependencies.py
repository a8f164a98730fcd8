import ast
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[1]


def test_every_library_that_is_imported_is_declared_and_numba_is_capped():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    listed = [*project["dependencies"], *project["optional-dependencies"]["dataset"]]
    declared = {canonicalize_name(r.name): str(r.specifier) for r in map(Requirement, listed)}
    imported = {
        (node.module if isinstance(node, ast.ImportFrom) else node.names[0].name).split(".")[0]
        for path in (ROOT / "meeplezoo").rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text("utf-8")))
        if isinstance(node, ast.Import | ast.ImportFrom)
    }
    owners = packages_distributions()
    for module in imported - {"meeplezoo", *sys.stdlib_module_names}:
        assert {canonicalize_name(name) for name in owners[module]} & set(declared), module
    assert "<" in declared["numba"]
