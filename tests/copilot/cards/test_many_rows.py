"""Many rows and undo, over HTTP."""

import csv
import json
import time
from datetime import timedelta

import pytest
import time_machine
from django.contrib.auth.models import Permission
from django.db.models.signals import post_save
from django.utils import timezone

from copilot.privacy import retention
from copilot.privacy.export import export
from copilot.privacy.subjects import Subject
from copilot.testing import call
from copilot.turns import decisions
from mcp_tools.approvals.models import Proposal
from tests.shop.models import Invoice
from tests.support.writing import fresh

# B-1 gets a total that is not valid, and A-2 a number that looks like a formula.
SQL = (
    "SELECT id, CASE number WHEN 'B-1' THEN NULL ELSE total + 1 END AS total,"
    " CASE number WHEN 'A-2' THEN '=1+1' ELSE number END AS number FROM shop_invoice ORDER BY id"
)


def propose(chat, sql=SQL):
    return chat.say(call("write_rows", model="shop.invoice", action="update", sql=sql)).blocks[0]


def path(card, rest=""):
    return f"/embed/v1/cards/{card['id']}{rest}"


def test_a_table_is_read_unticked_applied_and_undone(chat, shop):
    card = propose(chat)
    assert "items" not in card
    page = chat.client.get(path(card, "/rows"), {"limit": 2}).json()
    assert (page["total"], [row["name"] for row in page["rows"]]) == (3, ["B-1", "A-1"])
    summary = chat.client.post(path(card, "/summary"), {"skip": [1]}).json()["summary"]
    assert summary["fields"][0]["totals"] == [
        {"currency": "", "before": "100.00", "after": "101.00"}
    ]
    assert chat.outcome(card)["status"] == "pending"
    assert chat.outcome(card, skip=[1, 2])["ok"]
    assert [fresh(each).total for each in (shop.paid, shop.unpaid)] == [101, 50.5]

    file = chat.client.get(path(card, "/rows.csv")).content.decode("utf-8-sig")
    assert list(csv.reader(file.splitlines()))[::2] == [
        [
            "Record",
            "ID",
            "Total (before)",
            "Total (after)",
            "Number (before)",
            "Number (after)",
            "Note",
        ],
        ["A-2", str(shop.unpaid.pk), "50.50", "51.50", "A-2", "'=1+1", "Unticked"],
    ]

    opposite = chat.client.post(path(card, "/undo")).json()["confirm"]
    assert chat.reloaded_cards()[0]["undoCard"] == opposite["id"]
    assert chat.outcome(opposite)["ok"]
    assert fresh(shop.paid).total == 100
    assert chat.client.post(path(card, "/undo")).status_code == 409
    chat.say()
    assert f"Outcome of {opposite['id']}: applied" in str(chat.model.requests[0].messages)


def test_its_query_takes_the_chats_relative_dates(chat, shop):
    today = timezone.localdate()
    assert chat.outcome(propose(chat, "SELECT id, :today AS due_on FROM shop_invoice"))["ok"]
    assert today <= fresh(shop.paid).due_on <= timezone.localdate()


def test_a_long_one_tells_how_far_it_has_come(chat, monkeypatch):
    def slowly(**kwargs):
        time.sleep(0.1)

    card = propose(chat, "SELECT id, total + 1 AS total FROM shop_invoice")
    monkeypatch.setattr(decisions, "PROGRESS_SECONDS", 0.01)
    post_save.connect(slowly, Invoice)
    try:
        progress = chat.decide(card).data("confirm_progress")
    finally:
        post_save.disconnect(slowly, Invoice)
    assert {"id": card["id"], "done": 1, "total": 3} in progress


@pytest.mark.parametrize("rest", ["", "/rows", "/rows.csv"])
def test_the_rows_are_for_their_user_while_they_may_read_what_the_query_read(
    chat, api, root, reps, rest
):
    card = propose(
        chat, "SELECT id, (SELECT max(price) FROM shop_product) + 1 AS total FROM shop_invoice"
    )
    assert chat.client.get(path(card, rest)).status_code == 200
    assert api(root).get(path(card, rest)).status_code == 404
    reps.permissions.remove(
        Permission.objects.get(codename="view_product", content_type__app_label="shop")
    )
    assert chat.client.get(path(card, rest)).status_code == 403


def test_the_old_values_are_in_no_export_and_are_erased_when_the_time_is_over(chat, shop, ana, api):
    unmask = Permission.objects.get(codename="unmask_customer")
    ana.user_permissions.add(unmask)
    sql = f"SELECT id, '555-0999' AS phone FROM shop_customer WHERE id = {shop.acme.pk}"
    [card] = chat.say(call("write_rows", model="shop.customer", action="update", sql=sql)).blocks
    assert chat.outcome(card)["ok"]
    assert api(ana, scopes=["read"]).post(path(card, "/undo")).status_code == 403
    assert "undo_json" not in "".join(export(Subject(ana)))
    retention.prune()
    assert "555-0100" in Proposal.objects.get().undo_json
    with time_machine.travel(timezone.now() + timedelta(days=2)):
        retention.prune()
    assert Proposal.objects.get().undo_json == ""


def test_a_card_of_several_writes_from_the_first_release_gets_a_summary_and_still_applies(
    chat, shop
):
    ids = [shop.paid.pk, shop.unpaid.pk]
    [card] = chat.say(
        call("confirm_action", tool="shop.update_invoice", args={"total": 1}, ids=ids)
    ).blocks
    kept = ("tool", "title", "danger", "fields", "effects")
    old = {key: card[key] for key in kept[1:]}
    old["items"] = [{key: item[key] for key in kept} for item in card["items"]]
    Proposal.objects.update(card_json=json.dumps(old))
    assert chat.reloaded_cards()[0]["summary"]["fields"][0]["changed"] == 2
    assert chat.outcome(card, skip=[0])["ok"]
    assert [fresh(each).total for each in (shop.paid, shop.unpaid)] == [100, 1]
