from config.environment import VAR_DIR
from config.settings import *  # noqa: F403
from config.settings import DATABASES, INSTALLED_APPS

INSTALLED_APPS = [*INSTALLED_APPS, "tests.mcp_tools.approvals.host"]

# As in a host that has not tuned SQLite.
DATABASES["default"]["OPTIONS"].pop("transaction_mode", None)
DATABASES["books"] = {"ENGINE": "django.db.backends.sqlite3", "NAME": VAR_DIR / "books.sqlite3"}
DATABASE_ROUTERS = ["tests.mcp_tools.approvals.host.models.Router"]
