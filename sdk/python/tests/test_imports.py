import ast
import graphlib
from pathlib import Path

import agentdrift


def imported_modules(file):
    """Includes the imports inside functions and under `TYPE_CHECKING`. `from . import x` imports `__init__`."""
    for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom):
            names = [f"agentdrift.{node.module or '__init__'}" if node.level else node.module]
        else:
            names = [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
        for package, _, module in (name.partition(".") for name in names):
            if package == "agentdrift":
                yield module or "__init__"


def test_modules_do_not_import_each_other_in_a_circle():
    imports = {file.stem: set(imported_modules(file)) for file in Path(agentdrift.__file__).parent.glob("*.py")}
    assert "_client" in imports["__init__"]
    # Raises a CycleError that lists the modules in the circle.
    graphlib.TopologicalSorter(imports).prepare()
