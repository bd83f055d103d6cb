import pytest
from django.apps import apps

from mcp_tools.testing import temporary_registry
from tests.mcp_tools.derived.hosts import Host


@pytest.fixture
def no_manifests():
    with temporary_registry(replacing=apps.get_models()):
        yield


@pytest.fixture
def host(settings, no_manifests):
    """A host with no manifest, whose admin is what the test registers."""
    settings.MCP_TOOLS_ADMIN = "read"
    return Host(settings)
