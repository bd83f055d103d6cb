"""A user reads through the admin's tools what the admin shows them, and no more."""

import pytest
from django import forms
from django.contrib.admin import AdminSite, ModelAdmin, TabularInline
from django.contrib.auth.admin import UserAdmin
from django.contrib.auth.models import Permission, User
from django.contrib.sessions.models import Session
from django.db import connection
from django.db.models import Count
from django.test.utils import CaptureQueriesContext, isolate_apps

import mcp_tools
from mcp_tools.auth.models import Token
from mcp_tools.derived.checks import check_admins
from mcp_tools.testing import tool_names
from tests.mcp_tools.derived.hosts import OwnCustomers, error, result, tools_for
from tests.shop.models import Customer, Invoice, InvoiceLine, Product, Tag

pytestmark = pytest.mark.usefixtures("shop")


def fields_seen(user, tool="shop.list_customer"):
    return set(result(user, tool)["rows"][0])


def test_rows_come_from_the_admins_queryset_with_emails_masked(host, ana, shop):
    host.register(Customer, OwnCustomers)
    assert result(ana, "shop.list_customer")["rows"] == [
        {"id": shop.acme.pk, "name": "Acme", "country": "Brazil", "email": "ana@***"},
        {"id": shop.birch.pk, "name": "Birch & Son", "country": "Canada", "email": None},
    ]
    assert error(ana, "shop.get_customer", id=shop.cobalt.pk)["error"] == "not_found"
    refused = error(ana, "shop.list_customer", filters={"email__contains": "acme"})
    assert refused["error"] == "masked_field"


@pytest.mark.parametrize(("mode", "verbs"), [("off", []), ("read", ["list", "get"])])
def test_the_setting_chooses_the_verbs(host, root, settings, mode, verbs):
    settings.MCP_TOOLS_ADMIN = mode
    host.register(Customer)
    assert tools_for(root, "customer") == [f"shop.{verb}_customer" for verb in verbs]


def test_only_those_whom_the_site_admits_get_its_tools(host, ana, bruno, olga):
    class Partners(AdminSite):
        def has_permission(self, request):
            return request.user.username == "olga"

    host.register(Customer)
    host.register(Product, site=host.add_site(Partners(name="partners")))
    olga.user_permissions.set(Permission.objects.filter(codename__startswith="view_"))
    assert (tools_for(olga, "customer"), tools_for(ana, "product")) == ([], [])
    assert result(olga, "shop.list_product")["total"] == 2


def test_each_user_gets_the_admin_of_the_site_that_admits_them(host, ana, olga):
    class Partners(AdminSite):
        def has_permission(self, request):
            return not request.user.is_staff

    host.register(Customer, OwnCustomers)
    host.register(Customer, site=host.add_site(Partners(name="partners")), fields=["country"])
    olga.user_permissions.set(Permission.objects.filter(codename="change_customer"))
    assert fields_seen(olga) == {"id", "country"}
    assert "name" in fields_seen(ana)


def test_a_site_without_urls_gives_nothing(host, root):
    AdminSite(name="forgotten").register(Customer)
    assert tools_for(root, "customer") == []


@pytest.mark.parametrize("hook", ["has_module_permission", "has_view_or_change_permission"])
def test_the_admins_own_refusal_holds_even_for_a_superuser(host, root, hook):
    host.register(Customer, **{hook: lambda *args: False})
    assert tools_for(root, "customer") == []


def test_fields_are_those_of_the_page_and_the_list(host, ana):
    class Form(forms.ModelForm):
        class Meta:
            widgets = {"phone": forms.PasswordInput, "tenant": forms.HiddenInput}

    host.register(
        Customer,
        form=Form,
        fieldsets=[(None, {"fields": [("name", "phone"), "tenant", "owner", "api_key", "shout"]})],
        readonly_fields=["owner", "shout", "risk_note"],
        list_display=["__str__", "country"],
        shout=lambda self, customer: customer.risk_note,
    )
    assert fields_seen(ana) == {"id", "name", "owner", "country"}
    refusal = error(ana, "shop.list_customer", filters={"risk_note__contains": "late"})
    assert refusal["error"] == "unknown_field"


