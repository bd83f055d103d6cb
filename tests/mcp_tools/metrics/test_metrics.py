"""Metrics that a manifest declares, and those that an operator defines."""

from decimal import Decimal

import pytest
from django.db.models import (
    Avg,
    Case,
    Count,
    Exists,
    F,
    FloatField,
    Func,
    OuterRef,
    Q,
    Subquery,
    Sum,
    Value,
    When,
)
from django.db.models.expressions import RawSQL
from django.db.models.functions import Cast, Coalesce, ExtractMonth, NullIf, Round

import mcp_tools
from mcp_tools import Metric
from mcp_tools.metrics import catalog
from mcp_tools.metrics.checks import check_definitions, check_metrics
from mcp_tools.metrics.models import MetricDefinition
from mcp_tools.testing import caller_for
from tests.mcp_tools.metrics.asking import refusal, result, rows
from tests.shop.models import Customer, Invoice, InvoiceLine, Note

pytestmark = pytest.mark.usefixtures("shop")
PAID = Metric(
    Sum("total", filter=Q(status="paid")), label="Paid", description="What came in.", unit="USD"
)
ADD = "/admin/copilot_mcp/metricdefinition/add/"
FORM = {"model": "shop.invoice", "name": "unpaid", "label": "Unpaid", "unit": "USD"}
FORM |= {"measure": "total__sum", "filters": '{"status": "sent"}'}


class ByHeader(mcp_tools.Adapter):
    def get_tenant(self, request):
        return request.headers.get("Tenant", "")


@pytest.mark.parametrize(
    "expression",
    [
        Sum(F("total") - 1, filter=Q(status="paid") | Q(customer__country="Canada")),
        Sum("total", filter=~Q(customer__referrer__name="Nobody")),
        Sum("total", filter=Q(status="void"), default=0),
        Sum(F("lines__quantity") * F("lines__product__price")),
        Sum("lines__product__price"),
        Sum(Case(When(status="paid", then=F("total")), default=-F("total"))),
        Sum(Coalesce(ExtractMonth("due_on"), 0)),
        Count("*"),
        Count("id", filter=Q(total__gt=F("customer__id") * 0 + Decimal("50.5"))),
        Count("lines"),
        Count("customer", distinct=True),
        Count("pk", filter=Q(lines__isnull=True)),
        Round(Avg("total") * 3, 1),
        Cast(Count("id", filter=Q(status__in=["paid"])), FloatField()) / NullIf(Count("id") + 1, 0),
    ],
    ids=str,
)
def test_a_metric_is_what_the_orm_gives_on_the_askers_rows(ana, declare, expression):
    declare(Invoice, metrics={"figure": Metric(expression)})
    assert check_metrics() == []
    expected = Invoice.objects.filter(customer__owner=ana).aggregate(figure=expression)["figure"]
    assert Decimal(rows(ana, "invoice", "figure")[0][0]) == Decimal(str(expected))


def test_a_metric_has_its_label_unit_and_definition_also_at_the_end_of_a_path(ana, declare):
    declare(Invoice, metrics={"paid": PAID, "rate": Metric(F("paid") / Sum("total"), unit="%")})
    answer = result(ana, "customer", "invoices__paid", "invoices__rate", by=["name"])
    assert [row[:2] for row in answer["rows"]] == [["Acme", "100.00"], ["Birch & Son", "0.00"]]
    assert answer["formats"]["invoices__paid"]["currency"] == "USD"
    assert answer["formats"]["invoices__rate"]["kind"] == "percent"
    assert answer["metrics"]["paid"] == {
        "label": "Paid",
        "description": "What came in.",
        "definition": "Sum of total of invoices where status is Paid",
    }


def test_the_paths_inside_a_metric_keep_to_the_askers_rows(ana, declare):
    referred = Count("id", filter=Q(referrer__country="Chile"))
    declare(Customer, metrics={"notes_made": Metric(Count("notes")), "referred": Metric(referred)})
    assert Note.objects.filter(customer__owner=ana).exists()
    assert rows(ana, "customer", "notes_made", "referred") == [[0, 0]]


def test_a_metric_does_not_exist_for_whoever_cannot_read_all_of_it(ana, root, declare):
    absent = refusal(ana, "customer", "mailboxes")
    declare(Customer, metrics={"mailboxes": Metric(Count("email", distinct=True))})
    assert refusal(ana, "customer", "mailboxes") == absent
    assert "mailboxes" not in refusal(ana, "customer", "mailboxe")["message"]
    access = caller_for(ana).access
    assert catalog.describe(access, access.table(Customer))["metrics"] == []
    assert rows(root, "customer", "mailboxes") == [[2]]


