"""A viewset's tools do what its API would do for that user."""

import pytest
from django.contrib.admin.models import LogEntry
from django.contrib.auth.models import Permission
from django.contrib.sessions.models import Session
from django.core.cache import cache
from django.core.exceptions import ImproperlyConfigured
from django.utils.decorators import method_decorator
from django.views.decorators.cache import cache_page
from rest_framework import filters, permissions, serializers, throttling, viewsets
from rest_framework.decorators import action
from rest_framework.pagination import PageNumberPagination
from rest_framework.response import Response

import mcp_tools
from mcp_tools.audit.models import AuditEntry
from mcp_tools.execution.run import run_tool
from mcp_tools.testing import call_tool, caller_for, decide
from mcp_tools.tools.base import Call
from tests.mcp_tools.derived.hosts import result, tools_for
from tests.shop.mcp_manifest import CustomerTools
from tests.shop.models import Customer, Invoice, Note
from tests.support.writing import applied, card_for, fields_of, fresh, refusal

pytestmark = pytest.mark.usefixtures("no_manifests", "shop")


class CustomerSerializer(serializers.ModelSerializer):
    class Meta:
        model = Customer
        fields = ["id", "name", "country", "owner", "api_key"]
        read_only_fields = ["owner"]

    def validate_name(self, name):
        if name.isupper():
            raise serializers.ValidationError("Do not shout.")
        return name


class CanadaIsFrozen(permissions.BasePermission):
    def has_object_permission(self, request, view, customer):
        return request.method == "GET" or customer.country != "Canada"


class Reason(serializers.Serializer):
    reason = serializers.ChoiceField(["late", "fraud"])


class Customers(viewsets.ModelViewSet):
    """Companies that buy from us."""

    serializer_class = CustomerSerializer
    permission_classes = [permissions.DjangoModelPermissions, CanadaIsFrozen]
    filter_backends = [filters.SearchFilter, filters.OrderingFilter]
    pagination_class = type("Pages", (PageNumberPagination,), {"page_size": 1})
    search_fields = ordering_fields = ["name"]

    def get_queryset(self):
        rows = Customer.objects.filter(owner=self.request.user, tenant="")
        country = self.request.query_params.get("country")
        return rows.filter(country=country) if country else rows

    def perform_create(self, serializer):
        serializer.save(owner=self.request.user)

    @action(detail=True)
    def balance(self, request, pk):
        """What the customer owes."""
        unpaid = self.get_object().invoices.filter(
            status=request.query_params.get("status", "sent")
        )
        return Response({"balance": sum(invoice.total for invoice in unpaid)})

    @action(detail=True, methods=["post"], serializer_class=Reason)
    def flag(self, request, pk):
        Customer.objects.filter(pk=self.get_object().pk).update(risk_note=request.data["reason"])
        return Response({"flagged": True})


class Contacts(Customers):
    search_fields = ordering_fields = ["name", "email"]

    class serializer_class(serializers.ModelSerializer):
        class Meta:
            model = Customer
            fields = ["id", "name", "email"]


class Notes(viewsets.ModelViewSet):
    """As most are written: its relation takes any customer."""

    class serializer_class(serializers.ModelSerializer):
        class Meta:
            model = Note
            fields = ["id", "customer", "text"]

    def get_queryset(self):
        return Note.objects.filter(author=self.request.user)

    def perform_create(self, serializer):
        serializer.save(author=self.request.user)


@pytest.fixture
def _registered(no_manifests):
    mcp_tools.register_viewset(Customers)


registered = pytest.mark.usefixtures("_registered")


def names(user, **args):
    return [row["name"] for row in result(user, "shop.list_customer", **args)["rows"]]


@registered
def test_a_list_has_the_viewsets_rows_and_serializer_without_secrets(ana, shop):
    assert result(ana, "shop.list_customer", limit=1) == {
        "total": 2,
        "rows": [{"id": shop.acme.pk, "name": "Acme", "country": "Brazil", "owner": ana.pk}],
    }
    assert result(ana, "shop.get_customer", id=shop.birch.pk)["name"] == "Birch & Son"
    assert refusal(ana, "shop.get_customer", id=shop.cobalt.pk)["error"] == "not_found"