def test_fields_and_search_are_worked_out_for_each_user(host, ana, root):
    class Admin(ModelAdmin):
        def get_exclude(self, request, obj=None):
            return [] if request.user.is_superuser else ["risk_note"]

        def get_search_fields(self, request):
            return ["risk_note", "^name"]

    host.register(Customer, Admin)
    assert fields_seen(root) - fields_seen(ana) == {"risk_note"}
    assert result(root, "shop.list_customer", search="late")["total"] == 1
    assert result(ana, "shop.list_customer", search="late")["total"] == 0


def test_a_field_that_is_hidden_on_some_rows_is_hidden_on_all(host, ana, bruno, settings):
    class Admin(OwnCustomers):
        list_display = ["name"]

        def get_fields(self, request, obj=None):
            return ["country"] if obj and obj.country == "Brazil" else ["country", "risk_note"]

    host.register(Customer, Admin)
    assert fields_seen(ana) == {"id", "name", "country"}
    assert fields_seen(bruno) == {"id", "name", "country", "risk_note"}
    settings.MCP_TOOLS_ADMIN_ROW_CHECKS = 1
    assert fields_seen(ana) == {"id", "name"}


def test_a_field_that_only_some_rows_forms_have_is_hidden(host, ana):
    class Admin(ModelAdmin):
        exclude = ["phone"]

        def get_form(self, request, obj=None, **kwargs):
            form = super().get_form(request, obj, **kwargs)
            if obj.country == "Canada":
                del form.base_fields["risk_note"]
            return form

        def get_readonly_fields(self, request, obj=None):
            return ["phone"] if obj.country == "Chile" else []

    host.register(Customer, Admin)
    assert {"country", "phone", "risk_note"} & fields_seen(ana) == {"country"}


def test_a_row_whose_page_is_closed_shows_only_what_the_list_does(host, ana):
    def is_own(self, request, obj=None):
        return obj is None or obj.owner == request.user

    hooks = {"has_view_permission": is_own, "has_change_permission": is_own}
    host.register(Customer, list_display=["name"], **hooks)
    assert fields_seen(ana) == {"id", "name"}


def test_hooks_that_read_the_row_for_other_reasons_hide_nothing(host, ana, settings):
    class Admin(ModelAdmin):
        def get_fields(self, request, obj=None):
            return ["number", "status", "total"] if obj and obj.pk else ["number"]

        def get_readonly_fields(self, request, obj=None):
            return ["total"] if obj.status == "paid" else []

    settings.MCP_TOOLS_ADMIN_ROW_CHECKS = 0
    host.register(Invoice, Admin)
    assert fields_seen(ana, "shop.list_invoice") == {"id", "number", "status", "total"}


def test_a_declared_layout_holds_whatever_its_form_reads(host, ana, settings):
    def get_form(self, request, obj=None, **kwargs):
        form = ModelAdmin.get_form(self, request, obj, **kwargs)
        form.base_fields["total"].help_text = f"For {obj.customer.name}"
        return form

    settings.MCP_TOOLS_ADMIN_ROW_CHECKS = 0
    host.register(Invoice, fields=["total"], get_form=get_form)
    assert fields_seen(ana, "shop.list_invoice") == {"id", "total"}


def test_an_admin_that_changes_itself_for_one_user_changes_nothing_for_others(host, ana, root):
    class Admin(ModelAdmin):
        def get_form(self, request, obj=None, **kwargs):
            if not request.user.is_superuser:
                self.exclude = ["risk_note"]
            return super().get_form(request, obj, **kwargs)

    host.register(Customer, Admin)
    assert "risk_note" not in fields_seen(ana)
    assert "risk_note" in fields_seen(root)


def test_an_admin_may_annotate_join_and_ask_where_it_is(host, ana):
    class Admin(ModelAdmin):
        def get_queryset(self, request):
            assert request.resolver_match.url_name.startswith("shop_customer_")
            assert request.path.startswith("/admin/shop/customer/")
            billed = Customer.objects.filter(invoices__total__gt=0, owner=request.user)
            return billed.annotate(count=Count("notes")).order_by("-count")

    host.register(Customer, Admin)
    assert result(ana, "shop.list_customer")["total"] == 2


