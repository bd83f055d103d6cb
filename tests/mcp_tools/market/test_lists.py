"""The list and get tools on the models that real sites have, against the ORM."""

from datetime import timedelta
from decimal import Decimal

import pytest
from django.db import connection, models
from django.db.models import F, Sum
from django.utils import translation
from django.utils.dateparse import parse_duration
from taggit.models import Tag

import mcp_tools
from mcp_tools.tables.columns import field_column
from mcp_tools.testing import caller_for
from tests.market.fields import CentsField, CodeField, SealedTextField
from tests.market.fixtures import Everything
from tests.market.models import Listing, Seller, Shelf
from tests.mcp_tools.derived.hosts import result
from tests.mcp_tools.market.asking import listed, names, postgresql_only, refusal


def orm_names(rows):
    return [row.name for row in rows.filter(seller__agent="ana").order_by("pk")]


@pytest.mark.parametrize("language", ["en", "pt-br"])
def test_every_value_is_the_orms(market, ana, language):
    caller = caller_for(ana, language=language)
    rows = listed(caller, "listing")
    assert [row["id"] for row in rows] == [market.lamp.pk, market.desk.pk]
    with translation.override(language):
        for row in rows:
            stored = Listing.objects.get(pk=row["id"])
            assert row["title"] == stored.title
            assert (row["price"], row["price_currency"]) == (
                str(stored.price.amount),
                str(stored.price.currency),
            )
            assert (row["fee"], row["rate"]) == (str(stored.fee), str(stored.rate))
            assert parse_duration(row["lead_time"]) == stored.lead_time
            assert row["details"] == stored.details
            assert row["tags"] == sorted(stored.tags.names())
            assert result(caller, "market.get_listing", id=row["id"]) == row


def test_values_across_a_relation_are_the_orms(market, ana):
    fields = ["listing__title", "listing__fee", "listing__rate", "listing__seller__notes"]
    rows = listed(caller_for(ana, language="pt-br"), "order", fields=fields)
    assert [list(row.values()) for row in rows] == [
        ["Abajur", "13.50", "1.2345", "pays late"],
        ["Desk", "2.00", "0.5000", None],
    ]


def test_a_translated_field_is_filtered_and_sorted_as_it_is_shown(market, ana):
    caller = caller_for(ana, language="pt-br")
    assert names(caller, "listing", filters={"title": "Desk"}) == ["desk"]
    assert names(caller, "listing", order_by=["title"]) == ["lamp", "desk"]
    assert names(ana, "listing", order_by=["title"]) == ["desk", "lamp"]


def test_an_annotation_of_a_translated_field_falls_back_too(market_rows, registry, root):
    class Headed(Everything):
        annotations = {"heading": F("title")}

    mcp_tools.register(Listing)(Headed)
    for language, first in [("pt-br", "Abajur"), ("en", "Lamp")]:
        rows = listed(caller_for(root, language=language), "listing")
        assert [row["heading"] for row in rows] == [first, "Desk", "Safe"]


def test_a_mask_covers_a_translated_field_in_every_language(market_rows, registry, root):
    mcp_tools.register(Listing)(type("Masked", (Everything,), {"masked": ["title"]}))
    lamp = listed(root, "listing")[0]
    assert {lamp["title"], lamp["title_en"], lamp["title_pt_br"]} == {"***"}


def test_an_amount_always_comes_with_its_currency(market_rows, registry, root):
    class Priced(Everything):
        fields = ["id", "price"]
        annotations = {"double": F("price") * 2}

    mcp_tools.register(Listing)(Priced)
    assert listed(root, "listing", fields=["price"], limit=2) == [
        {"price": "10.00", "price_currency": "USD"},
        {"price": "10.00", "price_currency": "EUR"},
    ]
    assert listed(root, "listing", fields=["double"])[1]["price_currency"] == "EUR"


def test_so_does_an_amount_across_a_relation(market, ana):
    assert listed(ana, "order", fields=["listing__price"])[1] == {
        "listing__price": "10.00",
        "listing__price_currency": "EUR",
    }


@pytest.mark.parametrize(
    ("lookup", "given", "value"),
    [
        ("fee", "13.50", Decimal("13.50")),
        ("fee__gt", 10, Decimal(10)),
        ("fee__lte", "2.00", Decimal(2)),
        ("fee__in", [2], [Decimal(2)]),
        ("rate", "1.2345", Decimal("1.2345")),
        ("lead_time__gt", "PT9H", timedelta(hours=9)),
        ("lead_time", "8:00:00", timedelta(hours=8)),
        ("seller__code", "FR-1", "FR-1"),
        ("seller__notes__isnull", True, True),
        ("tags__name", "light", "light"),
        ("seller__tags__name", "trusted", "trusted"),
    ],
)
def test_a_filter_finds_the_orms_rows(market, ana, lookup, given, value):
    expected = orm_names(Listing.objects.filter(**{lookup: value}))
    assert len(expected) == 1
    assert names(ana, "listing", filters={lookup: given}) == expected


