"""Writes to the fields that real sites have, each compared with what the ORM then reads."""

from datetime import UTC, datetime, timedelta
from decimal import Decimal

import pytest
from django import forms
from django.contrib import admin
from django.db import connection, models
from django.utils import translation
from djmoney.money import Money
from modeltranslation.admin import TranslationAdmin
from rest_framework import serializers, viewsets
from taggit.models import TaggedItem

import mcp_tools
from mcp_tools.api.approval_forms import rows_of
from mcp_tools.audit.models import AuditEntry
from mcp_tools.testing import caller_for, decide
from tests.market.fields import CentsField
from tests.market.models import Listing, OpenOrder, Order, Seller
from tests.support.writing import applied, card_for, fields_of, fresh, refusal, rows_card, undo_card

UPDATE = "market.update_listing"


@pytest.fixture
def admins(market_rows, host, settings):
    settings.MCP_TOOLS_ADMIN = "write"
    return host


@pytest.fixture(params=["manifest", "admin"])
def m(request):
    """A manifest's form has only the given fields, and an admin's has all of them."""
    if request.param == "manifest":
        return request.getfixturevalue("market")
    request.getfixturevalue("admins").register([Seller, Listing, Order])
    return request.getfixturevalue("market_rows")


def stored(obj):
    """Every column as the database holds it."""
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT * FROM {obj._meta.db_table} WHERE id = %s", [obj.pk])
        return dict(
            zip([column[0] for column in cursor.description], cursor.fetchone(), strict=True)
        )


def tags_of(obj):
    return sorted(fresh(obj).tags.names())


def changes_on(card):
    """As the approval page words them, less the id."""
    return {row["k"]: (row["before"], row["after"]) for row in rows_of(card) if row["k"] != "id"}


def speaking(user, language):
    caller = caller_for(user)
    caller.language = language
    return caller


@pytest.mark.parametrize("language", ["en", "pt-br"])
def test_an_update_leaves_every_other_column_and_the_tags_alone(m, ana, language):
    for listing, tags in [(m.lamp, ["light", "vintage"]), (m.desk, ["vintage"])]:
        before = stored(listing)
        card = card_for(speaking(ana, language), UPDATE, id=listing.pk, name="new")
        assert list(changes_on(card)) == ["name"]
        assert decide(ana, card).status == "applied"
        # The package itself fills the original column at each save.
        assert stored(listing) | {"title": ""} == before | {"name": "new", "title": ""}
        assert tags_of(listing) == tags


def test_tags_are_set_by_name(m, ana):
    card = card_for(ana, UPDATE, id=m.lamp.pk, tags=["vintage", " art deco", "a, b"])
    shown = fields_of(card)["tags"]
    assert (shown["before"], shown["v"]) == (["light", "vintage"], ["a, b", "art deco", "vintage"])
    assert decide(ana, card).status == "applied"
    assert (tags_of(m.lamp), tags_of(m.kurt)) == (shown["v"], ["on notice"])
    applied(ana, UPDATE, id=m.lamp.pk, tags="brass, art deco")
    assert tags_of(m.lamp) == ["art deco", "brass"]
    for wrong in ([1], ["x" * 101], {"a": 1}):
        assert list(refusal(ana, UPDATE, id=m.lamp.pk, tags=wrong)["errors"]) == ["tags"]
    applied(ana, UPDATE, id=m.lamp.pk, tags=[])
    assert tags_of(m.lamp) == []


def test_a_card_for_tags_goes_stale_when_they_change(m, ana):
    card = card_for(ana, UPDATE, id=m.lamp.pk, tags=["brass"])
    m.lamp.tags.add("sold")
    assert decide(ana, card).status == "stale"


def test_a_row_with_tags_can_be_deleted(m, ana):
    card = card_for(ana, "market.delete_listing", id=m.desk.pk)
    assert changes_on(card)["price"] == ("", "10.00 EUR")
    taggings = TaggedItem.objects.count()
    assert decide(ana, card).status == "applied"
    assert TaggedItem.objects.count() == taggings - 1


@pytest.mark.parametrize(
    ("args", "expected"),
    [
        ({"price": "12.50"}, Money("12.50", "EUR")),
        ({"price": 0, "price_currency": "brl"}, Money(0, "BRL")),
        ({"price_currency": "USD"}, Money("10.00", "USD")),
    ],
)
def test_an_amount_is_shown_and_stored_with_its_currency(m, ana, args, expected):
    card = card_for(ana, UPDATE, id=m.desk.pk, **args)
    assert changes_on(card)["price"] == ("10.00 EUR", f"{expected.amount} {expected.currency}")
    assert decide(ana, card).status == "applied"
    assert fresh(m.desk).price == expected


