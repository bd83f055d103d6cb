import pytest
from django.conf import settings

from tests.mcp_tools.derived.hosts import error, result

postgresql_only = pytest.mark.skipif(
    "postgresql" not in settings.DATABASES["default"]["ENGINE"], reason="needs PostgreSQL"
)


def listed(user, model, **args):
    return result(user, f"market.list_{model}", **args)["rows"]


def names(user, model, **args):
    return [row["name"] for row in listed(user, model, **args)]


def refusal(user, model, **args):
    return error(user, f"market.list_{model}", **args)


def selected(user, sql):
    return result(user, "query_db", sql=sql)["rows"]
