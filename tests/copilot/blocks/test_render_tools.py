import json
from typing import get_args

import pytest

from copilot.blocks.spec import DataType
from copilot.testing import ask, call, scripted_model
from mcp_tools.audit.models import AuditEntry
from tests.copilot.blocks.conftest import BY_STATUS
from tests.shop.models import Invoice

INVOICES = "SELECT number, due_on, status, total, units FROM shop_invoice ORDER BY number"
AMOUNTS = [["draft", "10.00"], ["paid", "100.00"], ["sent", "50.50"]]
INFERRED = {
    "kpis": {"label": "number", "value": ["total", "units"]},
    "table": {"value": ["total", "units"]},
    "list": {"label": "number", "value": "total", "detail": "due_on"},
    "detail": {"label": "number", "value": ["total", "units"]},
    "gauge": {"value": "total", "max": "units"},
    "funnel": {"label": "number", "value": "total"},
    "timeline": {"time": "due_on", "label": "number", "detail": "status"},
    "progress": {"label": "number", "value": "total", "max": "units"},
    "heatmap": {"label": "number", "series": "due_on", "value": "total"},
    "scatter": {"label": "number", "value": ["total", "units"]},
    "bar_chart": {"label": "number", "value": ["total", "units"]},
    "line_chart": {"label": "due_on", "value": ["total", "units"]},
    "area_chart": {"label": "due_on", "value": ["total", "units"]},
    "donut_chart": {"label": "number", "value": "total"},
}


def test_the_server_fills_a_chart_from_the_users_own_rows(show):
    answer = show("show_bar_chart", title="By status", sql=BY_STATUS, style={"unit": "USD"})

    [block] = answer.blocks
    assert block["rows"] == AMOUNTS
    assert (block["columns"], block["types"]) == (["status", "amount"], ["text", "decimal"])
    assert block["source"] == {"tool": "query_db", "args": {"sql": BY_STATUS}}
    assert (block["type"], block["title"], block["truncated"]) == ("bar", "By status", False)
    assert answer.results[0]["block"] == block["id"]
    assert answer.results[0]["rows"] == AMOUNTS


def test_every_type_has_a_tool_that_infers_its_mapping(ana, shop):
    with scripted_model([call(f"show_{name}", sql=INVOICES) for name in INFERRED], "There."):
        blocks = ask(ana, "Show me").blocks

    assert {block["type"] for block in blocks} == set(get_args(DataType))
    assert dict(zip(INFERRED, (block["map"] for block in blocks), strict=True)) == INFERRED


@pytest.mark.parametrize(
    "mapping", [{"value": "revenue"}, {"value": "status"}, {"label": "state"}], ids=str
)
def test_a_wrong_mapping_lists_the_real_columns(show, mapping):
    answer = show("show_bar_chart", sql=BY_STATUS, map=mapping)

    assert answer.blocks == []
    assert answer.results[0]["error"] == "invalid_mapping"
    assert "status (text), amount (decimal)" in answer.results[0]["message"]


@pytest.mark.parametrize("args", [{"rows": [["paid", 1]]}, {"style": {"onClick": "x"}}], ids=str)
def test_the_model_can_give_neither_data_nor_chart_options(show, args):
    answer = show("show_bar_chart", sql=BY_STATUS, **args)

    assert (answer.blocks, answer.results[0]["error"]) == ([], "invalid_arguments")


def test_the_latest_result_is_shown_without_running_it_again(ana, shop):
    steps = call("query_db", sql=BY_STATUS), call("db_schema"), call("show_table")
    with scripted_model(*steps, "There."):
        [block] = ask(ana, "Show me").blocks

    assert block["rows"] == AMOUNTS
    assert AuditEntry.objects.filter(tool="query_db").count() == 1


def test_a_result_is_named_by_its_id(ana, shop):
    customers = call("shop__list_customer", fields=["name"])
    steps = customers, call("query_db", sql=BY_STATUS), call("show_list", result=customers.id)
    with scripted_model(*steps, "There."):
        [block] = ask(ana, "Show me").blocks

    assert block["rows"] == [["Acme"], ["Birch & Son"]]


