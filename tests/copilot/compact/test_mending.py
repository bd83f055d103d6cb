"""What small models get wrong in a draft, and the server puts right."""

import json
import re
from contextlib import suppress
from datetime import UTC, datetime

import pytest
import time_machine
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from copilot.compact import values
from copilot.compact.drafts import UnusableDraft, parse
from copilot.compact.pattern import reply_pattern
from copilot.compact.queries import build_query
from copilot.compact.reading import Reading
from mcp_tools.testing import call_tool, caller_for
from tests.shop.models import Customer


def read(user, question):
    caller = caller_for(user)
    with caller.activated():
        return Reading(caller, question)


def rows_of(user, question, draft):
    query = build_query(parse(draft), read(user, question))
    outcome = call_tool(user, "query_db", query.args)
    assert outcome.ok, (query.sql, outcome.result)
    return outcome.result["rows"]


CASES = {
    "a join is added": (
        "Invoices of Birch & Son",
        "SELECT invoice.number FROM invoice WHERE customer.name = 'Birch & Son'",
        [["B-1"]],
    ),
    "a column is found in the next table": (
        "Invoices in Canada",
        "SELECT number FROM invoice WHERE country = 'Canada'",
        [["B-1"]],
    ),
    "ordinary SQL is taken as well": (
        "Invoice total of each customer",
        "SELECT c.name, SUM(i.total) AS t FROM shop_customer c "
        "JOIN shop_invoice i ON i.customer_id = c.id GROUP BY c.name ORDER BY t",
        [["Birch & Son", "10.00"], ["Acme", "150.50"]],
    ),
    "a filter on many rows repeats none": (
        "How many customers bought a Bolt?",
        "SELECT COUNT(*) FROM invoice_line WHERE product.name = 'Bolt'",
        [[1]],
    ),
    "a sum is not multiplied": (
        "Total of the invoices with a quantity over 2",
        "SELECT SUM(invoice.total) FROM invoice_line WHERE invoice_line.quantity > 2",
        [["100.00"]],
    ),
    "a many-to-many table is crossed": (
        "Customers that are a key account",
        "SELECT customer.name FROM customer WHERE tag.name = 'key account'",
        [["Acme"]],
    ),
    "a guessed id gives way to the name": (
        "Invoices for birch",
        "SELECT number FROM invoice WHERE customer_id = 77",
        [["B-1"]],
    ),
    "a misspelt value is respelt": (
        "customers in brazill",
        "SELECT name FROM customer WHERE country = 'brazill'",
        [["Acme"]],
    ),
    "a value moves to its own column": (
        "Customers in Canada",
        "SELECT name FROM customer WHERE name = 'Canada'",
        [["Birch & Son"]],
    ),
    "a choice is known by its label": (
        "Invoices awaiting payment",
        "SELECT number FROM invoice",
        [["A-2"]],
    ),
    "a forgotten filter keeps its negation": (
        "Customers not in Canada",
        "SELECT name FROM customer",
        [["Acme"]],
    ),
    "an invented filter and limit go": (
        "List my invoices",
        "SELECT number FROM invoice WHERE status = 'paid' AND total > 7 ORDER BY number LIMIT 1",
        [["A-1"], ["A-2"], ["B-1"]],
    ),
    "a name that is not there still filters": (
        "Invoices of Zenith",
        "SELECT number FROM invoice WHERE customer.name = 'Zenith'",
        [],
    ),
    "two values of one column are alternatives": (
        "How many customers are in Brazil and Canada?",
        "SELECT * FROM customer WHERE country = 'Brazil' AND country = 'Canada'",
        [[2]],
    ),
    "the wrong keys in NOT IN are replaced": (
        "Invoices with no invoice lines",
        "SELECT number FROM invoice WHERE id NOT IN (SELECT invoice_line.id FROM invoice_line)",
        [["B-1"]],
    ),
    "a null key means having none": (
        "Invoices with no invoice lines",
        "SELECT number FROM invoice WHERE invoice_line.id IS NULL",
        [["B-1"]],
    ),
    "the rows that are asked about are counted": (
        "Which customer has the most invoices?",
        "SELECT name FROM customer GROUP BY name ORDER BY COUNT(*) DESC LIMIT 1",
        [["Acme", 2]],
    ),
    "a name beside a maximum is that row's": (
        "The most expensive product",
        "SELECT name, MAX(price) FROM product",
        [["Gear", "10.00"]],
    ),
    "the groups are those that were asked for": (
        "How many invoices does each customer have?",
        "SELECT number, COUNT(*) FROM invoice GROUP BY number",
        [["Acme", 2], ["Birch & Son", 1]],
    ),
    "a forgotten group is added": (
        "Invoice total by country",
        "SELECT SUM(total) FROM invoice",
        [["Brazil", "150.50"], ["Canada", "10.00"]],
    ),
    "a figure in a group is summed": (
        "Invoice total by country",
        "SELECT country, total FROM invoice GROUP BY country",
        [["Brazil", "150.50"], ["Canada", "10.00"]],
    ),
    "one figure is not split": (
        "How many invoices do I have?",
        "SELECT status, COUNT(*) FROM invoice GROUP BY status",
        [[3]],
    ),
    "a column's values are counted": (
        "How many statuses do invoices have?",
        "SELECT status FROM invoice",
        [[3]],
    ),
    "which is not how many": (
        "Which products are over 5?",
        "SELECT COUNT(*) FROM product WHERE price > 5",
        [["Gear", "10.00", None, None, True]],
    ),
    "an average is no sum": (
        "Average price of products",
        "SELECT SUM(price) FROM product",
        [["6.25"]],
    ),
    "the order and the limit are the question's": (
        "The two smallest invoices",
        "SELECT number FROM invoice ORDER BY total DESC",
        [["B-1", "10.00"], ["A-2", "50.50"]],
    ),
    "the most of something is by their number": (
        "Which customer has the most invoices?",
        "SELECT name FROM customer ORDER BY id DESC",
        [["Acme", 2]],
    ),
    "a forgotten order is added": (
        "The product with the lowest price",
        "SELECT name FROM product",
        [["Bolt", "2.50"]],
    ),
    "both ends are given": (
        "Lowest and highest price of products",
        "SELECT MAX(price) FROM product",
        [["2.50", "10.00"]],
    ),
    "at least includes its number": (
        "Invoices of at least 100",
        "SELECT number FROM invoice WHERE total > 100",
        [["A-1"]],
    ),
    "a bound on a count is on no column": (
        "Customers with more than 1 invoice",
        "SELECT name FROM customer WHERE invoice.total > 1",
        [["Acme", 2]],
    ),
    "a forgotten bound is added": (
        "Invoice totals under 20",
        "SELECT number FROM invoice",
        [["B-1"]],
    ),
    "having some is a filter": (
        "Customers that have tags",
        "SELECT name FROM customer",
        [["Acme"]],
    ),
    "a column that is named is shown": (
        "Name and country of Acme",
        "SELECT name FROM customer WHERE name = 'Acme'",
        [["Acme", "Brazil"]],
    ),
    "a period is the user's calendar's": (
        "Invoices due last month",
        "SELECT number FROM invoice WHERE due_on > '2019-01-01'",
        [["A-2"]],
    ),
    "a forgotten period goes on the named date": (
        "Invoices created before February 2026",
        "SELECT number FROM invoice",
        [["A-1"]],
    ),
}


