"""Ready-made dates and filters, which are bound at each run."""

from datetime import UTC, date, datetime
from unittest import mock

import pytest

from copilot.testing import ask, call, scripted_model
from mcp_tools.audit.models import AuditEntry
from tests.copilot.blocks.conftest import BY_STATUS
from tests.shop.models import Invoice

STATUS = {"name": "status", "type": "select", "sql": "SELECT DISTINCT status FROM shop_invoice"}
FILTERS = [
    STATUS,
    {"name": "q", "type": "search", "column": "number"},
    {"name": "due", "type": "date_range", "column": "due_on"},
]
WITH_PARAMETERS = """SELECT number FROM shop_invoice WHERE (:status IS NULL OR status = :status)
    AND number ILIKE :q AND (:due_start IS NULL OR due_on >= :due_start) AND due_on < :due_after
    ORDER BY number"""
FIELDS = {"fields": ["number"], "order_by": ["number"]}
PLACEHOLDERS = {
    "status": ":status",
    "number__icontains": ":q",
    "due_on__range": [":due_start", ":due_end"],
}
SOURCES = {
    "parameters": {"sql": WITH_PARAMETERS},
    "result columns": {"sql": "SELECT number, status, due_on FROM shop_invoice ORDER BY number"},
    "fields": {"source": {"tool": "shop.list_invoice", "args": FIELDS}},
    "placeholders": {
        "source": {"tool": "shop.list_invoice", "args": {**FIELDS, "filters": PLACEHOLDERS}}
    },
}


@pytest.fixture
def clock():
    with mock.patch("mcp_tools.periods.datetime") as fake:

        def set_to(*moment):
            fake.now = datetime(*moment, tzinfo=UTC).astimezone

        yield set_to


def numbers(block):
    return [row[0] for row in block["rows"]]


def test_dates_are_those_of_the_viewers_calendar(run, clock):
    clock(2026, 4, 1, 1)  # 22:00 on Tuesday 31 March in São Paulo
    expected = {
        "today": "2026-03-31",
        "days_ago_31": "2026-02-28",
        "last_month_start": "2026-02-01",
        "last_month_end": "2026-02-28",
        "last_month_after": "2026-03-01",
        "this_week_start": "2026-03-29",
        "last_quarter_start": "2025-10-01",
        "next_year_end": "2027-12-31",
        "last_7_days_start": "2026-03-25",
        "last_12_months_start": "2025-04-01",
    }

    sql = "SELECT " + ", ".join(f":{name} AS {name}" for name in expected)
    block = run(sql=sql, url_query="?timeZone=America/Sao_Paulo")

    assert dict(zip(block["columns"], block["rows"][0], strict=True)) == expected


@pytest.mark.parametrize(
    "source",
    [
        {"sql": "SELECT number FROM shop_invoice WHERE due_on = :this_month_end"},
        {
            "source": {
                "tool": "shop.list_invoice",
                "args": {**FIELDS, "filters": {"due_on": ":this_month_end"}},
            }
        },
    ],
    ids=["sql", "list"],
)
def test_this_month_is_still_right_next_month(run, clock, source):
    clock(2026, 1, 15)
    january = run(**source)
    clock(2026, 2, 15)

    assert (numbers(january), numbers(run(**january))) == (["A-1"], ["A-2"])


def test_a_misspelt_date_is_an_error(run):
    answer = run(sql="SELECT number FROM shop_invoice WHERE due_on > :this_mnth_start")

    assert answer["error"] == "missing_parameter"


@pytest.mark.parametrize("way", SOURCES)
def test_filters_narrow_a_block_alike_by_every_way(run, clock, way):
    clock(2026, 3, 15)
    cases = [
        ({}, ["A-1", "A-2", "B-1"]),
        ({"status": "sent"}, ["A-2"]),
        ({"q": " a- ", "status": ""}, ["A-1", "A-2"]),
        ({"q": "' OR '1'='1"}, []),
        ({"due": {"end": "2026-02-28"}}, ["A-1", "A-2"]),
        ({"due": "this_month", "q": "b"}, ["B-1"]),
    ]
    for values, expected in cases:
        block = run(filters=FILTERS, values=values, **SOURCES[way])

        assert (numbers(block), block["filteredBy"]) == (expected, ["status", "q", "due"])


