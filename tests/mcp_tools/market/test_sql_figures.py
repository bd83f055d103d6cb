"""What `query_db` computes from the models that real sites have, against the ORM."""

from decimal import Decimal

import pytest
from django.db.models import Sum
from django.utils.dateparse import parse_duration

from mcp_tools.testing import caller_for
from tests.market.models import Entry, Listing, Shelf
from tests.mcp_tools.derived.hosts import error, result
from tests.mcp_tools.market.asking import postgresql_only, selected

pytestmark = pytest.mark.usefixtures("market")


def hers():
    return Listing.objects.filter(seller__agent="ana")


@pytest.mark.parametrize(
    ("sql", "cause"),
    [
        ("SELECT SUM(price) FROM market_listing", "price_currency"),
        ("SELECT AVG(p) FROM (SELECT price * 2 AS p FROM market_listing) l", "price_currency"),
        ("SELECT SUM(fee) FROM market_listing", "another form"),
        ("SELECT fee + 1 FROM market_listing", "another form"),
        ("SELECT name FROM market_listing WHERE fee > 10", "another form"),
        ("SELECT name FROM market_seller WHERE notes LIKE '%late%'", "another form"),
        ("SELECT notes, COUNT(*) FROM market_seller GROUP BY notes", "another form"),
        ("SELECT COUNT(DISTINCT email) FROM market_seller", "market_seller.id"),
    ],
)
def test_a_figure_that_would_be_wrong_is_refused(ana, sql, cause):
    assert cause in error(ana, "query_db", sql=sql)["message"]


def test_amounts_are_added_within_each_currency(ana):
    expected = (
        hers().values_list("price_currency").annotate(Sum("price")).order_by("price_currency")
    )
    rows = selected(
        ana, "SELECT price_currency, SUM(price) FROM market_listing GROUP BY 1 ORDER BY 1"
    )
    assert [(currency, Decimal(amount)) for currency, amount in rows] == list(expected)


def test_an_amount_alone_comes_with_its_currency_or_is_refused(ana):
    from mcp_tools.testing import call_tool

    answer = call_tool(ana, "query_db", {"sql": "SELECT price FROM market_listing"})
    assert "EUR" in str(answer.result) if answer.ok else "price_currency" in str(answer.result)


def test_decimals_keep_their_places_and_durations_their_type(ana):
    expected = hers().aggregate(Sum("rate"), Sum("lead_time"))
    answer = result(ana, "query_db", sql="SELECT SUM(rate), SUM(lead_time) FROM market_listing")
    [[rate, lead_time]] = answer["rows"]
    assert answer["types"] == ["decimal", "duration"]
    assert (Decimal(rate), parse_duration(lead_time)) == tuple(expected.values())


def test_json_numbers_are_compared_as_numbers(ana, database_vendor):
    stock = "(details ->> 'stock')" + ("::int" if database_vendor == "postgresql" else "")
    expected = max(listing.details["stock"] for listing in hers())
    assert selected(ana, f"SELECT MAX({stock}) FROM market_listing") == [[expected]]


def test_a_translated_field_is_filtered_by_its_fallback(ana):
    caller = caller_for(ana, language="pt-br")
    assert selected(caller, "SELECT name FROM market_listing WHERE title = 'Desk'") == [["desk"]]


@postgresql_only
@pytest.mark.parametrize(
    ("condition", "lookup"),
    [
        ("3 = ANY(sizes)", {"sizes__contains": [3]}),
        ("sizes @> ARRAY[1]", {"sizes__contains": [1]}),
        ("colours && '{red,green}'", {"colours__overlap": ["red", "green"]}),
        ("cardinality(sizes) > 2", {"sizes__len__gt": 2}),
    ],
)
def test_arrays_can_be_read_and_filtered(ana, condition, lookup):
    expected = [list(row) for row in Shelf.objects.filter(**lookup).values_list("name", "sizes")]
    assert selected(ana, f"SELECT name, sizes FROM market_shelf WHERE {condition}") == expected


@postgresql_only
@pytest.mark.parametrize("name", ["archive.entry", '"archive"."entry"'])
def test_a_table_in_another_schema_can_be_named(ana, name):
    expected = Entry.objects.aggregate(total=Sum("amount"))["total"]
    assert selected(ana, f"SELECT SUM(entry.amount) FROM {name}") == [[expected]]
