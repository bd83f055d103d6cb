from tests.mcp_tools.derived.conftest import host, no_manifests  # noqa: F401
