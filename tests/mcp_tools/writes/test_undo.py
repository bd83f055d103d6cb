import json
from datetime import UTC, datetime, timedelta

import pytest
import time_machine
from django.contrib.auth.models import Permission
from django.db.models.signals import post_save
from django.utils import timezone

from mcp_tools.approvals.models import Proposal
from mcp_tools.audit.models import AuditEntry
from mcp_tools.errors import Refusal
from mcp_tools.testing import decide, undo
from tests.shop.models import Customer, Invoice, Note, Tag
from tests.support.writing import card_for, fields_of, fresh, items_of, rows_card, undo_card

DOUBLE = "SELECT id, total * 2 AS total FROM shop_invoice WHERE number LIKE 'N-%' ORDER BY id"


def done(user, card, **options):
    decision = decide(user, card, **options)
    assert decision.ok, decision.message
    return decision.proposal.as_card()


def stored(model):
    return list(model.objects.order_by("pk").values())


def test_a_change_is_undone_exactly_by_a_card_and_can_then_be_redone(shop, ana):
    moment = datetime(2026, 1, 2, 3, 4, 5, 678, tzinfo=UTC)
    Invoice.objects.filter(pk=shop.paid.pk).update(number=" A-1 ", due_on=None, created_at=moment)
    before = stored(Invoice)
    changes = {"number": "Z", "due_on": "2030-01-01", "created_at": "2030-01-01T10:00"}
    card = card_for(ana, "shop.update_invoice", id=shop.paid.pk, total=1, **changes)
    assert card["undoHours"] == 24
    done(ana, card, values={"total": "2"})
    after, opposite = stored(Invoice), undo_card(ana, card)
    total = fields_of(opposite)["total"]
    assert (total["before"], total["v"], total["editable"]) == ("2.00", "100.00", False)
    assert (opposite["title"], opposite["undoes"]) == ("Undo: Change invoice “Z”", card["id"])
    assert stored(Invoice) == after
    done(ana, opposite)
    assert stored(Invoice) == before
    done(ana, undo_card(ana, opposite))
    assert stored(Invoice) == after


def test_what_the_models_cleaning_changed_is_undone_too(shop, ana, monkeypatch):
    def clean(invoice):
        if invoice.status == "paid":
            invoice.due_on = None

    monkeypatch.setattr(Invoice, "clean", clean)
    before = stored(Invoice)
    card = done(ana, card_for(ana, "shop.update_invoice", id=shop.unpaid.pk, status="paid"))
    assert (shop.unpaid.due_on is None, fresh(shop.unpaid).due_on is None) == (False, True)
    done(ana, undo_card(ana, card))
    assert stored(Invoice) == before


def test_a_list_comes_back_and_keeps_its_hidden_links(shop, ana):
    other = Tag.objects.create(name="other")
    card = done(ana, card_for(ana, "shop.update_customer", id=shop.acme.pk, tags=[other.pk]))
    done(ana, undo_card(ana, card))
    assert set(shop.acme.tags.all()) == {shop.key_account, shop.watch_list}


def test_a_row_that_has_changed_since_is_named_and_left_alone(invoices, ana):
    card = done(ana, rows_card(ana, DOUBLE), skip=[4])
    Invoice.objects.filter(number="N-1").update(status="paid")
    Invoice.objects.filter(number="N-2").delete()
    opposite = undo_card(ana, card)
    assert opposite["title"] == "Undo: Change 2 invoices"
    assert opposite["effects"][0].startswith("Left alone: N-1. It has changed since")
    assert opposite["effects"][1].startswith(f"Left alone: #{invoices[2].pk}.")
    assert (opposite["summary"]["invalid"], len(items_of(opposite))) == ([], 4)
    done(ana, opposite)
    rows = Invoice.objects.filter(number__startswith="N-").order_by("pk")
    assert [row.total for row in rows] == [10, 40, 40, 50]
    assert "nothing left to undo" in undo(ana, card).result["message"]


def test_what_an_undo_left_unticked_can_be_undone_later_and_nothing_twice(invoices, ana):
    rows = Invoice.objects.filter(number__startswith="N-").order_by("pk")
    original = list(rows.values_list("total"))
    card = rows_card(ana, "SELECT id, 1 AS total FROM shop_invoice WHERE number LIKE 'N-%'")
    assert decide(ana, card).ok
    first, rival = undo_card(ana, card), undo_card(ana, card)
    assert decide(ana, first, skip=[0]).ok
    assert decide(ana, rival).status == "stale"
    assert decide(ana, undo_card(ana, card)).result["count"] == 1
    assert list(rows.values_list("total")) == original