def test_a_new_row_takes_an_amount_tags_and_a_title(m, ana):
    new = {"name": "vase", "seller": m.zoe.pk, "title": "Vase", "tags": ["glass"]}
    schema = (caller := caller_for(ana)).access.find("market.create_listing").input_schema(caller)
    assert sorted(schema["required"]) == ["name", "price", "seller"]
    assert "price" in refusal(ana, "market.create_listing", **new)["errors"]
    for currency, expected in [({}, "USD"), ({"price_currency": "EUR"}, "EUR")]:
        card = card_for(ana, "market.create_listing", **new, price="3.10", **currency)
        assert changes_on(card)["price"] == ("", f"3.10 {expected}")
        vase = Listing.objects.get(pk=decide(ana, card).result["id"])
        assert (vase.price, vase.title_en) == (Money("3.10", expected), "Vase")
        assert tags_of(vase) == ["glass"]


def test_a_wrong_amount_or_currency_is_refused_and_a_changed_currency_is_noticed(m, ana):
    for wrong in [{"price": "1.234"}, {"price": "5 USD"}, {"price_currency": "XYZ"}]:
        assert refusal(ana, UPDATE, id=m.desk.pk, **wrong)["error"] == "invalid_arguments"
    card = card_for(ana, UPDATE, id=m.desk.pk, price="11")
    Listing.objects.update(price_currency="JPY")
    assert decide(ana, card).status == "stale"


def test_a_viewset_keeps_the_currency_of_an_amount(market_rows, ana, registry):
    class Priced(serializers.ModelSerializer):
        class Meta:
            model = Listing
            fields = ["id", "price"]

    class Listings(viewsets.ModelViewSet):
        queryset = Listing.objects.all()
        serializer_class = Priced

    mcp_tools.register_viewset(Listings)
    desk = market_rows.desk
    card = card_for(ana, UPDATE, id=desk.pk, price="12.50")
    assert changes_on(card)["price"] == ("10.00 EUR", "12.50 EUR")
    assert decide(ana, card).status == "applied"
    assert fresh(desk).price == Money("12.50", "EUR")
    applied(ana, UPDATE, id=desk.pk, price="70", price_currency="BRL")
    assert fresh(desk).price == Money(70, "BRL")
    assert "amount" in refusal(ana, UPDATE, id=desk.pk, price_currency="USD")["message"]
    card = card_for(ana, UPDATE, id=desk.pk, price="71")
    Listing.objects.update(price_currency="JPY")
    assert decide(ana, card).status == "stale"


def test_cents_places_and_durations_are_the_orms_on_the_card_and_after_it(m, ana):
    card = card_for(ana, UPDATE, id=m.lamp.pk, fee="14.29", rate="0.0125", lead_time="P1DT90M")
    assert changes_on(card) == {
        "fee": ("13.50", "14.29"),
        "rate": ("1.2345", "0.0125"),
        "lead_time": ("8 h", "1 d 1 h 30 min"),
    }
    assert decide(ana, card, values={"lead_time": "2 h"}).status == "applied"
    lamp = fresh(m.lamp)
    assert (lamp.fee, stored(lamp)["fee"]) == (Decimal("14.29"), 1429)
    assert (lamp.rate, lamp.lead_time) == (Decimal("0.0125"), timedelta(hours=2))
    assert "rate" in refusal(ana, UPDATE, id=m.lamp.pk, rate="0.01255")["errors"]


def test_cents_are_kept_by_a_field_that_validates_as_an_integer(m, ana, monkeypatch):
    monkeypatch.setattr(CentsField, "to_python", models.IntegerField.to_python)
    applied(ana, UPDATE, id=m.lamp.pk, name="new")
    assert stored(m.lamp)["fee"] == 1350


def test_sealed_and_wrapped_text_changes_only_where_it_was_given(m, ana):
    card = card_for(ana, "market.update_seller", id=m.emile.pk, notes="pays on time")
    assert changes_on(card) == {"notes": ("pays late", "pays on time")}
    assert decide(ana, card).status == "applied"
    assert fresh(m.emile).notes == "pays on time"
    assert stored(m.emile)["notes"].startswith("sealed:")
    assert list(AuditEntry.objects.latest("pk").changes) == ["notes"]


def test_a_translated_field_is_written_in_the_cards_language_wherever_it_is_approved(m, ana):
    card = card_for(speaking(ana, "pt-br"), UPDATE, id=m.desk.pk, title="Mesa")
    assert changes_on(card) == {"title": ("Desk", "Mesa")}
    assert fields_of(card)["title"]["label"] == "Title [pt-br]"
    assert decide(speaking(ana, "en"), card).status == "applied"
    assert (fresh(m.desk).title_en, fresh(m.desk).title_pt_br) == ("Desk", "Mesa")


@pytest.mark.parametrize(("title", "read"), [("Luminária", "Luminária"), (None, "Lamp")])
@pytest.mark.parametrize("language", ["en", "pt-br"])
def test_one_translation_can_be_set_or_cleared(m, ana, language, title, read):
    card = card_for(speaking(ana, language), UPDATE, id=m.lamp.pk, title_pt_br=title)
    assert changes_on(card) == {"title_pt_br": ("Abajur", title or "(empty)")}
    assert decide(ana, card).status == "applied"
    with translation.override("pt-br"):
        assert (fresh(m.lamp).title_en, fresh(m.lamp).title) == ("Lamp", read)


