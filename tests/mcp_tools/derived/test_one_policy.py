"""Through the admin's tools too, a user reads as if the database held only what they may see."""

import pytest
from django.contrib.admin import ModelAdmin, TabularInline
from django.db.models import Count

from tests.mcp_tools.one_policy.calls import Queries, Reads, generate
from tests.mcp_tools.one_policy.test_manifests import SEEDS, outcome_of
from tests.mcp_tools.one_policy.world import compare, differences, populate, sight_of_a_rep
from tests.shop.models import Customer, Invoice, InvoiceLine, Note, Product, Tag


class CustomerAdmin(ModelAdmin):
    mcp_masked = ["email", "phone"]
    list_display = ["name", "owner"]
    search_fields = ["name", "email", "risk_note", "invoices__number"]

    def get_queryset(self, request):
        own = Customer.objects.filter(owner=request.user, tenant="")
        return own.annotate(size=Count("invoices")).order_by("risk_note")

    def get_exclude(self, request, obj=None):
        return [] if request.user.is_superuser else ["risk_note", "tenant"]


class Lines(TabularInline):
    model = InvoiceLine


class InvoiceAdmin(ModelAdmin):
    inlines = [Lines]
    search_fields = ["number", "customer__email"]

    def get_queryset(self, request):
        return Invoice.objects.filter(customer__owner=request.user, customer__tenant="")


class NoteAdmin(ModelAdmin):
    fields = ["customer", "text"]

    def get_queryset(self, request):
        return Note.objects.filter(author=request.user, customer__tenant="")


class TagAdmin(ModelAdmin):
    fields = ["name"]

    def get_queryset(self, request):
        return Tag.objects.filter(is_internal=False)


@pytest.fixture
def sight(host, ana):
    host.register(Customer, CustomerAdmin)
    host.register(Invoice, InvoiceAdmin)
    host.register(Note, NoteAdmin)
    host.register(Tag, TagAdmin)
    host.register(Product)
    return sight_of_a_rep(ana, "")


@pytest.mark.parametrize("seed", SEEDS)
def test_hidden_data_makes_no_difference(sight, ana, bruno, seed):
    populate(seed, [ana, bruno])
    calls = [*generate(Queries(seed, sight), 100), *generate(Reads(seed), 100), ("db_schema", {})]
    answers, found = compare(sight, calls)
    assert not found
    outcomes = list(map(outcome_of, answers))
    assert outcomes.count("rows") >= 50 and "tool_failed" not in outcomes


@pytest.mark.parametrize(
    ("admin", "hook"), [(InvoiceAdmin, "get_queryset"), (CustomerAdmin, "get_exclude")]
)
def test_it_notices_an_admin_that_shows_too_much(sight, ana, bruno, monkeypatch, admin, hook):
    populate(0, [ana, bruno])
    monkeypatch.delattr(admin, hook)
    assert differences(sight, [*generate(Reads(0), 30), ("shop.list_customer", {})])
