import asyncio
import json
from contextlib import ExitStack

import pytest

from copilot.asgi import wrap
from copilot.conversations.models import Turn
from copilot.testing import Answer, scripted_model
from copilot.turns import admission
from mcp_tools.runtime import lag, wait_for

CHAT = "/embed/v1/chat"


@pytest.fixture
def clock(monkeypatch):
    class Clock:
        now = 0.0

        def monotonic(self):
            return self.now

    monkeypatch.setattr(lag, "time", clock := Clock())
    return clock


@pytest.fixture
def behind(clock, monkeypatch):
    """A job has waited for a minute."""
    monkeypatch.setattr(admission, "backlog", backlog := lag.Backlog())
    backlog.add("job")
    clock.now += 60


@pytest.fixture
def crowded(monkeypatch):
    monkeypatch.setattr(admission, "running", range(admission.ALWAYS_ADMITTED))


@pytest.mark.django_db(transaction=True)
def test_lag_alone_refuses_nobody_so_a_slow_machine_still_answers(api, ana, behind):
    with scripted_model("Yes."):
        assert Answer.from_response(api(ana).post(CHAT, {"message": "Hi"})).text == "Yes."


def test_a_crowded_process_that_is_behind_refuses_and_stores_nothing(
    api, ana, behind, crowded, settings, mailoutbox
):
    settings.ADMINS = [("Admin", "admin@example.com")]
    refused = api(ana).post(CHAT, {"message": "Hi"})
    assert (refused.status_code, refused["Retry-After"]) == (503, "2")
    assert refused.json()["error"] == "overloaded"
    assert not Turn.objects.exists()
    assert mailoutbox == []


def test_a_request_waits_for_its_place_no_longer_than_the_deadline(api, ana, settings):
    settings.COPILOT_REQUEST_DEADLINE_MS = 50
    with ExitStack() as stuck:
        for _ in range(4):
            stuck.enter_context(admission.in_line())
        assert api(ana).post(CHAT, {"message": "Hi"}).json()["error"] == "overloaded"


def test_under_wrap_the_refusal_needs_no_database_and_keeps_its_cors_headers(behind, crowded):
    headers = [(b"host", b"testserver"), (b"origin", b"https://app.example")]
    scope = {"type": "http", "method": "POST", "path": CHAT, "headers": headers}
    received, sent = [{"type": "http.request", "body": b"{}"}], []

    async def receive():
        return received.pop() if received else await asyncio.Future()

    async def send(message):
        sent.append(message)

    wait_for(wrap(None)(scope, receive, send))
    assert (sent[0]["status"], json.loads(sent[1]["body"])["error"]) == (503, "overloaded")
    assert b"access-control-allow-origin" in [name.lower() for name, _value in sent[0]["headers"]]


@pytest.mark.parametrize(("seconds_each", "is_refused"), [(0.05, False), (0.2, True)])
def test_a_line_is_too_long_by_the_pace_at_which_it_has_moved(clock, seconds_each, is_refused):
    line = lag.Line()
    for seconds in [30, *[seconds_each] * 9]:  # the first request of a process is slow
        with line.joined():
            clock.now += seconds
    with ExitStack() as waiting:
        for _ in range(100):
            waiting.enter_context(line.joined())
        assert admission.is_overloaded(line) == is_refused
