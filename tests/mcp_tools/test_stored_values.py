"""What the model is told of a column's values, and of a constant that just misses one."""

import pytest
from django.db import connection
from django.db.models.expressions import RawSQL
from django.test.utils import CaptureQueriesContext

from mcp_tools.tables import stored_values
from mcp_tools.tables.stored_values import near_miss_notes
from mcp_tools.testing import call_tool, caller_for
from tests.shop import mcp_manifest
from tests.shop.models import Customer, Invoice


def columns_of(user, table):
    [found] = call_tool(user, "db_schema", {"tables": [table]}).result["tables"]
    return {column["name"]: column for column in found["columns"]}


def notes(user, model, name, text, is_pattern=False):
    table = caller_for(user).access.table(model)
    return near_miss_notes([(table, table.columns[name], text, is_pattern)])


def add_customers(owner, countries):
    Customer.objects.bulk_create(
        Customer(owner=owner, name=f"Customer {number}", country=country)
        for number, country in enumerate(countries)
    )


def test_values_come_from_the_users_own_rows_and_never_from_behind_a_mask(shop, ana, root):
    columns = columns_of(ana, "shop_customer")
    assert columns["country"]["values"] == ["Brazil", "Canada"]
    assert "values" not in columns["phone"]
    unmasked = columns_of(root, "shop_customer")
    assert unmasked["country"]["values"] == ["Brazil", "Canada", "Chile"]
    assert "values" in unmasked["phone"] and "values" not in unmasked["email"]


def test_a_column_with_choices_has_values_only_once_its_rows_have_strayed(shop, ana):
    assert "values" not in columns_of(ana, "shop_invoice")["status"]
    Invoice.objects.filter(status="draft").update(status="Cancelled")
    assert columns_of(ana, "shop_invoice")["status"]["values"] == ["Cancelled", "paid", "sent"]


def test_a_long_table_is_read_at_both_ends_and_its_values_are_not_called_complete(ana, monkeypatch):
    monkeypatch.setattr(stored_values, "SAMPLE_ROWS", 15)
    add_customers(ana, ["Peru"] * 20 + ["Chad"] + ["Cuba"] * 20)
    columns = columns_of(ana, "shop_customer")
    assert columns["country"]["values_include"] == ["Cuba", "Peru"]
    assert "values" not in columns["country"]
    assert columns["name"].keys() == {"name", "type"}


ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT max(i) FROM n"


@pytest.mark.parametrize(
    "scope",
    [lambda *_: 1 / 0, lambda *_: Invoice.objects.filter(pk__lt=RawSQL(ENDLESS, ()))],
    ids=["broken", "slow"],
)
def test_a_table_that_cannot_be_read_is_described_without_values(shop, ana, monkeypatch, scope):
    monkeypatch.setattr(stored_values, "SAMPLE_MS", 200)
    monkeypatch.setattr(mcp_manifest.InvoiceTools, "get_queryset", scope)
    assert "values" not in columns_of(ana, "shop_invoice")["number"]
    assert Invoice.objects.count() == 4


@pytest.mark.parametrize(
    ("text", "stored"),
    [
        ("cancelled", "Cancelled"),
        ("canceled", "Cancelled"),
        ("Sao Paulo", "São Paulo"),
        ("in_progress", "In progress"),
        ("Brazil", "Brazil "),
        ("Brasil", "Brazil"),
    ],
)
def test_a_near_miss_is_named(ana, text, stored):
    add_customers(ana, [stored, "Chile", ""])
    [note] = notes(ana, Customer, "country", text)
    assert f'"{text}" matches no value of customer.country' in note
    assert note.endswith(f'include "{stored}".')


@pytest.mark.parametrize(
    ("text", "stored"),
    [("Chile", "Chile"), ("Peru", "Chile"), ("unpaid", "paid"), ("A-1002", "A-1003"), ("\0", "a")],
)
def test_a_match_or_another_thing_gets_no_note(ana, text, stored):
    add_customers(ana, [stored])
    assert notes(ana, Customer, "country", text) == []


@pytest.mark.parametrize(
    "filters",
    [{"customer__country__ne": "brazil"}, {"customer__country__in": ["Canada", "Brasil"]}],
)
def test_a_list_says_when_its_filter_just_misses(shop, ana, filters):
    [note] = call_tool(ana, "shop.list_invoice", {"filters": filters}).result["notes"]
    assert '"Brazil"' in note


def test_a_list_whose_filters_match_has_no_notes(shop, ana):
    filters = {"status": "Awaiting payment", "customer__country__iexact": "brazil"}
    assert "notes" not in call_tool(ana, "shop.list_invoice", {"filters": filters}).result


def test_a_choices_label_leads_to_its_value(shop, ana):
    assert '"sent"' in notes(ana, Invoice, "status", "Awaiting payment")[0]


def test_a_pattern_is_judged_as_the_databases_like_judges_it(ana):
    add_customers(ana, ["São Paulo"])
    assert '"São Paulo"' in notes(ana, Customer, "country", "sao%", True)[0]
    assert bool(notes(ana, Customer, "country", "%paulo", True)) == (connection.vendor != "sqlite")
    assert notes(ana, Customer, "country", "S_o%", True) == []


def test_a_near_miss_is_found_among_many_values(ana, monkeypatch):
    monkeypatch.setattr(stored_values, "MAX_CANDIDATES", 5)
    add_customers(ana, [f"Area {number}" for number in range(30)] + ["Zé da Silva"])
    assert '"Zé da Silva"' in notes(ana, Customer, "country", "Ze da Silva")[0]
    assert '"Area 29"' in notes(ana, Customer, "country", "AREA 29")[0]


def test_no_note_tells_of_a_hidden_row_or_a_masked_value(shop, ana, root):
    for name, text in [("country", "chile"), ("email", "ANA@acme.com")]:
        assert notes(root, Customer, name, text)
        assert notes(ana, Customer, name, text) == []


def test_a_constant_that_matches_costs_one_query(shop, ana):
    table = caller_for(ana).access.table(Customer)
    compared = [(table, table.columns["country"], "Brazil")] * 2
    with CaptureQueriesContext(connection) as queries:
        assert near_miss_notes(compared) == []
    assert [query["sql"].endswith("LIMIT 1") for query in queries if "shop_" in query["sql"]] == [
        True
    ]
