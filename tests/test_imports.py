import graphlib
import tomllib
from pathlib import Path

import grimp


def test_no_files_import_each_other_in_a_circle():
    """import-linter's contract misses a circle through a package's own `__init__.py`."""
    project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())
    graph = grimp.build_graph(*project["tool"]["importlinter"]["root_packages"], cache_dir=None)
    imports = {name: graph.find_modules_directly_imported_by(name) for name in graph.modules}
    assert "lowerdiff.fuzz.checker" in imports["lowerdiff.fuzz"], "lazy imports must count"
    graphlib.TopologicalSorter(imports).prepare()
