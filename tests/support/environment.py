"""What has to be settled before Django's settings load, which is before any conftest does."""

import argparse
import os
import re
import shlex
import sys

DATABASES = ("sqlite", "postgresql")

_CONFIGURATION = re.compile(
    r"(COPILOT_(?!TEST)|MCP_TOOLS_|DB_|CELERY_|ANTHROPIC_|OPENAI_|OPENROUTER_|PG).*"
    r"|(AWS_|AZURE_|GOOGLE_).*"
    r"|DATABASE_URL|REDIS_URL|SECRET_KEY.*|DEBUG|ALLOWED_HOSTS|.*_ORIGINS|SECURE_COOKIES"
    r"|TIME_ZONE|VAR_DIR|LOG_LEVEL"
)


def forget_the_developers_configuration():
    """No test, and no server that a test starts, may reach a real database or spend a real key."""
    for name in list(filter(_CONFIGURATION.fullmatch, os.environ)):
        del os.environ[name]
    os.environ.update(ENV_FILE=os.devnull, SECRET_KEY="for-tests-only-" * 4)
    # Nor may a cloud's SDK look for the developer's login, or ask a metadata service for one.
    os.environ.update(
        AWS_CONFIG_FILE=os.devnull,
        AWS_SHARED_CREDENTIALS_FILE=os.devnull,
        AWS_EC2_METADATA_DISABLED="true",
        AZURE_TOKEN_CREDENTIALS="EnvironmentCredential",
        GOOGLE_APPLICATION_CREDENTIALS=os.devnull,
        NO_GCE_CHECK="true",
    )


def chosen_database():
    """The value of `--database`, handed on through the environment to xdist's workers."""
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--database", default=os.environ.get("COPILOT_TEST_DATABASE", "sqlite"))
    arguments = shlex.split(os.environ.get("PYTEST_ADDOPTS", "")) + sys.argv[1:]
    database = parser.parse_known_args(arguments)[0].database
    os.environ["COPILOT_TEST_DATABASE"] = database
    return database