@registered
def test_filters_search_order_and_paging_reach_the_viewset(ana):
    assert names(ana, filters={"country": "Canada"}) == ["Birch & Son"]
    assert names(ana, search="& son") == ["Birch & Son"]
    assert names(ana, order_by=["-name"], fields=["name"]) == ["Birch & Son", "Acme"]
    assert names(ana, offset=1) == ["Birch & Son"]


@registered
@pytest.mark.parametrize(
    ("args", "named"),
    [
        ({"filters": {"contry": "Canada"}}, "Did you mean “country”?"),
        ({"filters": {"country": None}}, "“country” needs a value"),
        ({"order_by": ["risk_note"]}, "The fields are: name."),
        ({"fields": ["api_key"]}, "“api_key”"),
    ],
)
def test_what_the_viewset_would_ignore_is_an_error(ana, args, named):
    assert named in refusal(ana, "shop.list_customer", **args)["message"]


@registered
def test_the_viewsets_permissions_choose_the_tools(ana, reps, shop):
    frozen = refusal(ana, "shop.update_customer", id=shop.birch.pk, name="Fir")
    assert frozen["error"] == "not_permitted"
    card = card_for(ana, "shop.update_customer", id=shop.acme.pk, name="Apex")
    reps.permissions.set(Permission.objects.filter(codename="view_customer"))
    assert tools_for(ana, "customer") == [f"shop.{v}_customer" for v in ("list", "get", "balance")]
    assert not decide(ana, card).ok
    assert fresh(shop.acme).name == "Acme"


@registered
def test_a_write_is_validated_shown_and_then_run_by_the_viewset(ana, bruno, shop):
    tool, key = "shop.update_customer", shop.acme.pk
    assert refusal(ana, tool, id=key, name="APEX")["errors"] == {"name": ["Do not shout."]}
    assert refusal(ana, tool, id=key, owner=bruno.pk)["error"] == "unknown_field"
    card = card_for(ana, tool, id=key, name="Apex")
    name = fields_of(card)["name"]
    assert (card["title"], name["before"], name["v"]) == ("Change customer “Acme”", "Acme", "Apex")
    assert decide(ana, card, values={"name": "AJAX"}).status == "pending"
    assert decide(ana, card, values={"name": "Ajax"}).result["row"]["name"] == "Ajax"
    assert AuditEntry.objects.get(outcome="ok").changes == {"name": {"old": "Acme", "new": "Ajax"}}
    assert LogEntry.objects.get().get_change_message() == "Changed name."

    created = applied(ana, "shop.create_customer", name="Echo")
    assert Customer.objects.get(pk=created["id"]).owner == ana


@registered
def test_a_row_that_changed_meanwhile_is_left_alone(ana, shop):
    card = card_for(ana, "shop.update_customer", id=shop.acme.pk, name="Apex")
    Customer.objects.update(country="Peru")
    assert decide(ana, card).status == "stale"


@registered
def test_a_change_that_the_serializer_does_not_show_leaves_the_card_good(ana, shop):
    card = card_for(ana, "shop.update_customer", id=shop.acme.pk, name="Apex")
    Customer.objects.update(phone="1")
    assert decide(ana, card).ok


@registered
def test_an_export_gets_every_row(ana):
    args = {"limit": 1, "offset": 1}
    export = Call(caller_for(ana), "shop.list_customer", args, wants_every_row=True)
    assert len(run_tool(export).result["rows"]) == 2


@registered
def test_a_delete_tells_what_goes_with_it(ana, shop):
    card = card_for(ana, "shop.delete_customer", id=shop.acme.pk)
    assert card["danger"] and "Also deletes invoices." in card["effects"]
    assert decide(ana, card).result == {"deleted": True, "id": shop.acme.pk}
    assert not Customer.objects.filter(name="Acme").exists()


@registered
def test_a_delete_never_takes_rows_that_a_manifest_hides(ana, shop):
    @mcp_tools.register(Invoice)
    class Paid(mcp_tools.ModelTools):
        fields = ["id"]

        def get_queryset(self, caller):
            return Invoice.objects.filter(status="paid")

    assert refusal(ana, "shop.delete_customer", id=shop.acme.pk)["error"] == "not_permitted"


