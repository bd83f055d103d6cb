"""Which connection a query uses, and what it leaves there."""

import sqlite3
from contextlib import contextmanager
from zoneinfo import ZoneInfo

import pytest
from django.contrib.auth.models import User
from django.db import connection

import mcp_tools
from mcp_tools.sql import scoping
from mcp_tools.sql.checks import check_databases, check_wal
from mcp_tools.testing import call_tool, caller_for, temporary_registry
from tests.mcp_tools.sql.asking import column, refusal
from tests.shop.models import Payroll, Tag
from tests.support.spider import extra_database

ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT count(*) FROM n"


def state_of_the_connection():
    if connection.vendor == "sqlite":
        pragma = connection.connection.execute("PRAGMA query_only").fetchall()
        return pragma, connection.connection.getlimit(sqlite3.SQLITE_LIMIT_LENGTH)
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT name, setting FROM pg_settings UNION SELECT name, '' FROM pg_cursors"
        )
        return sorted(cursor.fetchall())


@pytest.mark.parametrize("fixture", ["db", "transactional_db"])
def test_nothing_is_left_behind(request, fixture):
    request.getfixturevalue(fixture)
    caller = caller_for(User.objects.create_superuser("root"), time_zone=ZoneInfo("Asia/Tokyo"))
    Tag.objects.create(name="first")
    before = state_of_the_connection()
    assert column(caller, "SELECT name FROM shop_tag") == ["first"]
    assert refusal(caller, "SELECT abs(-9223372036854775807 - id / id) FROM shop_tag")
    assert state_of_the_connection() == before
    Tag.objects.create(name="second")
    assert column(caller, "SELECT count(*) FROM shop_tag") == [2]


@pytest.mark.parametrize("fixture", ["db", "transactional_db"])
def test_the_database_itself_refuses_a_write(request, fixture, monkeypatch, caplog):
    request.getfixturevalue(fixture)
    root = User.objects.create_superuser("root")
    Tag.objects.create(name="kept")
    write = "DELETE FROM shop_tag RETURNING id"
    if connection.vendor == "postgresql":
        write = "SELECT nextval(pg_get_serial_sequence('shop_tag', 'id'))"

    def as_if_the_compiler_were_fooled(statement, *arguments):
        statement.sql, statement.params, statement.has_probes = write, [], False
        statement.connection = connection

    monkeypatch.setattr(scoping.BoundSql, "__init__", as_if_the_compiler_were_fooled)
    assert refusal(root, "SELECT 1")["error"] == "tool_failed"
    assert "read-only" in caplog.text or "not authorized" in caplog.text
    assert Tag.objects.count() == 1


class SchemaPerTenant(mcp_tools.Adapter):
    @contextmanager
    def activate(self, caller):
        with connection.cursor() as cursor:
            cursor.execute(f"SET search_path = {caller.tenant}, public")
            yield
            cursor.execute("RESET search_path")


@pytest.mark.skipif("config.getoption('database') != 'postgresql'", reason="needs schemas")
def test_a_query_runs_in_the_schema_that_the_adapter_chose(root, settings):
    with connection.cursor() as cursor:
        cursor.execute(
            "CREATE SCHEMA east; CREATE TABLE east.shop_tag AS "
            "SELECT 1 AS id, 'eastern' AS name, false AS is_internal"
        )
    Tag.objects.create(name="shared")
    settings.MCP_TOOLS_ADAPTER = f"{__name__}.SchemaPerTenant"
    assert column(caller_for(root, "east"), "SELECT name FROM public.shop_tag") == ["eastern"]


@pytest.fixture
def admin(root, django_db_blocker):
    """With leave to use a database that is added during the test."""
    with django_db_blocker.unblock():
        yield root


@contextmanager
def second_database(name, model, /, **row):
    with extra_database("second", name) as second:
        with second.schema_editor() as editor:
            editor.create_model(model)
        model.objects.using("second").create(**row)
        yield


@pytest.mark.parametrize("in_memory", [True, False])
def test_a_query_runs_on_its_tables_database(admin, tmp_path, in_memory):
    name = ":memory:" if in_memory else tmp_path / "second.sqlite3"
    with second_database(name, Payroll, employee="Eve", salary=7), temporary_registry():

        @mcp_tools.register(Payroll)
        class Tools(mcp_tools.ModelTools):
            fields = ["id", "salary"]

            def get_queryset(self, caller):
                return Payroll.objects.using("second")

        assert column(admin, "SELECT salary FROM shop_payroll") == [7]
        assert refusal(admin, "SELECT 1 FROM shop_payroll, shop_tag")["error"] == "mixed_databases"
        tables = call_tool(admin, "db_schema", {"tables": ["shop_payroll", "shop_tag"]}).result
        assert [table["database"] for table in tables["tables"]] == ["second", "default"]


def test_a_replica_takes_the_queries(admin, tmp_path, settings):
    settings.MCP_TOOLS_SQL_REPLICA = "second"
    assert [message.id for message in check_databases()] == ["mcp_tools.E101"]
    with second_database(tmp_path / "replica.sqlite3", Tag, name="replicated"):
        assert column(admin, "SELECT name FROM shop_tag") == ["replicated"]
        assert column(admin, "SELECT count(*) FROM shop_tag a, shop_tag b") == [1]


def test_without_wal_there_is_a_warning_and_a_shorter_limit(admin, tmp_path, settings):
    settings.MCP_TOOLS_SQL_REPLICA = "second"
    settings.MCP_TOOLS_SQL_NO_WAL_TIMEOUT_MS = 50
    with second_database(tmp_path / "journal.sqlite3", Tag, name="any"):
        assert [message.id for message in check_wal(["default", "second"])] == ["mcp_tools.W102"]
        assert "MCP_TOOLS_SQL_NO_WAL_TIMEOUT_MS" in refusal(admin, ENDLESS)["message"]