@pytest.mark.parametrize(
    ("name", "metric", "hint"),
    [
        ("x", Sum("total"), "Wrap its expression"),
        ("x", Metric(Sum("totl")), "Did you mean “total”?"),
        ("x", Metric(Sum("customer__risk_note")), "no field “risk_note”"),
        ("x", Metric(Sum("status")), "does not suit"),
        ("x", Metric(F("total")), "no measure “total”"),
        ("x", Metric(Value(1)), "uses no measure"),
        ("x", Metric(F("x") + 1), "defined by itself"),
        ("x", Metric(Sum(Sum("total"))), "cannot hold Sum"),
        ("x", Metric(Sum(RawSQL("total", []))), "cannot hold RawSQL"),
        ("x", Metric(Sum(Func("total", template="(SELECT 1)"))), "cannot hold SELECT"),
        ("x", Metric(Sum(Subquery(InvoiceLine.objects.values("quantity")))), "Subquery"),
        ("x", Metric(Count("id", filter=Exists(Note.objects.filter(id=OuterRef("id"))))), "Exists"),
        ("x", Metric(Count("id", filter=Q(customer__in=Customer.objects.all()))), "QuerySet"),
        ("total", PAID, "the name of a field"),
        ("net__paid", PAID, "single underscores"),
    ],
)
def test_a_broken_metric_fails_a_check(declare, name, metric, hint):
    declare(Invoice, metrics={name: metric})
    [error] = check_metrics()
    assert error.id == "mcp_tools.E201"
    assert hint in error.hint


def test_a_time_field_that_is_no_date_fails_a_check(declare):
    declare(InvoiceLine, time_field="invoice__due_on")
    declare(Invoice, time_field="total")
    assert [error.id for error in check_metrics()] == ["mcp_tools.E202"]


def test_an_operator_previews_defines_and_changes_a_metric(client, root, ana):
    client.force_login(root)
    page = client.post(ADD, FORM | {"_preview": "1"}).content.decode()
    assert "950.50 USD" in page
    assert "Sum of total of invoices where status is Awaiting payment" in page
    assert not MetricDefinition.objects.exists()
    assert client.post(ADD, FORM).status_code == 302
    assert rows(ana, "invoice", "unpaid") == [["50.50"]]
    change = ADD.replace("add", f"{MetricDefinition.objects.get().pk}/change")
    assert "total__sum" in client.get(change).content.decode()
    assert client.post(change, FORM | {"measure": "sum", "of": "total * 2"}).status_code == 302
    assert rows(ana, "invoice", "unpaid") == [["101.00"]]


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"measure": "totl__sum"}, "Did you mean “total”?"),
        ({"filters": '{"status": "open"}'}, "is not a choice"),
        ({"filters": "[1]"}, "as an object"),
        ({"formula": "count"}, "either a measure or a formula"),
        ({"measure": "unpaid"}, "defined by itself"),
        ({"name": "status"}, "the name of a field"),
        ({"name": "paid"}, "of that name already"),
        ({"model": "shop.payroll"}, "valid choice"),
    ],
)
def test_the_admin_refuses_what_cannot_run(client, root, declare, changes, words):
    declare(Invoice, metrics={"paid": PAID})
    client.force_login(root)
    assert words in client.post(ADD, FORM | changes).content.decode()
    assert not MetricDefinition.objects.exists()


def test_a_tenants_metric_is_its_own(client, root, ana, settings):
    settings.MCP_TOOLS_ADAPTER = f"{__name__}.ByHeader"
    client.force_login(root)
    assert client.post(ADD, FORM, headers={"Tenant": "east"}).status_code == 302
    assert rows(caller_for(ana, "east"), "invoice", "unpaid") == [["0.00"]]
    assert refusal(caller_for(ana, "west"), "invoice", "unpaid")["error"] == "unknown_field"
    listing = client.get(ADD.removesuffix("add/"), headers={"Tenant": "west"})
    assert "Unpaid" not in listing.content.decode()


def test_a_definition_that_its_model_has_outgrown_is_reported():
    MetricDefinition.objects.create(model="shop.invoice", name="sound", measure="count")
    MetricDefinition.objects.create(model="shop.invoice", name="taxes", measure="tax__sum")
    MetricDefinition.objects.create(model="shop.order", name="orders", measure="count")
    assert check_definitions(databases=None) == []
    assert [warning.id for warning in check_definitions(["default"])] == ["mcp_tools.W201"] * 2


def test_a_percentage_that_is_multiplied_by_100_is_not_shown_as_a_fraction(ana, shop, declare):
    paid = Count("id", filter=Q(status="paid")) / Count("id")
    declare(Invoice, metrics={"a": Metric(paid, unit="%"), "b": Metric(100 * paid, unit="%")})
    formats = result(ana, "invoice", "a", "b")["formats"].values()
    assert [(each["kind"], each.get("unit")) for each in formats] == [
        ("percent", None),
        ("number", "%"),
    ]
