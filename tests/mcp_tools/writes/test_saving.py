from datetime import UTC, datetime
from decimal import Decimal
from zoneinfo import ZoneInfo

import pytest
from django import forms
from django.contrib.admin.models import LogEntry
from django.contrib.auth.models import Permission
from django.core.exceptions import ValidationError
from django.db.models import Count, Q
from django.db.models.signals import post_save

import mcp_tools
from mcp_tools.approvals.models import Proposal
from mcp_tools.audit.models import AuditEntry
from mcp_tools.testing import call_tool, caller_for, decide, temporary_registry, tool_names
from tests.shop.mcp_manifest import CustomerTools, InvoiceTools
from tests.shop.models import Customer, Invoice, Note, Product, Tag
from tests.support.writing import applied, card_for, fields_of, fresh, refusal


@pytest.fixture
def reregister():
    with temporary_registry(replacing=[Customer, Invoice, Product]):

        def register(customer=(), **invoice_options):
            mcp_tools.register(Customer)(type("Tools", (CustomerTools,), dict(customer)))
            mcp_tools.register(Invoice)(type("Tools", (InvoiceTools,), invoice_options))

        yield register


@pytest.fixture
def saves():
    seen = []

    def note(instance, **kwargs):
        seen.append(instance.pk)

    post_save.connect(note, Invoice)
    yield seen
    post_save.disconnect(note, Invoice)


def test_a_new_row_is_stamped_and_returned_as_the_user_sees_it(shop, ana):
    result = applied(ana, "shop.create_customer", name=" Elm ", email="eve@elm.com")
    elm = Customer.objects.get(pk=result["id"])
    assert (elm.name, elm.owner, elm.email) == ("Elm", ana, "eve@elm.com")
    assert result["created"] is True
    assert result["row"]["email"] == "eve@***"


def test_save_and_its_signals_run_on_approval_and_not_before(shop, ana, saves):
    card = card_for(ana, "shop.update_invoice", id=shop.unpaid.pk, status="paid")
    assert (saves, fresh(shop.unpaid).status) == ([], "sent")
    assert decide(ana, card).result["row"]["status"] == "paid"
    assert saves == [shop.unpaid.pk]


def test_values_may_be_typed_as_people_type_them(shop, ana):
    caller = caller_for(ana, time_zone=ZoneInfo("America/Sao_Paulo"))
    args = {"status": "awaiting payment", "total": " 7.5 ", "created_at": "2026-03-31T22:00"}
    card = card_for(caller, "shop.update_invoice", id=str(shop.draft.pk), due_on="", **args)
    assert decide(ana, card).ok  # from a browser in another time zone
    invoice = fresh(shop.draft)
    assert (invoice.status, invoice.total, invoice.due_on) == ("sent", Decimal("7.50"), None)
    assert invoice.created_at == datetime(2026, 4, 1, 1, tzinfo=UTC)


def test_json_booleans_and_uuid_keys(shop, ana, reregister):
    mcp_tools.register(Product)(
        type("Tools", (mcp_tools.ModelTools,), {"fields": "__all__", "verbs": ["create", "update"]})
    )
    key = applied(ana, "shop.create_product", name="Nut", price=1.1, details="M8")["id"]
    assert Product.objects.values_list("details", "is_active").get(pk=key) == ("M8", True)
    applied(ana, "shop.update_product", id=key, details={"a": [1]}, is_active=False)
    assert Product.objects.values_list("details", "is_active").get(pk=key) == ({"a": [1]}, False)


def test_every_mistake_is_named_before_there_is_a_card(shop, ana):
    error = refusal(ana, "shop.create_invoice", customer_id=shop.acme.pk, number="A-1", status="x")
    assert set(error["errors"]) == {"number", "status", "total"}
    assert not Proposal.objects.exists()


