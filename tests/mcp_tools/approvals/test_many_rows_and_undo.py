"""What holds for the card of one write holds for those of `write_rows` and of an undo."""

from datetime import date, timedelta

import pytest
import time_machine
from django.utils import timezone

from mcp_tools.errors import Refusal
from mcp_tools.policy.models import ToolRule
from mcp_tools.testing import decide
from tests.shop.models import Customer, Invoice
from tests.support.writing import card_for, rows_card, undo_card

ADD_ONE = "SELECT id, total + 1 AS total FROM shop_invoice ORDER BY id"


def totals():
    return dict(Invoice.objects.values_list("number", "total"))


@pytest.fixture(params=["many rows", "undo of many", "undo of one"])
def card(request, shop, ana):
    """Each changes the total of the invoice A-2."""
    if request.param == "undo of one":
        card = card_for(ana, "shop.update_invoice", id=shop.unpaid.pk, total=1)
    else:
        card = rows_card(ana, ADD_ONE)
    if request.param == "many rows":
        return card
    assert decide(ana, card).ok
    return undo_card(ana, card)


def test_a_replayed_approval_writes_nothing(card, ana):
    before = totals()
    assert decide(ana, card).ok
    assert totals() != before
    for number, total in before.items():
        Invoice.objects.filter(number=number).update(total=total)  # so that it is not merely stale
    again = decide(ana, card)
    assert (again.ok, again.status, totals()) == (False, "applied", before)


def test_a_rejected_card_writes_nothing(card, ana):
    before = totals()
    assert decide(ana, card, approved=False).status == "rejected"
    assert (decide(ana, card).ok, totals()) == (False, before)


def test_an_expired_card_writes_nothing(card, ana):
    before = totals()
    with time_machine.travel(timezone.now() + timedelta(minutes=61)):
        assert (decide(ana, card).status, totals()) == ("expired", before)


def test_nobody_else_has_a_say_and_no_value_can_be_edited(card, ana, root):
    with pytest.raises(Refusal, match="no such card"):
        decide(root, card)
    assert decide(ana, card, values={"total": "5"}).status == "pending"


@pytest.mark.parametrize(
    "meanwhile",
    [
        lambda shop: Invoice.objects.filter(pk=shop.unpaid.pk).update(due_on=date(2030, 1, 1)),
        lambda shop: Customer.objects.filter(pk=shop.acme.pk).update(owner=shop.cobalt.owner),
        lambda shop: Invoice.objects.filter(pk=shop.unpaid.pk).delete(),
    ],
    ids=["changed", "given away", "deleted"],
)
def test_one_row_that_is_not_what_the_card_showed_stops_them_all(card, shop, ana, meanwhile):
    meanwhile(shop)
    before = totals()
    assert (decide(ana, card).status, totals()) == ("stale", before)


def test_a_right_that_was_lost_meanwhile_stops_it(card, ana, reps):
    before = totals()
    reps.permissions.remove(reps.permissions.get(codename="change_invoice"))
    decision = decide(ana, card)
    assert (decision.status, decision.result["error"]) == ("failed", "not_permitted")
    assert totals() == before


def test_a_rule_against_write_rows_also_stops_its_waiting_cards(shop, ana, reps):
    card = rows_card(ana, ADD_ONE)
    ToolRule.objects.create(group=reps, pattern="write_rows", effect="deny")
    assert decide(ana, card).status == "failed"


def test_a_stale_table_names_the_row(shop, ana):
    card = rows_card(ana, ADD_ONE)
    Invoice.objects.filter(pk=shop.unpaid.pk).update(total=3)
    assert "“A-2”" in decide(ana, card).message
