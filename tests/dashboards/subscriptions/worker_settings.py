"""The tests' apps, on the database that the environment names."""

from config.settings import *  # noqa: F403
from config.settings import INSTALLED_APPS

INSTALLED_APPS = [*INSTALLED_APPS, "tests.shop"]
MCP_TOOLS_ADAPTER = None