@pytest.mark.parametrize("name", ["risk_note", "api_key", "tenant", "nmae"])
def test_a_hidden_field_is_as_unknown_as_a_misspelt_one(shop, ana, name):
    message = refusal(ana, "shop.update_customer", id=shop.acme.pk, **{name: "x"})["message"]
    assert message.startswith(f"{name}: There is no such field")
    assert message.endswith("The fields are: name, country, email, phone, owner, referrer, tags.")


def test_another_users_row_is_as_absent_as_none(shop, ana):
    hidden = refusal(ana, "shop.update_customer", id=shop.cobalt.pk, name="Mine")
    assert hidden == refusal(ana, "shop.update_customer", id=99999, name="Mine")
    assert hidden["error"] == "not_found"


def test_a_key_points_only_at_a_visible_row(shop, ana, bruno):
    def message(key):
        error = refusal(ana, "shop.update_customer", id=shop.acme.pk, referrer=key)
        return error["message"].replace(str(key), "N")

    assert message(shop.cobalt.pk) == message(shop.delta.pk) == message(99999)
    assert refusal(ana, "shop.create_note", customer=shop.cobalt.pk, text="Hi")["errors"][
        "customer"
    ]
    assert refusal(ana, "shop.create_customer", name="Elm", owner=bruno.pk)["errors"]["owner"]
    assert applied(ana, "shop.update_customer", id=shop.acme.pk, referrer=shop.birch.pk)


def test_a_key_to_a_hidden_row_may_stay(shop, ana):
    card = card_for(
        ana, "shop.update_customer", id=shop.birch.pk, referrer=shop.cobalt.pk, name="B"
    )
    assert "Cobalt" not in str(card)
    assert decide(ana, card).ok
    assert fresh(shop.birch).referrer == shop.cobalt


def test_hidden_links_can_be_neither_added_nor_removed(shop, ana):
    new = Tag.objects.create(name="new")
    assert refusal(ana, "shop.update_customer", id=shop.birch.pk, tags=[shop.watch_list.pk])
    card = card_for(ana, "shop.update_customer", id=shop.acme.pk, tags=[new.pk])
    assert fields_of(card)["tags"]["before"] == [shop.key_account.pk]
    assert "watch" not in str(card)
    assert decide(ana, card).result["row"]["tags"] == [new.pk]
    assert set(shop.acme.tags.all()) == {new, shop.watch_list}


def test_a_write_may_not_put_a_row_outside_the_scope(shop, ana, reregister, saves):
    reregister(get_queryset=lambda self, caller: Invoice.objects.exclude(status="paid"))
    assert (
        "outside" in refusal(ana, "shop.update_invoice", id=shop.draft.pk, status="paid")["message"]
    )
    card = card_for(ana, "shop.update_invoice", id=shop.draft.pk, status="sent")
    assert decide(ana, card, values={"status": "paid"}).status == "pending"
    assert (saves, fresh(shop.draft).status) == ([], "draft")

    new = {"customer": shop.acme.pk, "number": "N", "total": 1, "status": "paid"}
    before = list(Invoice.objects.order_by("pk").values())
    assert "outside" in refusal(ana, "shop.create_invoice", **new)["message"]
    assert card_for(ana, "shop.create_invoice", **new | {"status": "sent"})
    assert (saves, list(Invoice.objects.order_by("pk").values())) == ([], before)


def test_a_new_row_is_held_to_a_scope_that_follows_its_key(shop, ana, reregister):
    def get_queryset(self, caller):
        brazilian = Invoice.objects.filter(customer__country="Brazil", due_on__isnull=False)
        return brazilian.annotate(size=Count("lines"))

    reregister(get_queryset=get_queryset)
    new = {"number": "N", "total": 1}
    error = refusal(ana, "shop.create_invoice", customer=shop.birch.pk, **new)
    assert "outside" in error["message"]
    # Whether the host fills in the date is known only once the row is saved.
    card = card_for(ana, "shop.create_invoice", customer=shop.acme.pk, **new)
    assert "outside" in decide(ana, card).message
    assert not Invoice.objects.filter(number="N").exists()


