"""With `MCP_TOOLS_ADMIN = "write"`, a change goes the way that it would in the admin."""

from functools import partial

import pytest
from django import forms
from django.contrib import admin, messages
from django.contrib.admin.models import LogEntry
from django.contrib.auth.admin import GroupAdmin, UserAdmin
from django.contrib.auth.models import Group, Permission, User
from django.db.models import Count
from django.http import HttpResponse, HttpResponseRedirect

from mcp_tools.audit.models import AuditEntry
from mcp_tools.testing import caller_for, decide
from tests.mcp_tools.derived.hosts import OwnCustomers, result, tools_for
from tests.shop.models import Customer, Invoice, InvoiceLine, Note, Product
from tests.support.writing import applied, card_for, fields_of, fresh, refusal


@pytest.fixture(autouse=True)
def _writing(host, shop, settings):
    settings.MCP_TOOLS_ADMIN = "write"


def allow_only(group, *codenames):
    group.permissions.set(Permission.objects.filter(codename__in=codenames))


def arguments_of(user, name):
    caller = caller_for(user)
    return set(caller.access.find(name).input_schema(caller)["properties"])


@pytest.mark.parametrize(
    ("actions", "verbs"),
    [
        (["view"], ["list", "get"]),
        (["add"], ["create"]),
        (["change"], ["list", "get", "update"]),
        (["view", "delete"], ["list", "get", "delete"]),
    ],
)
def test_each_permission_gives_its_verbs(host, ana, reps, actions, verbs):
    host.register(Product)
    allow_only(reps, *(f"{action}_product" for action in actions))
    assert tools_for(ana, "product") == [f"shop.{verb}_product" for verb in verbs]


def test_a_write_goes_through_the_admins_form_and_hooks(host, ana, shop):
    class Form(forms.ModelForm):
        def clean_name(self):
            if self.cleaned_data["name"].isupper():
                raise forms.ValidationError("Do not shout.")
            return self.cleaned_data["name"]

    def save_model(self, request, obj, form, change):
        obj.owner, obj.risk_note = request.user, f"{request.method} {change} {form.changed_data[0]}"
        obj.save()

    host.register(Customer, OwnCustomers, form=Form, save_model=save_model)
    assert refusal(ana, "shop.create_customer", name="ECHO")["errors"] == {
        "name": ["Do not shout."]
    }
    echo = Customer.objects.get(pk=applied(ana, "shop.create_customer", name="Echo")["id"])
    assert (echo.owner, echo.risk_note) == (ana, "POST False name")

    applied(ana, "shop.update_customer", id=shop.acme.pk, country="Peru")
    acme = fresh(shop.acme)
    assert (acme.country, acme.email, acme.tags.count()) == ("Peru", "ana@acme.com", 2)
    assert acme.risk_note == "POST True country"
    assert LogEntry.objects.filter(user=ana).count() == 2


def test_a_forms_own_inputs_are_described_asked_for_and_shown(host, ana, shop):
    class Form(forms.ModelForm):
        notify = forms.BooleanField(required=False)
        reason = forms.ChoiceField(choices={"typo": "A typo", "sold": "Sold"})

        def __init__(self, *args, request, **kwargs):
            super().__init__(*args, **kwargs)

    class Admin(admin.ModelAdmin):
        form, fields = Form, ["name", "notify", "reason"]

        def get_form(self, request, *args, **kwargs):
            return partial(super().get_form(request, *args, **kwargs), request=request)

    host.register(Customer, Admin)
    caller, tool = caller_for(ana), "shop.update_customer"
    schema = caller.access.find(tool).input_schema(caller)
    assert schema["required"] == ["id", "reason"]
    assert schema["properties"]["notify"] == {"type": "boolean"}
    assert schema["properties"]["reason"]["enum"] == ["typo", "sold"]
    assert list(refusal(ana, tool, id=shop.acme.pk, name="Apex")["errors"]) == ["reason"]
    card = card_for(ana, tool, id=shop.acme.pk, name="Apex", reason="sold", notify=True)
    shown = [(field["k"], field["type"]) for field in card["fields"][1:]]
    assert shown == [("name", "text"), ("reason", "text"), ("notify", "boolean")]
    assert decide(ana, card).ok


@pytest.mark.parametrize("verb", ["create", "update", "delete"])
def test_a_hook_that_only_complains_is_not_reported_as_done(host, ana, shop, verb):
    def complain(self, request, obj, *args):
        self.message_user(request, f"Not {obj}.", messages.ERROR)

    host.register(Customer, OwnCustomers, save_model=complain, delete_model=complain)
    elm = Customer.objects.create(name="Elm", owner=ana, email="eve@elm.com")
    args = {"create": {"name": "Fir"}, "update": {"id": elm.pk, "name": "Fir"}}
    card = card_for(ana, f"shop.{verb}_customer", **args.get(verb, {"id": elm.pk}))
    decision = decide(ana, card)
    assert decision.status == "failed"
    assert "declined it. Not " in decision.message and "elm.com" not in decision.message
    assert not LogEntry.objects.exists()