def test_a_default_holds_until_it_is_cleared(run):
    filters = [{**STATUS, "default": "paid"}]

    assert len(run(filters=filters, sql=BY_STATUS)["rows"]) == 1
    assert len(run(filters=filters, values={"status": None}, sql=BY_STATUS)["rows"]) == 3


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ({"colour": "red"}, "no filter named “colour”"),
        ({"due": "soon"}, "such as this_month"),
        ({"due": {"start": "2026-02-02", "end": "2026-02-01"}}, "ends before it starts"),
        ({"status": {"start": "2026-02-02"}}, "takes one value"),
    ],
)
def test_a_bad_value_names_its_cause(run, values, cause):
    assert cause in run(filters=FILTERS, values=values, sql=BY_STATUS)["message"]


def test_a_dashboard_groups_the_turns_blocks_and_offers_the_viewers_choices(ana, shop):
    choices = "SELECT id, name FROM shop_customer ORDER BY name"
    total = "SELECT SUM(total) AS total FROM shop_invoice WHERE :who IS NULL OR customer_id = :who"
    blocks = [call("show_kpis", sql=total), call("show_bar_chart", sql=BY_STATUS)]
    filters = [{"name": "who", "type": "select", "sql": choices, "default": shop.birch.pk}]
    with scripted_model(blocks, call("show_dashboard", filters=filters), "There."):
        kpis, bars, dashboard = ask(ana, "A dashboard").blocks

    assert [block["id"] for block in dashboard["blocks"]] == [kpis["id"], bars["id"]]
    assert (kpis["rows"], dashboard["blocks"][0]["rows"]) == ([["160.50"]], [["10.00"]])
    assert [each["label"] for each in dashboard["filters"][0]["choices"]] == ["Acme", "Birch & Son"]


@pytest.mark.parametrize(
    ("args", "error"),
    [
        ({"blocks": ["block-of-another-turn"]}, "no_result"),
        ({"filters": [{"name": "region", "type": "search"}]}, "invalid_filter"),
        (
            {
                "filters": [
                    {"name": "status", "type": "select", "source": {"tool": "shop.create_note"}}
                ]
            },
            "invalid_filter",
        ),
    ],
    ids=["unknown block", "filter without effect", "choices that write"],
)
def test_a_dashboard_that_would_not_work_is_an_error_for_the_model(ana, shop, args, error):
    with scripted_model(call("show_table", sql=BY_STATUS), call("show_dashboard", **args), "No."):
        answer = ask(ana, "A dashboard")

    assert (len(answer.blocks), answer.results[1]["error"]) == (1, error)
    assert not AuditEntry.objects.filter(tool="shop.create_note", outcome="ok").exists()


@pytest.mark.parametrize("source", SOURCES.values(), ids=SOURCES)
def test_a_search_has_no_wildcards(run, shop, source):
    Invoice.objects.create(customer=shop.acme, number="5%_\\", total=1, due_on=date(2026, 1, 1))

    for typed in "%_\\":
        rows = run(filters=FILTERS, values={"q": typed}, **source)["rows"]
        assert [row[0] for row in rows] == ["5%_\\"]


def test_a_search_has_no_wildcards_in_a_plain_like_either(run, shop):
    Invoice.objects.create(customer=shop.acme, number="5%_\\", total=1, due_on=date(2026, 1, 1))
    sql = "SELECT number FROM shop_invoice WHERE number LIKE :q"

    for typed in "%_\\":
        assert numbers(run(filters=FILTERS, values={"q": typed}, sql=sql)) == ["5%_\\"]


def test_two_filters_cannot_set_one_parameter(run):
    answer = run(sql=BY_STATUS, filters=[*FILTERS, {"name": "due_end", "type": "search"}])

    assert ":due_end" in answer["message"]


@pytest.mark.parametrize(
    "source",
    [SOURCES["fields"], {"sql": "SELECT number, created_at FROM shop_invoice"}],
    ids=["list", "sql"],
)
def test_a_range_takes_in_the_evening_of_the_viewers_last_day(run, shop, source):
    Invoice.objects.update(created_at=datetime(2026, 4, 1, 4, tzinfo=UTC))
    Invoice.objects.filter(number="A-2").update(created_at=datetime(2026, 4, 1, 1, tzinfo=UTC))
    march = {"name": "created_at", "type": "date_range", "default": {"end": "2026-03-31"}}

    assert numbers(run(filters=[march], url_query="?timeZone=America/Sao_Paulo", **source)) == [
        "A-2"
    ]
