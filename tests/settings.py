"""The runnable project's settings, cut off from the developer's `.env` and keys."""

from tests.support.environment import chosen_database, forget_the_developers_configuration

forget_the_developers_configuration()

from config.database import database_from  # noqa: E402
from config.settings import *  # noqa: E402, F403
from config.settings import INSTALLED_APPS  # noqa: E402

INSTALLED_APPS = [*INSTALLED_APPS, "tests.shop", "tests.market"]
INSTALLED_APPS += ["djmoney", "modeltranslation", "taggit"]
MODELTRANSLATION_LANGUAGES = ["en", "pt-br"]

# conftest.py fills in the file or the port when a test first needs the database.
_URLS = {"postgresql": "postgres://postgres@127.0.0.1:1/postgres"}
DATABASES = {"default": database_from(_URLS.get(chosen_database(), "sqlite://:memory:"))}

MCP_TOOLS_ADAPTER = None  # the default one, not the demo's
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
LOGGING = {}  # pytest captures the log itself