def test_the_packages_own_admin_takes_each_translation(admins, market_rows, ana):
    admins.register(Listing, TranslationAdmin)
    applied(ana, UPDATE, id=market_rows.lamp.pk, title_en="Light")
    lamp = fresh(market_rows.lamp)
    assert (lamp.title_en, lamp.title_pt_br) == ("Light", "Abajur")


def test_a_proxy_writes_its_own_rows_only(admins, market_rows, ana):
    admins.register([Order, OpenOrder])
    m, update = market_rows, "market.update_openorder"
    applied(ana, update, id=m.open.pk, total="6.00")
    assert fresh(m.open).total == 6
    assert refusal(ana, update, id=m.paid.pk, total="1.00")["error"] == "not_found"
    assert "outside" in refusal(ana, update, id=m.open.pk, status="paid")["message"]
    applied(ana, "market.update_order", id=m.paid.pk, total="99.00")
    applied(ana, "market.delete_openorder", id=m.open.pk)
    assert list(Order.objects.values_list("total", flat=True)) == [99]


def test_arrays_and_a_table_in_another_schema(market, ana):
    if connection.vendor != "postgresql":
        pytest.skip("Only PostgreSQL has arrays and schemas.")
    card = card_for(ana, "market.update_shelf", id=market.top.pk, sizes=["3", 4], colours=["a,b"])
    assert changes_on(card)["sizes"] == ("[1,2]", "[3,4]")
    assert decide(ana, card).status == "applied"
    assert (fresh(market.top).sizes, fresh(market.top).colours) == ([3, 4], ["a,b"])
    for wrong in (5, "1,500", [1.5], [{}]):
        assert refusal(ana, "market.update_shelf", id=market.top.pk, sizes=wrong)["errors"]["sizes"]
    applied(ana, "market.update_shelf", id=market.top.pk, sizes=[])
    assert fresh(market.top).sizes == []
    applied(ana, "market.update_entry", id=market.entry.pk, amount=8)
    assert fresh(market.entry).amount == 8


MOMENT = datetime(2026, 3, 5, 14, 30, 15, 123456, tzinfo=UTC)


@pytest.mark.parametrize(
    ("args", "changed"),
    [
        ({"name": "new"}, ["name"]),
        ({"listed_at": "2026-03-06T09:00:00Z"}, ["listed_at"]),
        ({"remind_at": "2026-03-06T09:00:00Z"}, ["remind_at"]),
        ({"price": "11", "tags": ["light"]}, ["price", "tags"]),
        ({"price_currency": "EUR", "details": {"stock": 1}}, ["price", "details"]),
        (
            {
                "name": "new",
                "listed_at": MOMENT.isoformat(),
                "price": 10,
                "tags": ["vintage", "light"],
                "lead_time": "PT8H",
                "fee": "13.5",
                "details": {"stock": 9},
            },
            ["name"],
        ),
    ],
)
def test_an_admin_is_told_exactly_which_fields_changed(admins, market_rows, ana, args, changed):
    seen = []

    class Form(forms.ModelForm):
        remind_at = forms.SplitDateTimeField(required=False)

        def clean(self):
            seen.append(self.changed_data)

    class Watching(admin.ModelAdmin):
        form = Form

        def save_model(self, request, obj, form, change):
            seen.append(form.changed_data)
            assert form.cleaned_data["seller"] == market_rows.emile
            super().save_model(request, obj, form, change)

    admins.register(Listing, Watching)
    Listing.objects.update(listed_at=MOMENT)
    applied(ana, UPDATE, id=market_rows.lamp.pk, **args)
    assert {frozenset(names) for names in seen} == {frozenset(changed)}


@pytest.mark.parametrize("language", ["en", "pt-br"])
def test_many_rows_of_every_kind_of_field_are_written_and_undone_exactly(m, ana, language):
    def state():
        # The package fills the untranslated column at every save, and never reads it.
        return [(stored(row) | {"title": ""}, tags_of(row)) for row in (m.lamp, m.desk)]

    caller, before = caller_for(ana, language=language), state()
    sql = (
        "SELECT id, price * 2 AS price, price_currency, 'New' AS title, '7.25' AS fee,"
        " 'PT1H' AS lead_time, 'sale' AS tags FROM market_listing WHERE id IN (901, 902)"
    )
    card = rows_card(caller, sql, "market.listing")
    totals = {each["currency"]: each["after"] for each in card["summary"]["fields"][0]["totals"]}
    assert decide(caller, card).ok
    lamp, desk = fresh(m.lamp), fresh(m.desk)
    assert (lamp.price, lamp.fee, tags_of(lamp)) == (Money(20, "USD"), Decimal("7.25"), ["sale"])
    assert totals == {str(row.price.currency): str(row.price.amount) for row in (lamp, desk)}
    assert decide(ana, undo_card(ana, card)).ok
    assert state() == before


def test_an_amount_that_is_copied_from_another_row_brings_its_currency(market, ana):
    Listing.objects.filter(pk=market.desk.pk).update(price=Money(7, "EUR"))
    sql = "SELECT 901 AS id, price FROM market_listing WHERE price_currency = 'EUR' AND id = 902"
    assert decide(ana, rows_card(ana, sql, "market.listing")).ok
    assert fresh(market.lamp).price == Money(7, "EUR")
