"""What `lint-imports` cannot see."""

from graphlib import TopologicalSorter

import grimp
import pytest
from django.conf import settings

APPS = ("copilot", "dashboards", "mcp_tools", "usage")


@pytest.fixture(scope="module")
def graph():
    return grimp.build_graph(*APPS, cache_dir=None)


def test_no_file_is_in_an_import_cycle(graph):
    """The linter compares siblings, so it misses a cycle through a package's `__init__.py`."""
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    imports["mcp_tools.caller"].remove("mcp_tools.policy.access")  # pyproject.toml says why
    TopologicalSorter(imports).prepare()  # raises an error that names the cycle


@pytest.mark.parametrize("app", ["copilot", "mcp_tools"])
@pytest.mark.parametrize(
    ("kind", "list_module"),
    [("models", "models"), ("admin", "admin"), ("checks", "apps"), ("receivers", "apps")],
)
def test_what_django_must_load_is_listed(graph, app, kind, list_module):
    """A module that is left out would do nothing, and raise no error."""
    files = (settings.BASE_DIR / app).glob(f"*/{kind}.py")
    present = {f"{app}.{file.parent.name}.{kind}" for file in files}
    assert present
    assert present <= graph.find_modules_directly_imported_by(f"{app}.{list_module}")
