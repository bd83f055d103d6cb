"""A spec from a client, run with no model."""

import pytest

import mcp_tools
from mcp_tools.audit.models import AuditEntry
from tests.copilot.blocks.conftest import BY_STATUS
from tests.shop.models import Invoice, Note

BIG = 2**53 + 1


class LinkingAdapter(mcp_tools.Adapter):
    def get_record_url(self, caller, model, pk):
        return f"/{model._meta.model_name}/{pk}/"


def listing(model, **args):
    return {"tool": f"shop.list_{model}", "args": args}


def test_a_block_sent_back_runs_afresh_as_whoever_sends_it(run, bruno):
    anas = run(type="bar", sql=BY_STATUS)

    brunos = run(bruno, **anas)

    assert (brunos["rows"], brunos["map"]) == ([["sent", "900.00"]], anas["map"])


@pytest.mark.parametrize(
    "spec",
    [
        {"type": "confirm", "sql": BY_STATUS},
        {"version": 3, "sql": BY_STATUS},
        {"sql": BY_STATUS, "source": listing("invoice")},
        {"sql": BY_STATUS, "style": {"plugins": []}},
        {"sql": ["SELECT 1"]},
        {},
    ],
    ids=["type", "version", "two sources", "style", "sql", "no source"],
)
def test_a_bad_spec_is_refused(run, spec):
    assert run(**spec)["error"] == "bad_request"


@pytest.mark.parametrize("route", ["run", "export"])
def test_a_source_that_writes_never_runs(api, ana, shop, route):
    source = {"tool": "shop__create_note", "args": {"customer": shop.acme.pk, "text": "Hi"}}

    response = api(ana).post(
        f"/embed/v1/blocks/{route}", {"block": {"type": "table", "source": source}}
    )

    assert (response.status_code, response.json()["error"]) == (400, "invalid_source")
    assert not Note.objects.filter(text="Hi").exists()
    assert AuditEntry.objects.get().error == "invalid_source"


def test_a_forbidden_source_is_answered_like_one_that_does_not_exist(run, olga):
    forbidden, absent = run(olga, source=listing("note")), run(olga, source=listing("nope"))

    assert forbidden["error"] == absent["error"] == "not_permitted"
    assert forbidden["message"].replace("note", "nope") == absent["message"]
    assert [entry.outcome for entry in AuditEntry.objects.all()] == ["refused"] * 2


def test_a_list_becomes_typed_columns_and_says_how_many_are_left_out(run):
    fields = ["number", "status", "total", "customer__email"]
    block = run(source=listing("invoice", fields=fields, order_by=["-total"], limit=2))

    assert (block["columns"], block["types"]) == (fields, ["text", "text", "decimal", "text"])
    assert block["rows"] == [
        ["A-1", "paid", "100.00", "ana@***"],
        ["A-2", "sent", "50.50", "ana@***"],
    ]
    assert (block["truncated"], block["total"]) == (True, 3)
    assert block["hints"]["status"]["labels"] == {"paid": "Paid", "sent": "Awaiting payment"}


def test_an_empty_list_keeps_its_columns(run):
    block = run(source=listing("customer", search="nobody"))

    assert (block["rows"], block["columns"][:2]) == ([], ["id", "name"])
    assert "risk_note" not in block["columns"]


def test_a_big_id_keeps_its_digits_and_is_no_amount(run, shop):
    Invoice.objects.create(pk=BIG, customer=shop.acme, number="BIG", total=1)

    block = run(type="detail", source={"tool": "shop.get_invoice", "args": {"id": str(BIG)}})

    assert block["rows"][0][block["columns"].index("id")] == str(BIG)
    assert block["hints"]["id"]["isKey"]
    assert "id" not in block["map"]["value"]


@pytest.mark.parametrize(
    "source",
    [
        {"source": listing("customer", fields=["id", "referrer"])},
        {"sql": "SELECT c.id, referrer_id AS referrer FROM shop_customer c"},
    ],
    ids=["list", "sql"],
)
def test_only_visible_records_are_linked(run, shop, settings, source):
    settings.MCP_TOOLS_ADAPTER = f"{__name__}.LinkingAdapter"

    block = run(**source)

    own = {str(each.pk): f"/customer/{each.pk}/" for each in (shop.acme, shop.birch)}
    assert block["hints"]["id"]["links"] == own
    assert [shop.birch.pk, shop.cobalt.pk] in block["rows"]
    assert "links" not in block["hints"]["referrer"]


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT id FROM shop_customer RIGHT JOIN (SELECT {hidden} AS id) AS other USING (id)",
        "WITH shop_customer AS (SELECT {hidden} AS id) SELECT id FROM shop_customer",
        "SELECT id FROM (SELECT {hidden} AS id) AS shop_customer",
        "SELECT id FROM shop_customer WHERE id < 0 UNION SELECT {hidden}",
    ],
    ids=["join", "cte", "subquery", "union"],
)
def test_a_value_that_poses_as_a_key_gets_no_link(run, shop, settings, sql):
    settings.MCP_TOOLS_ADAPTER = f"{__name__}.LinkingAdapter"

    block = run(sql=sql.format(hidden=shop.cobalt.pk))

    assert block["rows"] == [[shop.cobalt.pk]]
    assert "links" not in block["hints"]["id"]


def test_a_hosts_own_read_tool_is_a_source(run, registry):
    @mcp_tools.tool(risk="read", namespace="shop", permission="shop.view_invoice")
    def ageing(caller) -> list:
        """What is owed, by age."""
        return [{"age": "new", "owed": Invoice.objects.get(number="A-2").total}, {"age": "old"}]

    block = run(type="bar", source={"tool": "shop.ageing"})

    assert (block["rows"], block["types"]) == (
        [["new", "50.50"], ["old", None]],
        ["text", "decimal"],
    )


def test_columns_of_one_name_can_be_told_apart(run):
    assert (
        len(set(run(sql="SELECT c.name, p.name FROM shop_customer c, shop_product p")["columns"]))
        == 2
    )


def test_rows_that_would_hide_each_other_in_a_chart_are_refused(run):
    sql = "SELECT 'x' AS a, 'y' AS b, total FROM shop_invoice"

    answer = run(type="bar", sql=sql, map={"label": "a", "series": "b"})

    assert "Group by both" in answer["message"]


def test_one_failing_spec_leaves_the_others_alone(api, ana, shop):
    blocks = [{"type": "table", "sql": sql} for sql in ("SELECT gone FROM shop_invoice", BY_STATUS)]

    broken, sound = api(ana).post("/embed/v1/blocks/run-all", {"blocks": blocks}).json()["results"]

    assert broken["error"] == "unknown_column"
    assert len(sound["block"]["rows"]) == 3
