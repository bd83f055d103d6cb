import tracemalloc
from uuid import UUID
from zoneinfo import ZoneInfo

import pytest
from django.db.models import Count

import mcp_tools
from mcp_tools.testing import call_tool, caller_for, temporary_registry
from tests.shop.models import Customer, Invoice, Note, Product

pytestmark = pytest.mark.usefixtures("shop")


def listed(user, model, column="name", **args):
    outcome = call_tool(user, f"shop.list_{model}", args)
    assert outcome.ok, outcome.result
    return [row[column] for row in outcome.result["rows"]]


def refusal(user, model, **args):
    outcome = call_tool(user, f"shop.list_{model}", args)
    assert not outcome.ok
    return outcome.result["message"]


def test_a_rep_gets_their_own_rows_with_masks(ana, shop):
    result = call_tool(ana, "shop.list_customer").result
    assert result["total"] == 2
    assert result["rows"][0] == {
        "id": shop.acme.pk,
        "name": "Acme",
        "country": "Brazil",
        "email": "ana@***",
        "phone": "***",
        "owner": ana.pk,
        "referrer": None,
        "tags": [shop.key_account.pk],
    }
    assert result["rows"][1]["email"] is None


def test_the_tenant_picks_the_rows(ana):
    assert listed(caller_for(ana, "east"), "customer") == ["Delta"]


def test_total_counts_every_match_on_any_page(ana):
    for offset, numbers in [(0, ["A-1", "A-2"]), (2, ["B-1"]), (9, [])]:
        result = call_tool(ana, "shop.list_invoice", {"limit": 2, "offset": offset}).result
        assert (result["total"], [row["number"] for row in result["rows"]]) == (3, numbers)


@pytest.mark.parametrize(
    ("filters", "numbers"),
    [
        ({"total__gte": 50.5}, ["A-1", "A-2"]),
        ({"total__range": ["10", " 60 "]}, ["A-2", "B-1"]),
        ({"status": "Awaiting payment"}, ["A-2"]),
        ({"status": "PAID"}, ["A-1"]),
        ({"status": ["paid", "draft"]}, ["A-1", "B-1"]),
        ({"status__ne": "paid"}, ["A-2", "B-1"]),
        ({"status__in": []}, []),
        ({"due_on__month": 2}, ["A-2"]),
        ({"created_at__lte": "2026-02-01"}, ["A-1", "A-2"]),
        ({"customer__name__icontains": "son"}, ["B-1"]),
        ({"customer__tags__name": "key account"}, ["A-1", "A-2"]),
        ({"lines__isnull": True}, ["B-1"]),
        ({"lines__quantity": 5, "lines__product__name": "Bolt"}, []),
        ({"lines__quantity__gte": 1}, ["A-1", "A-2"]),
        ({"units__gt": 1}, ["A-1"]),
    ],
)
def test_filters(ana, filters, numbers):
    assert listed(ana, "invoice", "number", filters=filters) == numbers


def test_days_are_the_callers_own(ana):
    caller = caller_for(ana, time_zone=ZoneInfo("America/Sao_Paulo"))
    found = listed(caller, "invoice", "created_at", filters={"created_at__date": "2026-01-31"})
    assert found == ["2026-01-31T22:00:00-03:00"]


def test_search_crosses_relations_and_needs_every_word(ana):
    assert listed(ana, "invoice", "number", search="acme -2") == ["A-2"]


def test_sorts_and_selects_across_a_relation(ana):
    args = {"order_by": ["-customer__name", "-total"], "fields": ["customer__name", "units"]}
    assert call_tool(ana, "shop.list_invoice", args).result["rows"] == [
        {"customer__name": "Birch & Son", "units": None},
        {"customer__name": "Acme", "units": 25},
        {"customer__name": "Acme", "units": 1},
    ]


def test_a_shared_table_does_not_lead_to_anothers_rows(ana, bruno):
    filters = {"lines__invoice__customer__name": "Cobalt"}
    assert listed(ana, "product", filters=filters) == []
    assert listed(bruno, "product", filters=filters) == ["Gear"]
    assert listed(ana, "customer", filters={"notes__text__contains": "Poach"}) == []
    assert listed(ana, "customer", filters={"tags__name": "watch list"}) == []


def test_a_key_to_a_hidden_row_keeps_its_value_and_joins_to_nothing(ana, shop):
    rows = call_tool(ana, "shop.list_note", {"fields": ["customer", "customer__name"]}).result
    assert rows["rows"] == [{"customer": shop.cobalt.pk, "customer__name": None}]
    assert listed(ana, "note", "id", filters={"customer__name": "Cobalt"}) == []
    assert listed(ana, "note", "id", filters={"customer__name__isnull": True}) != []


@pytest.mark.parametrize(
    ("model", "args"),
    [
        ("customer", {"filters": {"email": "ana@acme.com"}}),
        ("customer", {"filters": {"email": "ana@***"}}),
        ("customer", {"filters": {"email__ne": "ana@acme.com"}}),
        ("customer", {"filters": {"email__contains": "acme.com"}}),
        ("customer", {"filters": {"phone__in": ["", "555-0100"]}}),
        ("customer", {"search": "ana@acme.com"}),
        ("customer", {"order_by": ["phone"]}),
        ("invoice", {"filters": {"customer__phone__startswith": "5"}}),
        ("invoice", {"order_by": ["-customer__email"]}),
    ],
)
def test_a_mask_is_never_taken_for_the_value(ana, model, args):
    message = refusal(ana, model, **args)
    assert "is masked for you" in message
    assert "use the key shop_customer.id" in message


