"""What a card says, and what is written, when things fail or hang around a commit."""

import threading

import pytest
from django.db import transaction
from django.db.models.signals import post_save

import mcp_tools
from mcp_tools.execution import decisions, run
from mcp_tools.registry import registry as tools
from mcp_tools.runtime import wait_for
from mcp_tools.testing import caller_for, decide
from tests.shop.models import Customer
from tests.support.writing import card_for

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def on_save():
    receivers = []

    def connect(receiver):
        receivers.append(lambda **kwargs: receiver())
        post_save.connect(receivers[-1], Customer)

    yield connect
    for receiver in receivers:
        post_save.disconnect(receiver, Customer)


@pytest.fixture
def hang(settings, monkeypatch):
    """`hang()` blocks a tool until `hang.end()`, which waits for the tool's thread to finish."""
    settings.MCP_TOOLS_TIMEOUT_MS = 1500
    is_hung, may_go_on, has_ended = (threading.Event() for _ in range(3))
    run_tool = run._run_here

    def watched(call):
        try:
            return run_tool(call)
        finally:
            has_ended.set()

    def hang():
        is_hung.set()
        may_go_on.wait(60)

    def end():
        assert is_hung.is_set()
        may_go_on.set()
        assert has_ended.wait(60)
        settings.MCP_TOOLS_TIMEOUT_MS = 60_000

    monkeypatch.setattr(run, "_run_here", watched)
    hang.end = end
    yield hang
    may_go_on.set()


def approve(user, card):
    return wait_for(decisions.decide(caller_for(user), card["id"], True))


def elms():
    return Customer.objects.filter(name="Elm").count()


def test_a_write_that_committed_is_reported_as_done_whatever_fails_later(ana, on_save):
    card = card_for(ana, "shop.create_customer", name="Elm")
    on_save(lambda: transaction.on_commit(lambda: 1 / 0))
    decision = decide(ana, card)
    assert (decision.ok, decision.status, decision.result["created"]) == (True, "applied", True)
    assert (decide(ana, card).status, elms()) == ("applied", 1)


def test_a_failure_before_the_commit_leaves_nothing(ana, on_save):
    card = card_for(ana, "shop.create_customer", name="Elm")
    on_save(lambda: 1 / 0)
    assert (decide(ana, card).status, elms()) == ("failed", 0)


def test_a_hung_orm_write_is_rolled_back_and_its_card_can_be_approved_again(ana, on_save, hang):
    card = card_for(ana, "shop.create_customer", name="Elm")
    on_save(hang)
    decision = approve(ana, card)
    assert (decision.status, decision.result["error"]) == ("pending", "timeout")
    hang.end()
    assert elms() == 0
    assert (approve(ana, card).status, elms()) == ("applied", 1)


def test_a_hung_function_holds_no_lock_cannot_commit_and_never_runs_again(ana, registry, hang):
    birch = Customer.objects.create(name="Birch", owner=ana)

    @mcp_tools.tool(namespace="shop")
    def rename(caller):
        with transaction.atomic():
            Customer.objects.update(name="Elm")
            hang()

    card = card_for(ana, "shop.rename")
    decision = approve(ana, card)
    assert decision.status == "unknown"
    assert decision.message.startswith("Outcome unknown")
    birch.save()  # would wait for the hung transaction, if that were still open
    hang.end()
    assert (approve(ana, card).status, elms()) == ("unknown", 0)


def test_a_tool_that_waits_on_a_service_holds_no_connection(ana, registry):
    @mcp_tools.tool(namespace="shop")
    def ask_the_bank(caller):
        return {"is_connected": transaction.get_connection().connection is not None}

    tools.tools["shop.ask_the_bank"].lane = "bank"
    card = card_for(ana, "shop.ask_the_bank")
    assert approve(ana, card).result == {"is_connected": False}
    assert decisions.find_proposal(caller_for(ana), card["id"]).status == "applied"