def test_cents_sort_as_the_orm_sorts_them(market, ana):
    assert names(ana, "listing", order_by=["fee"]) == ["desk", "lamp"]


def test_a_bare_number_is_no_duration(market, ana):
    assert "PT8H30M" in refusal(ana, "listing", filters={"lead_time__gt": 8})["message"]


@pytest.mark.parametrize(
    "args",
    [
        {"filters": {"seller__notes": "pays late"}},
        {"filters": {"seller__notes__icontains": "late"}},
        {"order_by": ["seller__notes"]},
    ],
)
def test_encrypted_text_is_not_compared_or_sorted(market, ana, args):
    assert refusal(ana, "listing", **args)["error"] == "converted_field"


@pytest.mark.parametrize(
    ("field", "kind", "is_converted", "is_comparable"),
    [
        (CentsField(), "decimal", True, True),
        (SealedTextField(), "text", True, False),
        (CodeField(max_length=9), "text", False, True),
        (models.JSONField(), "json", False, True),
        (models.DurationField(), "duration", False, True),
        (models.UUIDField(), "text", False, True),
        (Listing._meta.get_field("price"), "decimal", False, True),
    ],
)
def test_a_field_is_converted_only_if_its_value_is_not_the_stored_one(
    field, kind, is_converted, is_comparable
):
    field.column = getattr(field, "column", "value")
    column = field_column(field)
    assert (column.type, column.is_converted, column.is_comparable) == (
        kind,
        is_converted,
        is_comparable,
    )


def test_a_value_that_cannot_be_read_costs_one_cell(market, ana):
    with connection.cursor() as cursor:
        cursor.execute("UPDATE market_seller SET notes = 'sealed:?' WHERE name = 'Zoe'")
    notes = [row["notes"] for row in listed(ana, "seller")]
    assert notes == ["pays late", "(the site cannot read this value)"]


def test_a_broken_annotation_costs_one_column(market_rows, registry, root):
    class Broken(Everything):
        annotations = {"typo": Sum("ordres__total"), "sold": Sum("orders__total")}

    mcp_tools.register(Listing)(Broken)
    lamp = listed(root, "listing")[0]
    assert lamp["sold"] == "100.00"
    assert "typo" not in lamp


@pytest.mark.parametrize(
    "args",
    [
        {"search": "émile"},
        {"search": "ÉMILE"},
        {"filters": {"name__iexact": "émile"}},
        {"filters": {"name__istartswith": "ém"}},
    ],
)
def test_case_is_ignored_beyond_ascii(market, ana, args):
    assert names(ana, "seller", **args) == ["Émile"]


def test_a_search_for_accented_text_is_no_pattern(market, ana):
    assert names(ana, "seller", search="é.ile") == []


def test_tags_are_filtered_by_name(market, ana):
    assert names(ana, "listing", filters={"tags": "vintage"}) == ["lamp", "desk"]
    assert names(ana, "listing", filters={"tags__in": ["light", "heavy"]}) == ["lamp"]
    # The seller who has the lamp's id has this one.
    assert names(ana, "listing", filters={"tags": "on notice"}) == []


def test_a_field_of_tags_that_is_left_out_is_not_there(market_rows, registry, ana):
    mcp_tools.register(Listing)(Everything)
    mcp_tools.register(Seller)(type("Tools", (Everything,), {"fields": ["id", "name"]}))
    assert refusal(ana, "seller", filters={"tags": "vintage"})["error"] == "unknown_field"
    assert "market_seller_tags" not in caller_for(ana).access.tables


def test_a_manifest_of_tags_decides_which_are_seen(market, ana, root):
    class Public(Everything):
        def get_queryset(self, caller):
            return Tag.objects.exclude(name="light")

    mcp_tools.register(Tag)(Public)
    assert listed(root, "listing")[0]["tags"] == ["vintage"]
    assert "tags" not in listed(ana, "listing")[0]  # she lacks taggit.view_tag
    tags = result(root, "taggit.list_tag", filters={"seller__name": "Kurt"})["rows"]
    assert [tag["name"] for tag in tags] == list(Seller.objects.get(name="Kurt").tags.names())


@postgresql_only
@pytest.mark.parametrize(
    "filters",
    [
        {"sizes__contains": [1]},
        {"sizes__overlap": [4, 9]},
        {"sizes__contained_by": [1, 2, 3]},
        {"sizes": [1, 2]},
        {"sizes__len__gt": 2},
        {"sizes__len": 2},
        {"colours__contains": ["red"]},
        {"colours__isnull": True},
    ],
)
def test_an_array_is_filtered_as_the_orm_filters_it(market, ana, filters):
    [expected] = Shelf.objects.filter(**filters)
    [row] = listed(ana, "shelf", filters=filters)
    assert (row["name"], row["sizes"]) == (expected.name, expected.sizes)


@postgresql_only
def test_a_table_in_another_schema_is_listed(market, ana):
    assert listed(ana, "entry", fields=["amount"]) == [{"amount": 7}]
