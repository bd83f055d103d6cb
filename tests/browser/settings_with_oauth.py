from config.settings import *  # noqa: F403

ROOT_URLCONF = "tests.mcp_tools.oauth.urls"
MCP_TOOLS_OAUTH_HOSTS = ["localhost"]
