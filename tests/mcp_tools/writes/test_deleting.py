from django.contrib.admin.models import LogEntry

import mcp_tools
from mcp_tools.audit.models import AuditEntry
from mcp_tools.testing import decide, temporary_registry
from tests.shop.models import Customer, Invoice, Note, Product
from tests.support.writing import card_for, fields_of, fresh, refusal


def test_the_card_shows_all_that_goes_with_the_row(shop, ana):
    shop.brunos_note.delete()
    Customer.objects.filter(pk__in=[shop.birch.pk, shop.cobalt.pk]).update(referrer=shop.acme)
    card = card_for(ana, "shop.delete_customer", id=shop.acme.pk)
    assert (card["title"], card["danger"]) == ("Delete customer “Acme”", True)
    assert fields_of(card)["email"]["v"] == "ana@***"
    invoices, lines, referrals = card["effects"]
    assert invoices == "Also deletes 2 invoices (A-1, A-2)."
    assert lines.startswith("Also deletes 3 invoice lines (#")
    assert referrals == "Resets “referrer” on 1 customer (Birch & Son)."

    assert decide(ana, card).result == {"deleted": True, "id": shop.acme.pk}
    assert set(Invoice.objects.all()) == {shop.draft, shop.brunos}
    assert AuditEntry.objects.get(outcome="ok").changes["phone"] == {"old": "***", "new": None}
    assert LogEntry.objects.get().is_deletion()


def test_hidden_rows_stop_a_delete_and_are_not_named(shop, ana):
    message = refusal(ana, "shop.delete_customer", id=shop.acme.pk)["message"]
    assert message == "This cannot be deleted, because records that you may not see depend on it."


def test_a_hidden_row_that_came_after_the_card_stops_it_too(shop, ana, bruno):
    card = card_for(ana, "shop.delete_customer", id=shop.birch.pk)
    note = Note.objects.create(author=bruno, customer=shop.birch, text="Mine")
    assert decide(ana, card).status == "failed"
    assert fresh(note)


def test_nothing_is_deleted_that_the_card_did_not_show(shop, ana):
    card = card_for(ana, "shop.delete_customer", id=shop.birch.pk)
    invoice = Invoice.objects.create(customer=shop.birch, number="B-2", total=1)
    assert decide(ana, card).status == "stale"
    assert fresh(invoice)


def test_a_cascade_needs_the_permission_to_delete_what_it_takes(shop, ana, reps):
    reps.permissions.remove(reps.permissions.get(codename="delete_invoiceline"))
    assert "may not delete" in refusal(ana, "shop.delete_invoice", id=shop.paid.pk)["message"]


def test_protecting_rows_are_named_only_if_all_are_visible(shop, ana):
    with temporary_registry(replacing=[Product]):

        @mcp_tools.register(Product)
        class ProductTools(mcp_tools.ModelTools):
            fields = "__all__"
            verbs = ["list", "delete"]

        bolt = refusal(ana, "shop.delete_product", id=str(shop.bolt.pk))
        gear = refusal(ana, "shop.delete_product", id=str(shop.gear.pk))
    assert "2 invoice lines" in bolt["message"]
    assert "line" not in gear["message"]