def test_a_change_that_is_saved_with_a_complaint_is_done(host, ana, shop):
    def save_model(self, request, obj, form, change):
        obj.save()
        self.message_user(request, "The mail server is down.", messages.ERROR)

    host.register(Customer, OwnCustomers, save_model=save_model)
    assert applied(ana, "shop.update_customer", id=shop.acme.pk, name="Apex")["updated"]


def test_what_is_read_only_on_a_row_cannot_be_set_on_it(host, ana, shop):
    def get_readonly_fields(self, request, obj=None):
        return ["number", "total"] if obj.status == "paid" else ["number"]

    host.register(
        Invoice, get_readonly_fields=get_readonly_fields, has_add_permission=lambda *args: False
    )
    assert "number" not in arguments_of(ana, "shop.update_invoice")
    assert "total" in refusal(ana, "shop.update_invoice", id=shop.paid.pk, total="1")["errors"]
    applied(ana, "shop.update_invoice", id=shop.unpaid.pk, total="1", created_at="2026-05-01T10:30")
    invoice = fresh(shop.unpaid)
    assert (invoice.total, invoice.created_at.minute) == (1, 30)


def test_a_locked_row_does_not_empty_the_description_of_update(host, ana):
    host.register(
        Invoice, has_change_permission=lambda self, request, obj=None: not (obj and obj.total)
    )
    assert {"id", "number", "total"} <= arguments_of(ana, "shop.update_invoice")


def test_a_form_that_is_the_same_for_everyone_is_built_once_to_describe_it(host, ana, bruno):
    built = []

    class Counting(forms.ModelForm):
        def __init_subclass__(cls):
            built.append(cls)

    host.register(Product, form=Counting)
    assert "price" in arguments_of(ana, "shop.update_product")
    built.clear()
    assert "price" in arguments_of(bruno, "shop.update_product")
    assert not built


def test_adding_and_changing_each_have_their_own_form(host, ana):
    host.register(
        Product,
        get_fields=lambda self, request, obj=None: ["name", "price", *["weight"] * bool(obj)],
    )
    assert arguments_of(ana, "shop.create_product") == {"name", "price"}
    assert arguments_of(ana, "shop.update_product") == {"id", "name", "price", "weight"}


def test_the_admins_choice_of_related_rows_holds(host, ana, shop):
    class Admin(admin.ModelAdmin):
        autocomplete_fields = ["customer"]

        def formfield_for_foreignkey(self, db_field, request, **kwargs):
            brazilians = Customer.objects.filter(country="Brazil")
            return super().formfield_for_foreignkey(db_field, request, queryset=brazilians)

    host.register(Customer)
    host.register(Invoice, Admin)
    assert refusal(ana, "shop.update_invoice", id=shop.draft.pk, customer=shop.cobalt.pk)["errors"]
    applied(ana, "shop.update_invoice", id=shop.draft.pk, customer=shop.acme.pk)


def test_a_permission_on_the_row_is_asked_with_the_admins_annotations(host, ana, shop):
    host.register(
        Invoice,
        get_queryset=lambda self, request: Invoice.objects.annotate(size=Count("lines")),
        has_change_permission=lambda self, request, obj=None: obj is None or obj.size < 2,
    )
    assert refusal(ana, "shop.update_invoice", id=shop.paid.pk, total=1)["error"] == "not_permitted"
    applied(ana, "shop.update_invoice", id=shop.unpaid.pk, total=1)


def test_a_form_that_fails_leaves_out_only_the_tools_that_need_it(host, ana, caplog):
    def get_form(self, request, obj=None, **kwargs):
        if request.resolver_match.url_name.endswith("_add"):
            raise KeyError("wizard_step")
        return admin.ModelAdmin.get_form(self, request, obj, **kwargs)

    host.register(Product, get_form=get_form)
    assert "shop.create_product" not in tools_for(ana, "product")
    assert result(ana, "shop.list_product")["total"] == 2
    assert "wizard_step" in caplog.text


def test_a_delete_goes_through_delete_model_and_names_the_inline_rows(host, ana, shop):
    def delete_model(self, request, obj):
        Note.objects.create(author=request.user, customer=obj.customer, text=f"Voided {obj}")
        obj.delete()

    lines = type("Lines", (admin.TabularInline,), {"model": InvoiceLine})
    host.register(Invoice, inlines=[lines], delete_model=delete_model)
    card = card_for(ana, "shop.delete_invoice", id=shop.paid.pk)
    assert "2 invoice lines" in card["effects"][0]
    assert decide(ana, card).status == "applied"
    assert Note.objects.filter(text="Voided A-1").exists()


def test_users_groups_and_permissions_are_never_writable(host, root):
    host.register(User, UserAdmin, actions=[mark_paid])
    host.register(Group, GroupAdmin)
    host.register(Permission)
    host.register(User.groups.through)
    tools = [tool for tool in caller_for(root).access.tools if tool.namespace == "auth"]
    assert len(tools) == 6
    assert {tool.risk for tool in tools} == {"read"}


