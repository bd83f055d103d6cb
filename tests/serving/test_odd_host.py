"""Under plain ASGI, with no `wrap`, no admin and no `dashboards`."""

from types import SimpleNamespace

import pytest

from copilot.testing import Answer
from tests.support.fake_providers import Call, Gate
from tests.support.live_chat import Stream
from tests.support.servers import Site

pytestmark = pytest.mark.live

SET_UP = """
from django.core.management import call_command
call_command("migrate")
call_command("migrate", database="depot")
Member.objects.create(email="mo@example.com")
for depot in ("north", "south"):
    Stock.objects.create(depot=depot, article=7, worth="1.50", counted_at="2026-03-31 22:00")
"""
ROW = {"depot": "north", "article": 7, "worth": "1.50", "counted_at": "2026-03-31T22:00:00"}


@pytest.fixture(scope="module")
def site(tmp_path_factory, fake_provider_server):
    folder = tmp_path_factory.mktemp("odd-host")
    site = Site(folder, "", "tests.odd_host.settings", fake_provider_server.settings)
    site.python(SET_UP)
    yield site
    site.close()


@pytest.fixture(scope="module")
def token(site):
    return site.token("mo@example.com")


@pytest.fixture(scope="module")
def prefix(site):
    server = site.serve("plain-daphne")
    return SimpleNamespace(url=f"{server.url}/tools/ai")


def test_a_turn_streams_and_reads_the_other_database(prefix, chat_at, fake_provider):
    chat, gate = chat_at(prefix), Gate()
    calls = [
        Call("depot__list_stock", {"filters": {"counted_at__gte": "2026-03-31T21:00"}}),
        Call("depot__get_stock", {"id": ["north", 7]}),
        Call("query_db", {"sql": "SELECT SUM(worth) AS worth FROM odd_host_stock"}),
    ]
    fake_provider.queue(calls, ["One ", gate, "row."])
    stream = chat.send("c").until("One ")
    gate.open()
    listed, got, summed = stream.rest().results
    assert (listed["rows"], got, summed["rows"]) == ([ROW], ROW, [["1.50"]])
    assert Answer(chat.transcript("c")[0]["events"]).text == "One row."


def test_a_change_is_approved(prefix, chat_at, fake_provider):
    chat = chat_at(prefix)
    fake_provider.queue(Call("depot__update_stock", {"id": ["north", 7], "worth": 2}), "Approve?")
    [card] = chat.send("change").rest().blocks
    decision = {"confirm": {"id": card["id"], "approved": True}}
    [outcome] = (
        Stream(chat.http.post("/embed/v1/chat", json=decision)).rest().data("confirm_result")
    )
    assert outcome["status"] == "applied"


def test_simultaneous_turns_share_a_default_sqlite(prefix, chat_at, fake_provider):
    chat = chat_at(prefix)
    fake_provider.answer = "Hello."
    streams = [chat.send(f"c{n}") for n in range(4)]
    assert {stream.rest().text for stream in streams} == {"Hello."}


def test_the_other_routes_answer(prefix, chat_at):
    chat = chat_at(prefix)
    for path in ["/embed/v1/tools", "/embed/chat/", "/api/copilot/usage", "/api/readiness"]:
        assert chat.http.get(path).status_code == 200, path
