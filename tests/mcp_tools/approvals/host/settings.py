from config.settings import *  # noqa: F403
from config.settings import DATABASES, INSTALLED_APPS

INSTALLED_APPS = [*INSTALLED_APPS, "tests.mcp_tools.approvals.host"]

# As in a host that has not tuned SQLite.
DATABASES["default"]["OPTIONS"].pop("transaction_mode", None)