@pytest.mark.parametrize("hook", ["get_queryset", "get_fieldsets", "has_view_permission"])
def test_an_admin_that_fails_is_left_out_with_one_warning(host, ana, caplog, hook):
    host.register(Customer, **{hook: lambda self, request, obj=None: request.organisation})
    host.register(Product)
    assert tools_for(ana, "customer") == []
    assert result(ana, "shop.list_product")["total"] == 2
    assert [record.levelname for record in caplog.records] == ["WARNING"]
    assert "shop.Customer" in caplog.text


def test_a_manifest_wins_over_the_admin(host, root, settings):
    settings.MCP_TOOLS_ADMIN = "write"
    with isolate_apps("tests.shop"):
        options = {"Meta": type("Meta", (), {"proxy": True}), "__module__": Customer.__module__}
        host.register(type("KeyCustomer", (Customer,), options))
    host.register(Customer, inlines=[type("Invoices", (TabularInline,), {"model": Invoice})])
    others = {"shop.list_keycustomer", "shop.list_invoice"}
    assert others <= set(tool_names(root))
    mcp_tools.register(Customer)(
        type("Tools", (mcp_tools.ModelTools,), {"fields": ["name"], "verbs": ["list"]})
    )
    assert tools_for(root, "customer") == ["shop.list_customer"]
    assert fields_seen(root) == {"name"}
    assert others.isdisjoint(tool_names(root))


def test_an_admin_can_opt_out_or_choose_its_masks(host, ana):
    host.register(Product, mcp_exposed=False)
    host.register(Customer, mcp_masked=["phone"])
    assert tools_for(ana, "product") == []
    row = result(ana, "shop.list_customer", filters={"name": "Acme"})["rows"][0]
    assert (row["email"], row["phone"]) == ("ana@acme.com", "***")
    assert check_admins() == []


def test_a_misspelt_mask_and_a_missing_site_are_reported(host):
    host.register(Customer, mcp_masked=["fone"])
    assert [message.id for message in check_admins()] == ["mcp_tools.E020"]
    host.sites.clear()
    host.mount()
    assert [message.id for message in check_admins()] == ["mcp_tools.W020"]


def test_users_are_read_from_their_change_page_and_secrets_never(host, root):
    host.register(User, UserAdmin)
    host.register(Session)
    host.register(Token)
    seen = fields_seen(root, "auth.list_user")
    assert {"username", "last_login"} <= seen and "password" not in seen
    assert tools_for(root, "session") + tools_for(root, "token") == []


def test_a_relation_is_held_to_the_admin_at_its_other_end(host, ana, shop):
    host.register(Customer, OwnCustomers)
    host.register(Invoice)
    host.register(Tag, get_queryset=lambda self, request: Tag.objects.filter(is_internal=False))
    assert result(ana, "shop.list_invoice", filters={"customer__name": "Cobalt"})["total"] == 0
    assert result(ana, "shop.get_customer", id=shop.acme.pk)["tags"] == [shop.key_account.pk]


def test_an_inline_is_read_under_the_rows_of_its_admin(host, ana, reps, settings):
    class Lines(TabularInline):
        model = InvoiceLine
        fields = ["quantity"]

    def own(self, request):
        return Invoice.objects.filter(customer__owner=request.user)

    settings.MCP_TOOLS_ADMIN = "write"
    host.register(Invoice, inlines=[Lines], get_queryset=own)
    assert tools_for(ana, "invoiceline") == ["shop.list_invoiceline", "shop.get_invoiceline"]
    lines = result(ana, "shop.list_invoiceline")["rows"]
    assert [line["quantity"] for line in lines] == [20, 5, 1]
    assert set(lines[0]) == {"id", "invoice", "quantity"}
    reps.permissions.remove(*Permission.objects.filter(codename__endswith="_invoiceline"))
    assert tools_for(ana, "invoiceline") == []


def test_ordinary_admins_are_judged_without_reading_their_rows(host, root):
    for model in (Customer, Invoice, Product, Tag):
        host.register(model)
    with CaptureQueriesContext(connection) as queries:
        assert "shop.get_invoice" in tools_for(root, "invoice")
    assert [query for query in queries if "shop_" in query["sql"]] == []