def test_a_search_says_which_masked_fields_it_left_out(ana):
    result = call_tool(ana, "shop.list_customer", {"search": "acme.com"}).result
    assert result["total"] == 0
    assert result["notes"][0].endswith("were not searched: email.")


def test_empty_text_is_not_masked(ana, shop):
    Customer.objects.filter(pk=shop.birch.pk).update(email="")
    assert listed(ana, "customer", "email") == ["ana@***", ""]
    assert listed(ana, "customer", filters={"email__ne": ""}) == ["Acme"]
    assert listed(ana, "customer", filters={"email": ""}) == ["Birch & Son"]
    assert listed(ana, "customer", filters={"phone__isnull": True}) == ["Birch & Son"]


def test_text_that_merely_holds_an_address_is_masked_whole(ana, shop):
    Customer.objects.filter(pk=shop.acme.pk).update(phone="ask bo@acme.com")
    assert listed(ana, "customer", "phone") == ["***", None]


def test_the_unmask_permission_lifts_the_mask(root):
    assert listed(root, "customer", "email", search="acme.com") == ["ana@acme.com"]


@pytest.mark.parametrize(
    "args",
    [
        lambda name: {"filters": {name: "x"}},
        lambda name: {"filters": {f"referrer__{name}__contains": "x"}},
        lambda name: {"order_by": [name]},
        lambda name: {"fields": [name]},
    ],
)
def test_a_hidden_field_gets_the_error_of_one_that_does_not_exist(ana, args):
    hidden = refusal(ana, "customer", **args("risk_note"))
    assert hidden.replace("risk_note", "rusk_nite") == refusal(ana, "customer", **args("rusk_nite"))
    assert "id, name, country, email" in hidden


def test_a_misspelt_field_is_named_with_the_likely_one(ana):
    message = refusal(ana, "customer", filters={"contry": "Brazil"})
    assert "“contry”" in message
    assert "Did you mean “country”?" in message


def test_a_relation_to_an_unregistered_model_cannot_be_followed(ana):
    assert "neither a readable field" in refusal(ana, "customer", filters={"owner__password": "x"})


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        ({"filters": {"total": "1.234,50"}}, "1234.50"),
        ({"filters": {"due_on": "01/02/2026"}}, "2026-03-31"),
        ({"filters": {"id__in": [2**70]}}, "42"),
        ({"filters": {"id": 1.5}}, "42"),
        ({"filters": {"number__regex": ".*"}}, "icontains"),
        ({"filters": {"total__range": [1]}}, "two values"),
        ({"filters": {"due_on__year": 0}}, "year"),
        ({"filters": {"number": "a\0"}}, "NUL"),
        ({"order_by": ["lines__quantity"]}, "many values"),
        ({"limit": 501}, "500"),
        ({"filter": {}}, "filters, search"),
    ],
)
def test_bad_input_names_its_cause(ana, args, cause):
    assert cause in refusal(ana, "invoice", **args)


def test_an_oversized_cell_names_its_column_and_the_limit(ana, settings):
    settings.MCP_TOOLS_MAX_CELL_BYTES = 10
    assert "“text” is larger than 10 bytes (MCP_TOOLS_MAX_CELL_BYTES)" in refusal(ana, "note")


@pytest.mark.parametrize(
    ("scope", "numbers"),
    [
        (lambda rows: rows.filter(lines__quantity__lt=50), ["A-1", "A-2"]),
        (lambda rows: rows.annotate(n=Count("lines")).filter(n=2), ["A-1"]),
        (lambda rows: rows.order_by("total")[:1], ["B-1"]),
        (lambda rows: rows.filter(number="A-1").union(rows.filter(number="B-1")), ["A-1", "B-1"]),
        (lambda rows: rows.select_related("customer").only("customer").filter(total=10), ["B-1"]),
        (lambda rows: rows.none(), []),
    ],
)
def test_a_scope_yields_each_row_once_whatever_its_queryset(ana, scope, numbers):
    with temporary_registry(replacing=[Invoice]):

        @mcp_tools.register(Invoice)
        class Scoped(mcp_tools.ModelTools):
            fields = "__all__"

            def get_queryset(self, caller):
                return scope(Invoice.objects.all())

        assert listed(ana, "invoice", "number") == numbers
        assert listed(ana, "customer", filters={"invoices__number": "B-1"}) == (
            ["Birch & Son"] if "B-1" in numbers else []
        )


def test_a_huge_text_is_refused_without_being_loaded(ana, shop):
    Note.objects.update(text="x" * 5_000_000)
    call_tool(ana, "shop.list_note", {"fields": ["id"]})  # so that imports are not counted
    tracemalloc.start()
    outcome = call_tool(ana, "shop.list_note")
    _now, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert outcome.result["error"] == "result_too_large"
    assert peak < 2_000_000


def test_rows_are_not_sorted_by_a_masked_key(ana, shop):
    Product.objects.create(id=UUID(int=0), name="Washer", price=1)
    with temporary_registry(replacing=[Product]):

        @mcp_tools.register(Product)
        class Tools(mcp_tools.ModelTools):
            fields = ["id", "name"]
            masked = ["id"]

        rows = call_tool(ana, "shop.list_product").result["rows"]
    assert [row["name"] for row in rows] == ["Bolt", "Gear", "Washer"]


def test_a_long_pattern_does_not_tell_whether_a_hidden_row_exists(ana, shop):
    def answer(key):
        filters = {"id": key, "number__contains": "x" * 60_000}
        return call_tool(ana, "shop.list_invoice", {"filters": filters}).result

    assert answer(shop.brunos.pk) == answer(0)
    assert "at most 2000 characters" in answer(0)["message"]
