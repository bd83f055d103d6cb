"""What each model call is checked against and charged, with the real adapters."""

import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from io import StringIO

import pytest
from django.core.management import CommandError, call_command
from django.db import connection

from copilot.agent.messages import Image, UserMessage
from copilot.agent.model import ModelRequest
from copilot.preferences import metering
from copilot.preferences.estimates import max_prompt
from copilot.testing import ask
from tests.copilot.providers.asking import codes, ledger
from tests.support.fake_providers import Call, Drop, Gate, HttpError, StreamError, Tokens
from tests.support.services import wait_until
from tests.usage.books import end, spend, spender, start
from usage.models import ModelCall, QuotaRule

pytestmark = pytest.mark.django_db(transaction=True)

ANOTHER_STEP = [Call("shop__list_invoice"), Tokens(prompt=3900, completion=100)]


def spent():
    return sum(call.tokens for call in ModelCall.objects.all())


def in_thread(user, conversation=""):
    try:
        return ask(user, "Go on", conversation=conversation)
    finally:
        connection.close()


def test_a_turn_ends_at_the_limit_with_what_it_has_and_says_why(ana, shop, fake_provider):
    QuotaRule.objects.create(max_tokens=10_000)
    fake_provider.answer = lambda request: ANOTHER_STEP
    answer = ask(ana, "Go on")
    assert (len(fake_provider.requests), len(answer.results), spent()) == (3, 3, 12_000)
    assert answer.types[-3:] == ["error", "usage", "message_end"]
    assert "12,000 tokens used of 10,000 tokens" in answer.data("error")[0]["message"]


@pytest.mark.parametrize("limit", [10_000, 70_000])
def test_turns_at_once_pass_a_limit_by_one_call_at_most(ana, bruno, shop, fake_provider, limit):
    QuotaRule.objects.create(max_tokens=limit, pooled=True)
    fake_provider.answer = lambda request: ANOTHER_STEP
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(in_thread, [ana, bruno] * 2, "abcd"))
    assert spent() == 4000 * len(fake_provider.requests)
    assert limit <= spent() < limit + 4000


def test_a_turn_under_way_waits_for_room_that_another_call_only_holds(
    ana, shop, fake_provider, monkeypatch
):
    QuotaRule.objects.create(max_tokens=100_000)
    gate, was_kept_waiting, real = Gate(), threading.Event(), metering.Gate.check
    monkeypatch.setattr(metering.Gate, "check", lambda *a: was_kept_waiting.set() or real(*a))
    fake_provider.queue([gate, *ANOTHER_STEP], "Done.")
    with ThreadPoolExecutor(1) as pool:
        answer = pool.submit(in_thread, ana)
        gate.wait_until_reached()
        rival = start(spender(ana), max_prompt=100_000)
        gate.open()
        wait_until(was_kept_waiting.is_set)
        end(rival, 10)
    assert (answer.result().text, codes(answer.result())) == ("Done.", [])


def test_the_most_that_a_prompt_can_be_counts_bytes_and_not_an_images_data():
    photo = Image("1", "image/png", "A" * 10**6)
    request = ModelRequest("", (UserMessage("請求書" * 1000, images=(photo,)),), 100)
    assert 9000 < max_prompt(request) < 20_000


@pytest.mark.parametrize("failure", [HttpError(503), HttpError(401), [StreamError(code=503)]])
def test_a_request_that_the_provider_declines_is_recorded_and_costs_nothing(
    ana, fake_provider, settings, failure
):
    settings.COPILOT_PROVIDER_RETRIES = 1
    fake_provider.answer = lambda request: failure
    assert codes(ask(ana, "Hello"))
    rows = ledger("outcome", "prompt_tokens", "cost", "is_estimate")
    assert rows == [("error", 0, 0, False)] * len(fake_provider.requests) != []


def test_a_provider_that_cannot_be_reached_costs_nothing(ana, fake_provider, settings):
    settings.COPILOT_PROVIDER_RETRIES = 1
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))  # it never listens
        settings.COPILOT_BASE_URL = f"http://127.0.0.1:{closed.getsockname()[1]}/v1"
        assert codes(ask(ana, "Hello")) == ["provider_unreachable"]
    assert ledger("outcome", "prompt_tokens") == [("error", 0)] * 2


def test_a_reply_that_breaks_off_is_charged_its_estimate(ana, fake_provider):
    fake_provider.queue(["Half an ans", Drop()])
    assert codes(ask(ana, "Hello")) == ["provider_interrupted"]
    call = ModelCall.objects.get()
    assert call.is_estimate
    assert call.prompt_tokens > 1000


def test_staff_and_a_gateways_project_have_the_larger_default_budget(
    api, ana, olga, fake_provider, settings
):
    settings.COPILOT_GATEWAY_ENABLED = True
    fake_provider.answer = "Hi."
    for user in (ana, olga):
        spend(spender(user), 200_000)
    assert ask(ana, "Hello").text == "Hi."
    refused = api(olga).post("/embed/v1/chat", {"message": "Hello"})
    assert b"200,000 tokens used of 200,000 tokens" in refused.getvalue()

    [shown] = api(olga).get("/api/copilot/usage").json()["limits"]
    assert (shown["limit"], shown["isDefault"]) == (200_000, True)

    def relay():
        body = {"messages": [{"role": "user", "text": "Hello"}]}
        return api(olga).post("/api/app/ai/chat", body).getvalue()

    assert b'"completion"' in relay()
    spend(spender(olga), 4_800_000)
    assert b"quota_exceeded" in relay()


def test_no_path_calls_a_model_on_a_spent_budget(
    api, admin_client, ana, shop, fake_provider, tmp_path
):
    QuotaRule.objects.create(pooled=True, max_tokens=0)
    assert api(ana).post("/embed/v1/suggestions", {}).status_code == 200
    tested = admin_client.post("/admin/copilot/preferences/test/", follow=True)
    assert "budget is spent" in tested.text
    output = StringIO()
    with pytest.raises(CommandError):
        call_command("copilot_verify_models", stdout=output)
    assert "budget is spent" in output.getvalue()
    (cases := tmp_path / "cases.csv").write_text("question,sql\nHow many?,SELECT 1\n")
    with pytest.raises(CommandError, match="budget is spent"):
        call_command("copilot_eval", cases, user="ana", stderr=StringIO())
    assert fake_provider.requests == ledger("pk") == []
