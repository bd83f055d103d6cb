"""A real Redis stops answering, dies and comes back, under a server that uses it."""

import json
import signal

from tests.support.fake_providers import Gate
from tests.support.services import free_port, redis_server

WRITTEN = json.dumps({"questions": ["What is overdue?"]})


def state(chat):
    """What readiness says of Redis, and whether the model wrote the suggestions."""
    ready = chat.http.get("/api/readiness", timeout=10)
    suggested = chat.http.post("/embed/v1/suggestions", json={}, timeout=10)
    assert (ready.status_code, suggested.status_code) == (200, 200)
    assert suggested.json()["chips"]
    return ready.json()["checks"]["redis"], suggested.json()["isWritten"]


def test_the_site_degrades_keeps_its_limits_and_recovers(site, chat_at, fake_provider, tmp_path):
    port, gate = free_port(), Gate()
    limits = {"COPILOT_CONCURRENT_TURNS": 1, "COPILOT_TURNS_PER_MINUTE": 2}
    with redis_server(tmp_path, port) as (redis, url):
        chat = chat_at(site.serve(REDIS_URL=url, **limits))
        fake_provider.queue(WRITTEN, ["One ", gate, "two."], "Three.", WRITTEN)
        assert state(chat) == ("ok", True)
        stream = chat.send("first").until("One ")
        redis.send_signal(signal.SIGSTOP)
        assert state(chat) == ("degraded", False)

    assert state(chat) == ("degraded", False)
    assert chat.send("at-once").response.status_code == 429
    gate.open()
    assert stream.rest().text == "One two."
    assert chat.send("second").rest().text == "Three."
    assert chat.send("third").response.status_code == 429
    assert len(fake_provider.requests) == 3  # no call for suggestions that could not be kept

    with redis_server(tmp_path, port):
        assert state(chat) == ("ok", True)
