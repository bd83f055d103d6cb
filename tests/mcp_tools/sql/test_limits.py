import pytest

from mcp_tools.errors import ToolError
from mcp_tools.execution.run import run_tool
from mcp_tools.runtime.time_limit import TimeLimit
from mcp_tools.sql.compiler import context
from mcp_tools.sql.query import compile_sql
from mcp_tools.testing import caller_for
from mcp_tools.tools.base import Call
from tests.mcp_tools.sql.asking import column, refusal, result
from tests.shop.models import Note

pytestmark = pytest.mark.usefixtures("shop")
FOR_EVER = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) "
DOUBLING = (
    "WITH RECURSIVE s(t, i) AS (SELECT 'x', 0 UNION ALL SELECT t || t, i + 1 FROM s WHERE i < {}) "
)


def run(user, sql, **limits):
    return run_tool(Call(caller_for(user), "query_db", {"sql": sql}, **limits)).result


@pytest.mark.parametrize(
    ("sql", "code", "setting"),
    [
        ("SELECT 1" + " " * 20_000, "sql_too_long", "MCP_TOOLS_SQL_MAX_CHARS"),
        ("SELECT " + "(" * 51 + "1" + ")" * 51, "sql_too_deep", "MCP_TOOLS_SQL_MAX_DEPTH"),
        ("SELECT " + "(" * 9000, "sql_too_deep", "MCP_TOOLS_SQL_MAX_DEPTH"),
        ("SELECT " + "NOT " * 2000 + "true", "sql_too_deep", "MCP_TOOLS_SQL_MAX_DEPTH"),
        ("SELECT 1" + "+1" * 2000, "sql_too_deep", "MCP_TOOLS_SQL_MAX_DEPTH"),
        (DOUBLING.format(17) + "SELECT t FROM s", "result_too_large", "MCP_TOOLS_MAX_CELL_BYTES"),
        (
            DOUBLING.format(40) + "SELECT max(length(t)) FROM s",
            "result_too_large",
            "MCP_TOOLS_SQL_MAX_VALUE_BYTES",
        ),
        (
            "SELECT length(" + "replace(" * 9 + "'a'" + ", 'a', 'aaaaaaaaaa')" * 9 + ")",
            "result_too_large",
            "MCP_TOOLS_SQL_MAX_VALUE_BYTES",
        ),
        (
            FOR_EVER + f"SELECT '{'x' * 9000}' FROM n",
            "result_too_large",
            "MCP_TOOLS_MAX_RESULT_BYTES",
        ),
        (
            FOR_EVER
            + f"SELECT string_agg('{'x' * 9000}', '') FROM (SELECT i FROM n LIMIT 200000) t",
            "result_too_large",
            "MCP_TOOLS_SQL_MAX_VALUE_BYTES",
        ),
        (
            DOUBLING.format(19) + f"SELECT length(t{' || i' * 600}) FROM s",
            "result_too_large",
            "MCP_TOOLS_SQL_MAX_VALUE_BYTES",
        ),
    ],
    ids=lambda value: value[:30],
)
def test_a_limit_is_refused_by_name(ana, sql, code, setting):
    answer = refusal(ana, sql)
    assert answer["error"] == code
    assert setting in answer["message"]


def test_what_is_within_the_limits_runs(ana):
    assert column(ana, "SELECT " + "(" * 50 + "1" + ")" * 50) == [1]
    many = " OR ".join(f"id = {-number}" for number in range(1, 900))
    assert column(ana, f"SELECT count(*) FROM shop_note WHERE {many}") == [0]
    assert column(ana, "SELECT 0" + " + 1" * 100) == [100]


def test_a_short_query_cannot_grow_without_bound_as_it_is_compiled(ana, monkeypatch):
    assert (
        refusal(ana, "SELECT " + "||".join([":p"] * 40), p="x" * 500_000)["error"]
        == "result_too_large"
    )
    copies = ", ".join(f":p || {number}" for number in range(30))
    assert refusal(ana, f"SELECT {copies}", p="x" * 500_000)["error"] == "sql_too_long"
    monkeypatch.setattr(context, "MAX_COMPILED_NODES", 2000)
    aliased = f"SELECT coalesce({'id, ' * 90} 1) AS a FROM shop_note ORDER BY {'-a, ' * 30} 1"
    assert refusal(ana, aliased)["error"] == "sql_too_long"