@registered
def test_a_delete_is_held_to_the_viewsets_of_what_it_takes(ana, shop):
    mcp_tools.register_viewset(Notes)
    assert "may not see" in refusal(ana, "shop.delete_customer", id=shop.acme.pk)["message"]
    shop.brunos_note.delete()
    Note.objects.create(author=ana, customer=shop.acme, text="One")
    card = card_for(ana, "shop.delete_customer", id=shop.acme.pk)
    assert "Also deletes 1 note." in card["effects"]
    Note.objects.create(author=ana, customer=shop.acme, text="Two")
    assert decide(ana, card).status == "stale"


@registered
def test_a_key_points_only_at_a_row_that_the_users_tools_list(ana, shop):
    mcp_tools.register_viewset(Notes)
    assert refusal(ana, "shop.create_note", customer=shop.cobalt.pk, text="Hi")["errors"]
    assert applied(ana, "shop.create_note", customer=shop.acme.pk, text="Hi")
    kept = {"customer": shop.cobalt.pk, "text": "Still theirs"}
    assert applied(ana, "shop.update_note", id=shop.anas_note.pk, **kept)


@registered
def test_an_admins_write_may_point_at_a_row_that_only_a_viewset_lists(host, settings, ana, shop):
    settings.MCP_TOOLS_ADMIN = "write"
    host.register(Invoice)
    assert refusal(ana, "shop.update_invoice", id=shop.paid.pk, customer=shop.cobalt.pk)["errors"]
    assert applied(ana, "shop.update_invoice", id=shop.paid.pk, customer=shop.birch.pk)


def test_masked_fields_are_not_shown_sifted_by_written_back_or_logged(ana, shop):
    mcp_tools.register_viewset(Contacts, masked=["email"], overwrite_masked=["email"])
    key = shop.acme.pk
    assert result(ana, "shop.get_customer", id=key)["email"] == "ana@***"
    assert names(ana, search="acme.com") == []
    for args in [{"filters": {"email__endswith": "m"}}, {"order_by": ["-email"]}]:
        assert "masked" in refusal(ana, "shop.list_customer", **args)["message"]
    applied(ana, "shop.update_customer", id=key, name="Apex", email="ana@***")
    assert fresh(shop.acme).email == "ana@acme.com"
    assert "mask" in refusal(ana, "shop.update_customer", id=key, email="al@***")["message"]

    card = card_for(ana, "shop.update_customer", id=key, email="al@new.com")
    assert fields_of(card)["email"]["before"] == "ana@***"
    assert decide(ana, card).result["row"]["email"] == "al@***"
    writes = AuditEntry.objects.filter(tool="shop.update_customer")
    assert ".com" not in str(list(writes.values("arguments", "changes")))


def test_a_viewset_does_not_replace_a_value_behind_a_mask_at_any_depth(ana, shop):
    class Card(serializers.ModelSerializer):
        class Meta:
            model = Customer
            fields = ["name", "email"]

    class Nested(serializers.ModelSerializer):
        card = Card(source="*")
        new_email = serializers.EmailField(source="email", write_only=True)

        class Meta:
            model = Customer
            fields = ["id", "country", "email", "card", "new_email"]

    viewset = type("Cards", (Contacts,), {"serializer_class": Nested})
    mcp_tools.register_viewset(viewset, masked=["email"])
    key, shown = shop.acme.pk, {"name": "Acme", "email": "ana@***"}
    for change in [
        {"email": ""},
        {"new_email": "al@new.com"},
        {"card": shown | {"email": "al@new.com"}},
        {"card": shown | {"name": "Apex"}},
    ]:
        assert "mask" in refusal(ana, "shop.update_customer", id=key, **change)["message"]
    applied(ana, "shop.update_customer", id=key, country="Peru", card=shown)
    assert (fresh(shop.acme).country, fresh(shop.acme).email) == ("Peru", "ana@acme.com")
    Customer.objects.update(email="")
    applied(ana, "shop.update_customer", id=key, email="al@new.com")
    assert fresh(shop.acme).email == "al@new.com"


def test_a_viewset_is_no_way_around_a_manifests_masks(ana, shop):
    mcp_tools.register(Customer)(CustomerTools)
    mcp_tools.register_viewset(Contacts, basename="contact")
    assert result(ana, "shop.list_contact")["rows"][0]["email"] == "ana@***"