def test_a_new_row_that_the_hosts_save_brings_into_scope_is_not_refused(shop, ana, reregister):
    def save(self, caller, form, change):
        form.instance.due_on = "2030-01-01"
        form.save()

    scope = Invoice.objects.filter(Q(status="paid") | Q(due_on__year=2030))
    reregister(get_queryset=lambda self, caller: scope.all(), save=save)
    new = {"customer": shop.acme.pk, "number": "N", "total": 1, "status": "sent"}
    assert applied(ana, "shop.create_invoice", **new)["created"]


def test_a_mask_is_never_written_back(shop, ana):
    row = call_tool(ana, "shop.get_customer", {"id": shop.acme.pk}).result
    applied(ana, "shop.update_customer", **{**row, "name": "Acme SA"})
    acme = fresh(shop.acme)
    assert (acme.name, acme.email, acme.phone) == ("Acme SA", "ana@acme.com", "555-0100")
    assert "mask" in refusal(ana, "shop.update_customer", id=shop.birch.pk, phone="***")["message"]
    assert "mask" in refusal(ana, "shop.create_customer", name="Copy", phone="***")["message"]


@pytest.mark.parametrize("low_risk", [[], ["update"]])
def test_a_value_behind_a_mask_is_neither_replaced_nor_erased(shop, ana, reregister, low_risk):
    reregister(customer={"low_risk": low_risk})
    answers = [
        refusal(ana, "shop.update_customer", id=shop.acme.pk, phone=value)
        for value in ("555-0199", "555-0100", "", None)
    ]
    assert answers == [answers[0]] * 4  # so a right guess learns nothing
    assert "masked" in answers[0]["errors"]["phone"][0]
    assert fresh(shop.acme).phone == "555-0100"


def test_an_empty_masked_field_can_be_filled(shop, ana):
    Customer.objects.update(email="", phone=None)
    applied(ana, "shop.update_customer", id=shop.acme.pk, email="al@new.com", phone="555-0199")
    assert (fresh(shop.acme).email, fresh(shop.acme).phone) == ("al@new.com", "555-0199")


def test_the_host_may_allow_replacing_one_masked_field(shop, ana, reregister):
    reregister(customer={"overwrite_masked": ["phone"]})
    applied(ana, "shop.update_customer", id=shop.acme.pk, phone="555-0199")
    assert fresh(shop.acme).phone == "555-0199"
    assert "email" in refusal(ana, "shop.update_customer", id=shop.acme.pk, email="")["errors"]


def test_a_card_does_not_tell_whether_a_guess_at_a_masked_value_is_right(shop, ana, reregister):
    reregister(customer={"overwrite_masked": ["phone"]})

    def shown(guess):
        card = card_for(ana, "shop.update_customer", id=shop.acme.pk, phone=guess)
        return str([card["title"], card["fields"]]).replace(guess, "GUESS")

    assert shown("555-0100") == shown("555-0199")
    assert "acme.com" not in shown("555-0100")


def test_old_and_new_values_are_audited_with_masks_for_everyone(shop, ana):
    ana.user_permissions.add(Permission.objects.get(codename="unmask_customer"))
    applied(ana, "shop.update_customer", id=shop.acme.pk, country="Peru", email="al@new.com")
    proposed, done = AuditEntry.objects.order_by("pk")
    assert (proposed.outcome, done.outcome, done.proposal) == ("proposed", "ok", proposed.proposal)
    assert done.changes == {
        "country": {"old": "Brazil", "new": "Peru"},
        "email": {"old": "ana@***", "new": "al@***"},
    }
    assert ".com" not in proposed.arguments + done.arguments


def test_a_write_appears_in_the_admins_history(shop, ana):
    applied(ana, "shop.update_customer", id=shop.acme.pk, country="Peru")
    entry = LogEntry.objects.get()
    assert (entry.user, entry.get_edited_object(), entry.object_repr) == (ana, shop.acme, "Acme")
    assert entry.get_change_message() == "Changed country."