@pytest.mark.parametrize(
    "step",
    [
        "SELECT n FROM {0} UNION ALL SELECT n FROM {0}",
        "SELECT a.n FROM {0} a JOIN {0} b ON a.n = b.n",
        "SELECT n + n AS n FROM {0}",
    ],
)
def test_ctes_that_each_double_the_last_are_refused_before_the_database_sees_them(ana, step):
    steps = [f"t{number + 1} AS ({step.format(f't{number}')})" for number in range(25)]
    sql = f"WITH t0 AS (SELECT id AS n FROM shop_note), {', '.join(steps)} SELECT max(n) FROM t25"
    tables = caller_for(ana).access.tables
    with pytest.raises(ToolError, match="WITH queries"):
        compile_sql(tables, sql, {})
    assert column(ana, sql.replace("FROM t25", "FROM t3").replace(", ".join(["", *steps[3:]]), ""))


@pytest.mark.skipif("config.getoption('database') != 'postgresql'", reason="SQLite has no arrays")
@pytest.mark.parametrize(
    ("first", "step"),
    [
        ("ARRAY[1]", "v || v"),
        ("ARRAY[1]", "array_cat(v, v)"),
        ("'[1]'::jsonb", "jsonb_build_array(v, v)"),
        ("'\"'::text", "ARRAY[v]::text"),
        ("'ab'::text", "regexp_replace(v, '.', '\\&\\&', 'g')"),
    ],
)
def test_an_array_or_a_document_cannot_double_without_bound(ana, settings, first, step):
    settings.MCP_TOOLS_SQL_MAX_VALUE_BYTES = 10_000
    sql = f"""WITH RECURSIVE s(v, i) AS (SELECT {first}, 0 UNION ALL
              SELECT {step}, i + 1 FROM s WHERE i < 20) SELECT count(v) FROM s"""
    assert refusal(ana, sql)["error"] == "result_too_large"


@pytest.mark.parametrize(("opening", "closing"), [("date(", ")"), ("ARRAY[", "]")])
def test_nesting_that_the_parser_would_take_years_over_is_refused(ana, opening, closing):
    sql = f"SELECT {opening * 45}'2026-01-01'{closing * 45}"
    assert refusal(ana, sql)["error"] == "sql_too_deep"


def test_many_copies_of_a_stored_text_share_the_room(ana):
    Note.objects.update(text="x" * 500_000)
    lengths = "SELECT 1 FROM shop_note WHERE {}".format
    assert column(ana, lengths(" AND ".join(["lower(text) > ''"] * 3))) == [1]
    many = refusal(ana, lengths(" AND ".join(["lower(text) > ''"] * 400)))
    assert many["error"] == "result_too_large"


def test_limits_follow_their_settings(ana, settings):
    sql = "SELECT ((1))"
    assert column(ana, sql) == [1]
    settings.MCP_TOOLS_SQL_MAX_DEPTH = 1
    assert refusal(ana, sql)["error"] == "sql_too_deep"


def test_rows_are_cut_and_marked(ana):
    answer = result(ana, FOR_EVER + "SELECT i FROM n")
    assert (len(answer["rows"]), answer["truncated"]) == (1000, True)
    assert not result(ana, FOR_EVER + "SELECT i FROM n LIMIT 1000")["truncated"]


def test_an_export_may_raise_the_limits(ana):
    answer = run(ana, FOR_EVER + "SELECT i, 'x' FROM n LIMIT 6000", max_rows=100_000)
    assert answer["rows"] == [[number, "x"] for number in range(1, 6001)]


def test_a_long_value_can_be_worked_on_but_not_returned(ana, shop):
    Note.objects.update(text="é" * 40_000)
    assert column(ana, "SELECT length(text) FROM shop_note") == [40_000]
    assert "“text”" in refusal(ana, "SELECT text FROM shop_note")["message"]


def test_an_endless_query_is_stopped(ana):
    answer = run(ana, FOR_EVER + "SELECT count(*) FROM n", time_limit=TimeLimit(300))
    assert answer["error"] == "timeout"
    assert "MCP_TOOLS_TIMEOUT_MS" in answer["message"]
    assert column(ana, "SELECT count(*) FROM shop_note") == [1]
