"""Questions on the models that real sites have."""

import pytest
from django.db.models import Sum

import mcp_tools
from mcp_tools.testing import caller_for
from tests.market.models import Listing, OpenOrder
from tests.mcp_tools.market.asking import postgresql_only
from tests.mcp_tools.metrics.asking import refusal, result, rows

pytestmark = pytest.mark.usefixtures("market")
LISTING = "market.listing"


@pytest.mark.parametrize(
    ("measure", "by"),
    [
        ("price__sum", []),
        ("price__avg", ["seller"]),
        ("price__max", []),
        ("count", ["price"]),
        ({"as": "x", "measure": "sum", "of": "price * rate"}, []),
        ({"as": "x", "measure": "price__sum", "show": "share"}, ["price_currency"]),
    ],
)
def test_amounts_in_different_currencies_are_never_mixed(ana, measure, by):
    assert refusal(ana, LISTING, measure, by=by)["error"] == "mixed_currencies"


def test_each_amount_comes_with_its_currency(ana):
    answer = result(ana, LISTING, "price__sum", by=["price_currency"], order_by=["price_currency"])
    assert answer["rows"] == [["EUR", "10.00"], ["USD", "10.00"]]
    assert answer["totals"] == {"price__sum": None}
    format = answer["formats"]["price__sum"]
    assert (format["currency_column"], format["additive"]) == ("price_currency", False)
    answer = result(ana, LISTING, "price__sum", filters={"name": "desk"})
    assert (answer["rows"], answer["formats"]["price__sum"]["currency"]) == ([["10.00"]], "EUR")


def test_a_metrics_unit_does_not_override_the_rows_currency(ana, declare):
    declare(Listing, metrics={"value": mcp_tools.Metric(Sum("price"), unit="USD")})
    assert refusal(ana, LISTING, "value")["error"] == "mixed_currencies"
    answer = result(ana, LISTING, "value", filters={"price_currency": "EUR"})
    assert answer["formats"]["value"]["currency"] == "EUR"


def test_a_converted_field_is_right_or_refused(ana):
    assert refusal(ana, LISTING, "fee__sum")["error"] == "converted_field"
    assert refusal(ana, "market.seller", "count", by=["notes"])["error"] == "converted_field"
    assert rows(ana, LISTING, "count", "fee__count", filters={"fee__gt": "13.00"}) == [[1, 1]]


def test_a_translated_field_falls_back(ana):
    titles = rows(caller_for(ana, language="pt-br"), LISTING, "count", by="title", order_by="title")
    assert titles == [["Abajur", 1], ["Desk", 1]]


def test_decimals_keep_their_places_and_durations_their_type(ana):
    hours = {"as": "ratio", "formula": "lead_time__max / lead_time__min"}
    twice = {"as": "twice", "measure": "sum", "of": "lead_time * 2"}
    answer = result(ana, LISTING, "rate__sum", "lead_time__avg", "lead_time__median", hours, twice)
    assert answer["types"] == ["decimal", "duration", "duration", "decimal", "duration"]
    assert answer["rows"] == [["1.7345", *["P1DT04H15M00S"] * 2, "6.0625", "P4DT17H00M00S"]]
    assert rows(
        ana, LISTING, "lead_time__sum", by="name", having={"lead_time__sum__gt": "P1D"}
    ) == [["desk", "P2DT00H30M00S"]]


def test_tags_are_those_of_the_model_that_is_asked_about(ana):
    assert rows(ana, "market.seller", "count", by=["tags"], order_by=["tags"]) == [
        ["trusted", 1],
        ["vintage", 1],
        [None, 1],
    ]
    assert rows(ana, LISTING, "count", filters={"tags": "vintage"}) == [[2]]


def test_a_proxy_has_its_own_rows(ana):
    mcp_tools.register(OpenOrder)(type("Tools", (mcp_tools.ModelTools,), {"fields": "__all__"}))
    assert rows(ana, "market.openorder", "count", "total__sum") == [[1, "5.00"]]
    assert rows(ana, "market.order", "count", "total__sum") == [[2, "105.00"]]


def test_a_search_ignores_case_beyond_ascii(ana):
    assert rows(ana, LISTING, "count", filters={"seller__name__icontains": "émile"}) == [[1]]


@postgresql_only
def test_arrays_and_other_schemas(ana):
    assert rows(ana, "market.shelf", "count", filters={"sizes__contains": [3]}) == [[1]]
    assert rows(ana, "market.entry", "amount__sum") == [[7]]
