import json
import urllib.error
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta

import pytest
import time_machine
from django.db import OperationalError
from django.utils import timezone

from copilot.conversations.models import Conversation, Turn
from copilot.preferences.models import Preferences
from copilot.providers.plan import Billing
from copilot.testing import Answer, ask, scripted_model
from tests.support.fake_providers import Gate
from tests.support.services import wait_until
from usage.models import ModelCall, QuotaRule
from usage.quotas import gate

pytestmark = pytest.mark.django_db(transaction=True)

FREE = Billing("openrouter", "some/model:free", is_free=True)


def errors(answer):
    return [error["code"] for error in answer.data("error")]


def test_the_turn_after_the_line_is_refused_before_any_model_call(ana, reps):
    QuotaRule.objects.create(scope="group", group=reps, max_tokens=100)
    with scripted_model("One.", "Two.") as model:
        assert ask(ana, "First").text == "One."
        refused = ask(ana, "Second")
    assert len(model.requests) == 1
    assert refused.types == ["error", "message_end"]
    [error] = refused.data("error")
    assert error["code"] == "quota_exceeded"
    assert "110 tokens used of 100 tokens" in error["message"]
    assert datetime.fromisoformat(error["resetAt"]) > timezone.now()
    assert ModelCall.objects.count() == 1


def test_a_warning_comes_with_the_answer(ana):
    QuotaRule.objects.create(action="warn", max_tokens=100)
    with scripted_model("One.", "Two."):
        assert ask(ana, "First").data("warning") == []
        answer = ask(ana, "Second")
    assert (answer.data("warning")[0]["code"], answer.text) == ("quota_warning", "Two.")


def test_deleting_a_conversation_gives_no_quota_back(ana):
    QuotaRule.objects.create(max_tokens=100)
    with scripted_model("One."):
        ask(ana, "First")
        Conversation.objects.all().delete()
        assert errors(ask(ana, "Second")) == ["quota_exceeded"]


def test_tools_work_over_quota(api, ana, shop):
    QuotaRule.objects.create(max_tokens=0)
    response = api(ana).post("/embed/v1/tool-call", {"name": "shop.list_customer", "args": {}})
    assert response.json()["ok"]


def test_the_admins_free_cap_wins_over_the_setting_even_at_zero(ana, settings):
    settings.COPILOT_FREE_DAILY_LIMIT = 1
    with scripted_model("One.", "Two.", billing=FREE):
        assert errors(ask(ana, "First")) == []
        assert errors(ask(ana, "Second")) == ["quota_exceeded"]
        Preferences.objects.create(free_daily_limit=0)
        assert errors(ask(ana, "Third")) == []


@pytest.mark.parametrize(("fails_open", "expected"), [(True, []), (None, ["quota_unavailable"])])
@pytest.mark.parametrize("part", ["limits_for", "standings"])
def test_a_fault_in_the_check_refuses_the_turn_by_default(
    ana, settings, monkeypatch, caplog, part, fails_open, expected
):
    def broken(*arguments):
        raise OperationalError("no such table")

    settings.COPILOT_QUOTA_FAIL_OPEN = fails_open
    monkeypatch.setattr(gate, part, broken)
    with scripted_model("One."):
        assert errors(ask(ana, "First")) == expected
    assert "The quota check failed" in caplog.text
    assert ModelCall.objects.count() == bool(fails_open)


def test_too_many_turns_a_minute_are_refused_even_if_deleted(api, ana, bruno, settings):
    def post(user):
        response = api(user).post("/embed/v1/chat", {"message": "Hello"})
        Answer.from_response(response)
        return response

    settings.COPILOT_TURNS_PER_MINUTE = 2
    with scripted_model(*["Hello."] * 4), time_machine.travel(timezone.now(), tick=False) as clock:
        assert [post(ana).status_code, post(ana).status_code] == [200, 200]
        Conversation.objects.all().delete()
        clock.shift(timedelta(seconds=45))
        refused = post(ana)
        assert (refused.status_code, refused["Retry-After"]) == (429, "15")
        assert "COPILOT_TURNS_PER_MINUTE" in refused.json()["message"]
        assert not Turn.objects.exists()
        assert post(bruno).status_code == 200
        clock.shift(timedelta(seconds=15))
        assert post(ana).status_code == 200


def chat(server, token, conversation):
    """The code of the refusal or the error, or "answered"."""
    body = json.dumps({"message": "Hello", "conversationId": conversation}).encode()
    headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
    request = urllib.request.Request(f"{server.url}/embed/v1/chat", body, headers)
    try:
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as response:
            events = [json.loads(line[6:]) for line in response if line.startswith(b"data: {")]
    except urllib.error.HTTPError as refusal:
        return json.load(refusal)["error"]
    return next(iter(errors(Answer(events))), "answered")


@pytest.fixture(scope="module")
def two_processes(new_module_site, fake_provider_server):
    site = new_module_site(**fake_provider_server.settings, COPILOT_CONCURRENT_TURNS=8)
    ana = "User.objects.get(username='ana')"
    site.python(f"QuotaRule.objects.create(scope='user', user={ana}, max_tokens=50)")
    return site, [site.serve("daphne"), site.serve("gunicorn")]


def at_once(two_processes, provider, username, turns):
    """Start turns on both servers, and hold the provider's answers until each has met its fate."""
    site, servers = two_processes
    token, held = site.token(username), Gate()
    provider.answer = lambda request: [held, "Hello."]
    with ThreadPoolExecutor(turns) as pool:
        results = [pool.submit(chat, servers[n % 2], token, f"c{n}") for n in range(turns)]
        try:
            wait_until(lambda: sum(r.done() for r in results) + len(provider.requests) == turns)
        finally:
            held.open()
    return sorted(result.result() for result in results)


def test_with_room_for_one_turn_one_of_eight_reaches_the_provider(two_processes, fake_provider):
    assert at_once(two_processes, fake_provider, "ana", 8) == ["answered"] + ["quota_exceeded"] * 7
    assert len(fake_provider.requests) == 1


def test_the_limit_on_turns_at_once_holds_across_processes(two_processes, fake_provider):
    assert (
        at_once(two_processes, fake_provider, "bruno", 12)
        == ["answered"] * 8 + ["rate_limited"] * 4
    )
