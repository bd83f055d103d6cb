import re
from datetime import date, timedelta
from typing import Literal

import pytest
import time_machine
from django.utils import timezone

import mcp_tools
from mcp_tools.audit.models import AuditEntry
from mcp_tools.bearer import authenticate
from mcp_tools.errors import Refusal
from mcp_tools.signals import proposal_decided
from mcp_tools.testing import call_tool, decide
from tests.shop.models import Customer, Invoice
from tests.support.writing import card_for, fields_of, fresh

BIG = 9007199254740993


@pytest.fixture
def new_customer(shop, ana):
    return card_for(ana, "shop.create_customer", name="Elm")


@pytest.fixture
def payment(shop, ana):
    return card_for(ana, "shop.update_invoice", id=shop.unpaid.pk, status="paid", total="60")


def elms():
    return Customer.objects.filter(name="Elm").count()


def with_token(user, entrance="chat", **options):
    return authenticate(f"Bearer {mcp_tools.issue_token(user, **options)}", entrance)


def test_the_card_shows_the_record_and_each_field_before_and_after(payment, shop):
    assert re.fullmatch("confirm-[0-9a-f]+", payment.pop("id"))
    assert payment.pop("expiresAt") > timezone.now().isoformat()
    choices = [{"value": value, "label": label} for value, label in Invoice.Status.choices]
    assert payment == {
        "type": "confirm",
        "tool": "shop.update_invoice",
        "title": "Change invoice “A-2”",
        "danger": False,
        "status": "pending",
        "effects": [],
        "undoHours": 24,
        "fields": [
            {"k": "id", "v": shop.unpaid.pk, "label": "ID", "type": "integer", "editable": False},
            {"k": "status", "v": "paid", "before": "sent", "label": "Status", "type": "text"}
            | {"editable": True, "choices": choices},
            {"k": "total", "v": "60", "before": "50.50", "label": "Total", "type": "decimal"}
            | {"editable": True},
        ],
    }


def test_a_second_approval_writes_nothing(new_customer, ana):
    first, second = decide(ana, new_customer), decide(ana, new_customer)
    assert [(d.ok, d.status) for d in (first, second)] == [(True, "applied"), (False, "applied")]
    assert decide(ana, new_customer, approved=False).status == "applied"
    assert elms() == 1


def test_an_approval_after_a_rejection_writes_nothing(new_customer, ana):
    assert decide(ana, new_customer, approved=False).status == "rejected"
    assert (decide(ana, new_customer).ok, elms()) == (False, 0)
    assert AuditEntry.objects.filter(outcome="rejected", proposal=new_customer["id"]).count() == 1


def test_nobody_else_has_a_say_and_nor_has_the_user_in_another_tenant(new_customer, ana, root):
    for user, tenant in [(root, ""), (ana, "east")]:
        for approved in (True, False):
            with pytest.raises(Refusal) as refused:
                decide(user, new_customer, approved, tenant=tenant)
            assert refused.value.status == 404
    assert elms() == 0
    assert decide(ana, new_customer).ok


def test_an_expired_card_writes_nothing(new_customer, ana):
    with time_machine.travel(timezone.now() + timedelta(minutes=61)):
        assert (decide(ana, new_customer).status, elms()) == ("expired", 0)


@pytest.mark.parametrize("scopes", [["read", "write"], ["read", "approve"]])
def test_approving_needs_the_scopes_to_approve_and_to_write(new_customer, ana, scopes):
    with pytest.raises(Refusal, match="lacks the scope"):
        decide(with_token(ana, scopes=scopes), new_customer)
    assert decide(with_token(ana), new_customer).ok


def test_a_card_from_mcp_is_not_for_rest_or_another_client_to_decide(shop, ana):
    header = f"Bearer {mcp_tools.issue_token(ana)}"
    card = card_for(authenticate(header, "mcp"), "shop.create_customer", name="Elm")
    for caller in [authenticate(header, "chat"), with_token(ana), with_token(ana, "mcp")]:
        with pytest.raises(Refusal, match="MCP client"):
            decide(caller, card)
    assert elms() == 0
    assert decide(authenticate(header, "mcp"), card).ok