@admin.action(description="Mark the selected %(verbose_name_plural)s as paid")
def mark_paid(self, request, queryset):
    self.message_user(request, f"{queryset.update(status='paid')} marked.")


def own_invoices(self, request):
    return Invoice.objects.filter(customer__owner=request.user)


def test_an_action_waits_for_approval_and_is_audited(host, ana, shop):
    host.register(Invoice, actions=[mark_paid], get_queryset=own_invoices)
    card = card_for(ana, "shop.mark_paid_invoice", ids=[shop.unpaid.pk, str(shop.draft.pk)])
    assert card["title"] == "Mark the selected invoices as paid"
    assert [choice["label"] for choice in fields_of(card)["ids"]["choices"]] == ["A-2", "B-1"]
    assert fresh(shop.unpaid).status == "sent"
    assert not decide(ana, card, values={"ids": [shop.paid.pk]}).ok

    assert decide(ana, card).result["messages"] == [{"level": "info", "text": "2 marked."}]
    assert [fresh(row).status for row in (shop.unpaid, shop.draft, shop.brunos)] == [
        *("paid", "paid", "sent")
    ]
    changes = AuditEntry.objects.get(outcome="ok").changes
    assert changes[str(shop.draft.pk)] == {"status": {"old": "draft", "new": "paid"}}
    assert LogEntry.objects.count() == 2


def test_an_action_is_held_to_rows_permissions_and_freshness(host, ana, shop, settings):
    host.register(
        Invoice,
        actions=[mark_paid],
        get_queryset=own_invoices,
        has_change_permission=lambda self, request, obj=None: not (obj and obj.status == "draft"),
    )
    tool = "shop.mark_paid_invoice"
    assert refusal(ana, tool, ids=[shop.unpaid.pk, shop.brunos.pk])["error"] == "not_found"
    assert refusal(ana, tool, ids=[shop.draft.pk])["error"] == "not_permitted"
    assert "MCP_TOOLS_MAX_CARD_WRITES" in refusal(ana, tool, ids=[1] * 201)["message"]
    card = card_for(ana, tool, ids=[shop.unpaid.pk])
    Invoice.objects.update(total=5)
    assert decide(ana, card).status == "stale"
    settings.MCP_TOOLS_ADMIN = "read"
    assert tool not in tools_for(ana, "invoice")


def test_someone_who_may_only_look_gets_only_the_actions_meant_for_them(host, ana, reps):
    @admin.action(permissions=["view"])
    def remind(self, request, queryset):
        pass

    @admin.action(permissions=["delete"])
    def purge(self, request, queryset):
        pass

    host.register(Invoice, actions=[mark_paid, remind, purge])
    allow_only(reps, "view_invoice")
    assert tools_for(ana, "invoice")[2:] == ["shop.remind_invoice"]


@pytest.mark.parametrize(
    ("response", "status"),
    [
        (lambda request: HttpResponse("Are you sure?"), "failed"),
        (lambda request: HttpResponseRedirect("/wizard/"), "failed"),
        (lambda request: HttpResponseRedirect(request.get_full_path()), "applied"),
    ],
)
def test_an_action_that_goes_on_to_a_page_is_undone_and_says_so(host, ana, shop, response, status):
    def settle(self, request, queryset):
        queryset.update(status="paid")
        return response(request)

    host.register(Invoice, actions=[settle])
    assert decide(ana, card_for(ana, "shop.settle_invoice", ids=[shop.draft.pk])).status == status
    assert (fresh(shop.draft).status == "paid") is (status == "applied")


def test_a_masked_value_that_the_admin_shows_can_be_replaced(host, ana, shop):
    host.register(Customer, fields=["name", "email"])
    card = card_for(ana, "shop.update_customer", id=shop.acme.pk, email="al@new.com")
    assert fields_of(card)["email"]["before"] == "ana@***"
    assert decide(ana, card).status == "applied"
    assert fresh(shop.acme).email == "al@new.com"


def test_an_actions_message_keeps_the_masks(host, ana, shop):
    def greet(self, request, queryset):
        self.message_user(request, f"Greeted {queryset.get()}.")

    host.register(Customer, actions=[greet])
    (message,) = applied(ana, "shop.greet_customer", ids=[shop.acme.pk])["messages"]
    assert message["text"] == "Greeted Acme <ana@***>."


def test_an_admin_theme_that_overrides_every_hook_works(host, ana, shop, caplog):
    themed = pytest.importorskip("unfold.admin", reason="needs django-unfold").ModelAdmin
    host.register(Invoice, themed, actions=[mark_paid])
    applied(ana, "shop.update_invoice", id=shop.draft.pk, total="7.50")
    applied(ana, "shop.mark_paid_invoice", ids=[shop.draft.pk])
    row = result(ana, "shop.get_invoice", id=shop.draft.pk)
    assert (row["total"], row["status"], caplog.text) == ("7.50", "paid", "")