@pytest.mark.parametrize(("question", "draft", "rows"), CASES.values(), ids=CASES)
def test_mending(transactional_db, shop, ana, question, draft, rows):
    with time_machine.travel(datetime(2026, 3, 15, tzinfo=UTC)):
        assert rows_of(ana, question, draft) == rows


def test_a_name_after_a_plural_is_their_owners(transactional_db, shop, ana):
    shop.acme.invoices.filter(number="A-1").update(number="Acme")
    draft = "SELECT COUNT(*) FROM invoice"
    assert rows_of(ana, "How many invoices does Acme have?", draft) == [[2]]
    assert rows_of(ana, "How many invoices are called Acme?", draft) == [[1]]


def test_a_value_beyond_the_first_rows_is_searched_for(transactional_db, shop, ana, monkeypatch):
    monkeypatch.setattr(values, "ROWS_READ", 1)
    Customer.objects.create(name="Zenith Works", owner=ana, country="Peru")
    assert rows_of(ana, "where is zenith", "SELECT country FROM customer") == [["Peru"]]


@pytest.mark.parametrize(
    ("sql", "is_allowed"),
    [
        ("SELECT SUM(invoice.total) FROM invoice WHERE invoice.status = 'paid'", True),
        ("SELECT invoice.amount FROM invoice", False),
        ("SELECT SUM(invoice.number) FROM invoice", False),
        ("SELECT * FROM invoice WHERE invoice.status = 'late'", False),
        ("SELECT * FROM invoice WHERE invoice.total > 100", False),
        ("SELECT * FROM invoice WHERE invoice.status = 'paid' AND invoice.due_on IS NULL", False),
        ("SELECT * FROM payroll", False),
        ("DELETE FROM invoice", False),
    ],
)
def test_the_pattern_allows_only_what_makes_sense(shop, ana, sql, is_allowed):
    pattern = reply_pattern(read(ana, "What is the total of the paid invoices?"), [])
    assert bool(re.fullmatch(pattern, json.dumps({"sql": sql}))) == is_allowed


def test_whatever_the_pattern_allows_is_run_or_explained(transactional_db, shop, ana):
    reading = read(ana, "Acme's invoices, products and customers above 5 in March 2026")
    outcomes = []

    @settings(
        max_examples=60, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck)
    )
    @given(
        st.from_regex(
            reply_pattern(reading, []), fullmatch=True, alphabet=st.characters(codec="ascii")
        )
    )
    def run(reply):
        with suppress(UnusableDraft):
            query = build_query(parse(json.loads(reply).get("sql", "")), reading)
            outcomes.append(call_tool(ana, "query_db", query.args))

    run()
    assert sum(outcome.ok for outcome in outcomes) > 20
    assert "tool_failed" not in [outcome.result.get("error") for outcome in outcomes]