def test_a_masked_value_is_restored_without_being_shown(shop, ana):
    ana.user_permissions.add(Permission.objects.get(codename="unmask_customer"))
    card = done(ana, card_for(ana, "shop.update_customer", id=shop.acme.pk, phone="555-0999"))
    ana.user_permissions.clear()
    opposite = undo_card(ana, card)
    decision = decide(ana, opposite)
    assert fresh(shop.acme).phone == "555-0100"
    kept = Proposal.objects.filter(pk=opposite["id"]).values(
        "writes_json", "card_json", "result_json"
    )
    told = [opposite, decision.args, decision.result, *kept, *AuditEntry.objects.values()]
    assert "555-0" not in json.dumps(told, default=str)


def test_a_masked_field_that_was_filled_is_emptied_again(shop, ana):
    card = done(ana, card_for(ana, "shop.update_customer", id=shop.birch.pk, phone="555-0999"))
    done(ana, undo_card(ana, card))
    assert fresh(shop.birch).phone is None


def test_new_rows_are_deleted_unless_they_have_gained_dependants(shop, ana):
    def welcome(instance, created, **kwargs):
        if created:
            Note.objects.create(author=ana, customer=instance, text="Welcome")

    post_save.connect(welcome, Customer)
    try:
        sql = "SELECT 'New ' || number AS name FROM shop_invoice ORDER BY id"
        card = done(ana, rows_card(ana, sql, "shop.customer", "create"))
    finally:
        post_save.disconnect(welcome, Customer)
    billed, referring, _unused = Customer.objects.filter(name__startswith="New").order_by("pk")
    Invoice.objects.create(customer=billed, number="X", total=1)
    Customer.objects.filter(pk=shop.cobalt.pk).update(referrer=referring)
    opposite = undo_card(ana, card)
    assert opposite["effects"] == [
        "Left alone: New A-1, New A-2. Other records have come to depend on it."
    ]
    assert (opposite["danger"], opposite["undoHours"]) == (True, 0)
    done(ana, opposite)
    assert set(Customer.objects.filter(name__startswith="New")) == {billed, referring}


def test_a_dependant_that_comes_while_the_undo_waits_makes_it_stale(shop, ana):
    card = done(ana, card_for(ana, "shop.create_customer", name="Elm"))
    opposite = undo_card(ana, card)
    Customer.objects.get(name="Elm").tags.add(shop.watch_list)
    assert decide(ana, opposite).status == "stale"


def test_undoing_a_creation_needs_the_right_to_delete(shop, ana, reps):
    card = done(ana, card_for(ana, "shop.create_customer", name="Elm"))
    reps.permissions.remove(reps.permissions.get(codename="delete_customer"))
    assert undo(ana, card).result["error"] == "not_permitted"
    assert card_for(ana, "shop.create_customer", name="Fir")["undoHours"] == 0


def test_a_delete_and_a_function_say_beforehand_that_they_cannot_be_undone(shop, ana):
    for card in [
        card_for(ana, "shop.delete_invoice", id=shop.draft.pk),
        card_for(ana, "shop.refund_invoice", invoice_id=shop.paid.pk, reason="x"),
    ]:
        assert card["undoHours"] == 0
        assert "undoUntil" not in done(ana, card)
        assert undo(ana, card).result["message"] == "This change cannot be undone."


def test_only_its_user_can_undo_an_applied_card_and_only_for_the_stated_time(shop, ana, root):
    card = card_for(ana, "shop.update_invoice", id=shop.paid.pk, total=1)
    assert undo(ana, card).result["error"] == "not_undoable"
    until = datetime.fromisoformat(done(ana, card)["undoUntil"])
    assert timedelta(hours=23) < until - timezone.now() <= timedelta(hours=24)
    for user, tenant in [(root, ""), (ana, "east")]:
        with pytest.raises(Refusal, match="no such card"):
            undo(user, card, tenant=tenant)
    with time_machine.travel(until):
        assert undo(ana, card).result["error"] == "expired"