@registered
def test_extra_actions_read_at_once_and_write_after_approval(ana, shop):
    key = shop.acme.pk
    assert result(ana, "shop.balance_customer", id=key) == {"balance": "50.50"}
    paid = result(ana, "shop.balance_customer", id=key, params={"status": "paid"})
    assert paid == {"balance": "100.00"}
    assert "reason" in refusal(ana, "shop.flag_customer", id=key)["errors"]
    assert applied(ana, "shop.flag_customer", id=key, reason="fraud")["result"] == {"flagged": True}
    assert fresh(shop.acme).risk_note == "fraud"


@registered
def test_schemas_come_from_the_serializer(ana):
    caller = caller_for(ana)
    schemas = {t.name: t.input_schema(caller) for t in caller.access.tools if t.namespace == "shop"}
    create, update = schemas["shop.create_customer"], schemas["shop.update_customer"]
    assert (list(create["properties"]), create["required"]) == (["name", "country"], ["name"])
    assert (set(update["properties"]), update["required"]) == ({"id", "name", "country"}, ["id"])
    assert list(schemas["shop.delete_customer"]["properties"]) == ["id"]


def test_only_real_calls_count_against_a_throttle(ana):
    cache.clear()
    once = type("Once", (throttling.UserRateThrottle,), {"rate": "1/day"})
    mcp_tools.register_viewset(type("Slow", (Customers,), {"throttle_classes": [once]}))
    assert len(names(ana)) == 2
    assert "throttled" in refusal(ana, "shop.list_customer")["message"]


def test_a_cached_viewset_never_serves_one_user_anothers_rows(ana, bruno):
    cached = method_decorator(cache_page(60), name="list")(type("Cached", (Customers,), {}))
    mcp_tools.register_viewset(cached)
    assert (names(ana), names(bruno)) == (["Acme", "Birch & Son"], ["Cobalt"])


def test_a_serializer_that_fails_leaves_out_only_its_tools(ana, caplog):
    def get_serializer_class(self):
        return {"list": CustomerSerializer}[self.action]

    broken = type("Broken", (Customers,), {"get_serializer_class": get_serializer_class})
    mcp_tools.register_viewset(broken, verbs=["list", "create"])
    assert tools_for(ana, "customer") == ["shop.list_customer"]
    assert "shop.create_customer" in caplog.text


def test_a_viewset_needs_no_model(ana):
    @mcp_tools.register_viewset(namespace="fx", low_risk=["create"])
    class ExchangeRateViewSet(viewsets.ViewSet):
        def list(self, request):
            return Response([{"code": "BRL"}, {"code": "EUR"}])

        def create(self, request):
            return Response({"id": 7, "by": request.user.username, **request.data}, status=201)

    assert result(ana, "fx.list_exchange_rate", offset=1) == {"total": 2, "rows": [{"code": "EUR"}]}
    outcome = call_tool(ana, "fx.create_exchange_rate", {"code": "CLP"})
    assert outcome.result["row"] == {"id": 7, "by": "ana", "code": "CLP"}


def test_verbs_and_the_viewsets_own_methods_narrow_the_tools(ana):
    read_only = type("ReadOnly", (Customers,), {"http_method_names": ["get"]})
    mcp_tools.register_viewset(read_only, basename="client")
    mcp_tools.register_viewset(Customers, verbs=["get"])
    assert tools_for(ana, "client") == [
        f"shop.{verb}_client" for verb in ("list", "get", "balance")
    ]
    assert tools_for(ana, "customer") == ["shop.get_customer"]


@pytest.mark.parametrize(
    ("viewset", "options", "problem"),
    [
        (Customer, {}, "takes a DRF viewset"),
        (Customers, {"verbs": ["retrieve"]}, "has no 'retrieve'"),
        (Contacts, {"masked": ["emial"]}, "'emial', which is not a field"),
        (Customers, {"low_risk": ["delete"]}, "always needs approval"),
        (type("S", (viewsets.ModelViewSet,), {"queryset": Session.objects.all()}), {}, "secrets"),
    ],
)
def test_a_wrong_registration_fails_at_start_up(viewset, options, problem):
    with pytest.raises(ImproperlyConfigured, match=problem):
        mcp_tools.register_viewset(viewset, **options)