@pytest.mark.parametrize("by", ["call", "block", "default"])
def test_a_result_of_an_earlier_turn_is_run_again(ana, shop, by):
    query = call("query_db", sql=BY_STATUS)
    with scripted_model(query, call("show_table"), "There."):
        [table] = ask(ana, "Show me").blocks
    Invoice.objects.filter(status="draft").update(total="11.00")

    result = {"call": query.id, "block": table["id"], "default": None}[by]
    with scripted_model(call("show_donut_chart", result=result), "There."):
        [donut] = ask(ana, "As a donut").blocks

    assert donut["rows"] == [["draft", "11.00"], *AMOUNTS[1:]]


def test_another_conversations_result_is_not_found(ana, shop):
    query = call("query_db", sql=BY_STATUS)
    with scripted_model(query, "There.", call("show_table", result=query.id), "No."):
        ask(ana, "Show me", conversation="one")
        answer = ask(ana, "Again", conversation="two")

    assert (answer.blocks, answer.results[0]["error"]) == ([], "no_result")


@pytest.mark.parametrize("tool", ["show_kpis", "show_gauge", "show_line_chart", "show_heatmap"])
def test_no_rows_is_an_empty_state(show, tool):
    answer = show(tool, sql="SELECT status, total FROM shop_invoice WHERE total < 0")

    assert answer.blocks[0]["rows"] == []
    assert "do not retry" in answer.results[0]["note"]


@pytest.mark.parametrize("tool", ["show_kpis", "show_gauge"])
def test_a_null_sum_is_no_error(show, tool):
    [block] = show(tool, sql="SELECT SUM(total) AS owed FROM shop_invoice WHERE total < 0").blocks

    assert (block["rows"], block["map"]) == ([[None]], {"value": "owed"})


def test_a_cut_result_is_marked_for_the_user_and_the_model(show, settings):
    settings.MCP_TOOLS_MAX_ROWS = 2
    answer = show("show_bar_chart", sql=BY_STATUS)

    [block] = answer.blocks
    assert (block["rows"], block["truncated"]) == (AMOUNTS[:2], True)
    assert "Give no total" in answer.results[0]["note"]
    assert "donut" not in [other["type"] for other in block.get("alternatives", [])]


def test_ask_user_ends_the_turn_with_chips(ana, shop):
    options = ["By month", {"label": "By rep", "prompt": "Revenue by rep"}]
    with scripted_model(call("ask_user", question="Split how?", options=options)) as model:
        answer = ask(ana, "Revenue")

    assert len(model.requests) == 1
    assert [(b["type"], b["text"]) for b in answer.blocks] == [("callout", "Split how?")]
    assert answer.data("message_end")[0]["follow"] == [
        {"label": "By month", "prompt": "By month"},
        options[1],
    ]


@pytest.mark.parametrize(("count", "offered"), [(1, 0), (2, 2), (4, 4), (5, 0)])
def test_suggest_next_takes_two_to_four_chips(show, count, offered):
    answer = show("suggest_next", options=[f"Option {n}" for n in range(count)])

    assert len(answer.data("message_end")[0].get("follow", [])) == offered
    assert answer.text == "There."


def test_a_callout_has_its_tone(show):
    [block] = show("show_callout", text="Two are late.", tone="warning").blocks

    assert (block["type"], block["tone"], block["text"]) == ("callout", "warning", "Two are late.")


def test_the_render_tools_stay_under_ten_kilobytes(ana):
    with scripted_model("Hello.") as model:
        ask(ana, "Hello")

    names = ("show_", "ask_user", "suggest_next")
    tools = [vars(tool) for tool in model.requests[0].tools if tool.name.startswith(names)]
    assert len(tools) == 18
    assert len(json.dumps(tools)) < 10_000


def test_the_model_is_told_a_results_id(ana, shop):
    query = call("query_db", sql=BY_STATUS)
    with scripted_model(query, "There.") as model:
        ask(ana, "Show me")

    assert json.loads(model.requests[1].messages[-1].content)["_result"] == query.id
    assert "`_result`" in model.requests[1].system