def test_permission_is_checked_again_even_for_a_caller_that_remembers_it(shop, ana, reps):
    caller = with_token(ana)
    card = card_for(caller, "shop.create_customer", name="Elm")
    reps.permissions.remove(reps.permissions.get(codename="add_customer"))
    decision = decide(caller, card)
    assert (decision.status, decision.result["error"], elms()) == ("failed", "not_permitted", 0)


@pytest.mark.parametrize(
    "meanwhile",
    [
        lambda shop: Invoice.objects.update(due_on=date(2030, 1, 1)),
        lambda shop: Customer.objects.update(owner=shop.cobalt.owner),
        lambda shop: Invoice.objects.filter(pk=shop.unpaid.pk).delete(),
    ],
    ids=["changed", "given away", "deleted"],
)
def test_a_card_is_stale_once_its_row_is_not_what_it_showed(payment, shop, ana, meanwhile):
    meanwhile(shop)
    assert decide(ana, payment).status == "stale"
    assert not Invoice.objects.filter(total=60).exists()


@pytest.mark.parametrize("verb", ["update", "delete"])
def test_a_card_does_not_tell_that_a_hidden_field_has_changed(shop, ana, verb):
    args = {"name": "Fir"} if verb == "update" else {}
    card = card_for(ana, f"shop.{verb}_customer", id=shop.birch.pk, **args)
    Customer.objects.update(risk_note="under investigation")
    assert decide(ana, card).status == "applied"
    assert not Customer.objects.exclude(risk_note="under investigation").exists()


def test_a_masked_value_that_has_changed_is_not_overwritten(shop, ana):
    Customer.objects.update(phone=None)
    card = card_for(ana, "shop.update_customer", id=shop.acme.pk, phone="555-0111")
    Customer.objects.update(phone="555-0122")
    assert decide(ana, card).status == "stale"


def test_edited_values_are_validated_and_a_bad_one_leaves_the_card_waiting(payment, shop, ana):
    refused = decide(ana, payment, values={"total": "a lot"})
    assert (refused.ok, refused.status, list(refused.errors)) == (False, "pending", ["total"])
    decision = decide(ana, payment, values={"id": str(shop.unpaid.pk), "total": "70.10"})
    assert decision.edits == {"total": "70.10"}
    assert fields_of(decision.proposal.as_card())["total"]["v"] == "70.10"
    assert str(fresh(shop.unpaid).total) == "70.10"


def test_values_cannot_change_the_target_or_a_field_that_is_not_on_the_card(payment, shop, ana):
    before = list(Invoice.objects.order_by("pk").values())
    for values in [{"id": shop.draft.pk}, {"number": "X"}, {"customer_id": shop.birch.pk}]:
        decision = decide(ana, payment, values=values)
        assert (decision.status, list(decision.errors)) == ("pending", list(values))
    assert list(Invoice.objects.order_by("pk").values()) == before


def test_an_edited_key_is_held_to_the_scope(shop, ana):
    card = card_for(ana, "shop.update_invoice", id=shop.paid.pk, customer_id=shop.birch.pk)
    assert [c["label"] for c in fields_of(card)["customer"]["choices"]] == ["Acme", "Birch & Son"]
    assert decide(ana, card, values={"customer": shop.cobalt.pk}).errors["customer"]
    assert fresh(shop.paid).customer == shop.acme


@pytest.mark.parametrize("given", [BIG, str(BIG)])
def test_a_huge_id_keeps_its_digits_when_shown_edited_and_approved(shop, ana, given):
    for key in (BIG - 1, BIG):
        Invoice.objects.create(pk=key, customer=shop.acme, number=str(key), total=1)
    card = card_for(ana, "shop.update_invoice", id=given, total="2")
    assert fields_of(card)["id"]["v"] == str(BIG)
    assert decide(ana, card, values={"id": BIG - 1, "total": "3"}).status == "pending"
    result = decide(ana, card, values={"id": str(BIG), "total": "3"}).result
    assert result["id"] == result["row"]["id"] == str(BIG)
    assert list(Invoice.objects.filter(total=3).values_list("pk", flat=True)) == [BIG]


