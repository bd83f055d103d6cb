"""A mask belongs to its field, whatever name a viewset shows it or sifts by it under."""

import pytest
from rest_framework import filters, serializers, viewsets

import mcp_tools
from mcp_tools.policy.models import FieldRule
from tests.mcp_tools.derived.hosts import error, result
from tests.shop.mcp_manifest import CustomerTools
from tests.shop.models import Customer, Invoice

pytestmark = pytest.mark.usefixtures("no_manifests", "shop")

ALIASES = {"contact": "customer__email", "where": "customer__country", "key": "customer__api_key"}


class Buyer(serializers.ModelSerializer):
    class Meta:
        model = Customer
        fields = ["name", "email"]


class Bill(serializers.ModelSerializer):
    buyer = Buyer(source="customer")
    send_to = serializers.EmailField(source="customer.email")
    customer = serializers.SlugRelatedField("email", read_only=True)

    class Meta:
        model = Invoice
        fields = ["id", "buyer", "send_to", "customer"]


class Number(serializers.ModelSerializer):
    class Meta:
        model = Invoice
        fields = ["id", "number"]


class Invoices(viewsets.ReadOnlyModelViewSet):
    serializer_class = Number
    filter_backends = [filters.SearchFilter]
    search_fields = ["number", "customer__email"]

    def get_queryset(self):
        given = self.request.query_params
        rows = Invoice.objects.filter(customer__owner=self.request.user)
        for name, path in ALIASES.items():
            if name in given:
                rows = rows.filter(**{f"{path}__startswith": given[name]})
        return rows.order_by(ALIASES.get(given.get("o"), "pk"))


class Bills(Invoices):
    serializer_class = Bill


@pytest.fixture(params=["manifest", "rule"])
def _masked(request, db, no_manifests):
    if request.param == "manifest":
        mcp_tools.register(Customer)(CustomerTools)
    else:
        FieldRule.objects.create(field="shop.customer.email", effect="mask")


@pytest.mark.usefixtures("_masked")
def test_another_models_mask_holds_in_what_a_serializer_nests_or_renames(ana):
    mcp_tools.register_viewset(Bills)
    row = result(ana, "shop.list_invoice")["rows"][0]
    assert (row["buyer"], row["send_to"]) == ({"name": "Acme", "email": "ana@***"}, "ana@***")
    assert row["customer"] == "ana@***"


@pytest.mark.usefixtures("_masked")
def test_no_parameter_sifts_by_a_masked_or_secret_field_under_another_name(ana):
    mcp_tools.register_viewset(Invoices)
    for given in [{"contact": "ana@a"}, {"o": "contact"}, {"key": "s"}]:
        assert error(ana, "shop.list_invoice", filters=given)["error"] == "masked_field"
    found = result(ana, "shop.list_invoice", filters={"where": "Braz", "o": "where"})
    assert found["total"] == Invoice.objects.filter(customer__name="Acme").count()
    searched = result(ana, "shop.list_invoice", search="acme.com")
    assert (searched["total"], "customer__email" in searched["note"]) == (0, True)


def test_a_viewsets_own_mask_covers_the_field_behind_its_key(ana):
    mcp_tools.register_viewset(Bills, masked=["send_to"])
    assert error(ana, "shop.list_invoice", filters={"contact": "a"})["error"] == "masked_field"


def test_whoever_sees_the_value_can_sift_by_it(ana):
    mcp_tools.register_viewset(Invoices)
    assert result(ana, "shop.list_invoice", filters={"contact": "ana@a"})["total"]