def test_the_hosts_form_sees_the_whole_row_and_alters_only_what_it_means_to(shop, ana, reregister):
    class InvoiceForm(forms.ModelForm):
        created_at = forms.SplitDateTimeField()

        class Meta:
            model = Invoice
            fields = ["customer", "number", "status", "total", "created_at"]

        def clean(self):
            if self.cleaned_data["status"] == "paid" and self.cleaned_data["total"] < 20:
                raise ValidationError("Too small to be paid.")
            self.cleaned_data["number"] = self.cleaned_data["number"].lower()

    reregister(form=InvoiceForm, readonly_fields=["total"])
    moment = datetime(2026, 1, 1, 1, 1, 1, 123456, UTC)
    Invoice.objects.update(created_at=moment)
    update = "shop.update_invoice"
    assert (
        refusal(ana, update, id=shop.draft.pk, status="paid")["message"] == "Too small to be paid."
    )
    assert "total" in refusal(ana, update, id=shop.draft.pk, total=30)["errors"]
    assert "due_on" in refusal(ana, update, id=shop.draft.pk, due_on="2026-01-01")["errors"]

    card = card_for(ana, update, id=shop.unpaid.pk, status="paid")
    assert [(f["k"], f["v"]) for f in card["fields"][1:]] == [("status", "paid"), ("number", "a-2")]
    assert decide(ana, card).ok
    assert fresh(shop.unpaid).created_at == moment
    applied(ana, update, id=shop.unpaid.pk, created_at="2026-05-05T10:30:00Z")
    assert fresh(shop.unpaid).created_at == datetime(2026, 5, 5, 10, 30, tzinfo=UTC)


def test_the_models_clean_may_blame_a_field_that_was_not_given(shop, ana, monkeypatch):
    def clean(self):
        raise ValidationError({"due_on": "Set a date first."})

    monkeypatch.setattr(Invoice, "clean", clean)
    error = refusal(ana, "shop.update_invoice", id=shop.draft.pk, status="sent")
    assert error["message"] == "Set a date first."


def test_object_permissions_are_asked(shop, ana, reregister):
    reregister(has_permission=lambda self, caller, verb, obj=None: not obj or obj.status != "paid")
    assert refusal(ana, "shop.update_invoice", id=shop.paid.pk, total=1)["error"] == "not_permitted"
    assert refusal(ana, "shop.delete_invoice", id=shop.paid.pk)["error"] == "not_permitted"
    assert applied(ana, "shop.update_invoice", id=shop.draft.pk, total=1)


def test_a_low_risk_verb_runs_at_once_and_a_delete_never_does(shop, ana, reregister):
    reregister(low_risk=["update", "delete"])
    outcome = call_tool(ana, "shop.create_note", {"customer": shop.acme.pk, "text": "Called"})
    assert Note.objects.get(pk=outcome.result["id"]).author == ana
    assert AuditEntry.objects.get().changes["text"] == {"old": None, "new": "Called"}
    assert call_tool(ana, "shop.delete_invoice", {"id": shop.draft.pk}).card


def test_writes_can_be_withdrawn(shop, ana, settings):
    card = card_for(ana, "shop.update_invoice", id=shop.draft.pk, total=1)
    settings.MCP_TOOLS_APPLY_ENABLED = False
    assert "shop.update_invoice" not in tool_names(ana)
    assert not decide(ana, card).ok
    assert fresh(shop.draft).total == 10


def test_a_schema_asks_only_for_what_the_user_must_choose(shop, ana):
    caller = caller_for(ana)
    schema = caller.access.find("shop.create_customer").input_schema(caller)
    assert schema["required"] == ["name"]
    assert "risk_note" not in schema["properties"]
    schema = caller.access.find("shop.update_invoice").input_schema(caller)
    assert schema["required"] == ["id"]
    assert schema["properties"]["status"]["enum"] == ["draft", "sent", "paid"]