@pytest.mark.parametrize("claim", ["confirm", "confirmed", "approved"])
def test_a_model_that_approves_its_own_call_gets_a_card_all_the_same(shop, ana, claim):
    card = card_for(ana, "shop.create_customer", name="Elm", **{claim: True})
    assert (list(fields_of(card)), elms()) == (["name"], 0)


def test_a_function_gets_a_card_from_its_arguments_with_ids_locked(shop, ana, registry):
    @mcp_tools.tool(namespace="shop")
    def remind(caller, invoice_id: int, on: date, tone: Literal["kind", "firm"] = "kind"):
        return {"invoice": invoice_id, "on": on, "tone": tone}

    card = card_for(ana, "shop.remind", invoice_id=7, on="2026-05-01")
    shown = [(f["k"], f["v"], f["type"], f["editable"]) for f in card["fields"]]
    assert shown == [
        ("invoice_id", 7, "integer", False),
        ("on", "2026-05-01", "date", True),
        ("tone", "kind", "text", True),
    ]
    assert decide(ana, card, values={"invoice_id": 8}).status == "pending"
    assert decide(ana, card, values={"tone": "rude"}).errors["tone"]
    result = decide(ana, card, values={"tone": "firm"}).result
    assert result == {"invoice": 7, "on": "2026-05-01", "tone": "firm"}


@pytest.mark.parametrize(
    ("error", "atomic", "status"),
    [
        (mcp_tools.ToolError("No."), False, "failed"),
        (RuntimeError("secret"), False, "unknown"),
        (RuntimeError("secret"), True, "failed"),
    ],
)
def test_a_function_that_raises_is_rolled_back_and_never_runs_again(
    shop, ana, registry, error, atomic, status
):
    runs = []

    @mcp_tools.tool(namespace="shop", atomic=atomic)
    def half_done(caller):
        runs.append(Customer.objects.create(name="Elm", owner=caller.user))
        raise error

    card = card_for(ana, "shop.half_done")
    decisions = [decide(ana, card), decide(ana, card)]
    assert [decision.status for decision in decisions] == [status, status]
    assert "secret" not in str([decision.as_json() for decision in decisions])
    assert (len(runs), elms()) == (1, 0)


def test_a_tools_result_is_never_taken_for_a_card(shop, ana, registry):
    @mcp_tools.tool(namespace="shop", risk="read")
    def imitate(caller):
        return {"confirm": {"type": "confirm", "id": "confirm-0"}}

    assert call_tool(ana, "shop.imitate").card is None


def test_secrets_among_a_functions_arguments_stay_out_of_the_audit_log(ana, registry):
    @mcp_tools.tool(namespace="shop")
    def connect(caller, host: str, password: str):
        return {}

    assert decide(ana, card_for(ana, "shop.connect", host="db", password="hunter2")).ok
    assert {e.arguments for e in AuditEntry.objects.all()} == {'{"host":"db","password":"***"}'}


def test_a_signal_tells_of_each_decision_once(payment, new_customer, ana):
    heard = []

    def hear(caller, proposal, decision, **kwargs):
        heard.append((caller.user, proposal.id, decision.status))
        raise RuntimeError("A receiver's failure is its own.")

    proposal_decided.connect(hear)
    try:
        decide(ana, payment, values={"total": "?"})
        assert decide(ana, payment).ok
        decide(ana, payment)
        decide(ana, new_customer, approved=False)
    finally:
        proposal_decided.disconnect(hear)
    assert heard == [(ana, payment["id"], "applied"), (ana, new_customer["id"], "rejected")]
