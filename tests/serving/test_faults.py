"""On PostgreSQL with a pool of five, whichever database the other tests use."""

import psutil
import psycopg
import pytest

from copilot.testing import Answer
from tests.serving.conftest import UNLIMITED
from tests.support.fake_providers import Call, Gate
from tests.support.services import wait_until

ENDLESS = "SELECT COUNT(*) FROM " + ", ".join(f"demo_invoiceline {name}" for name in "abcdef")


@pytest.fixture(scope="module")
def site(new_module_site, fake_provider_server):
    settings = {**fake_provider_server.settings, **UNLIMITED}
    return new_module_site("postgresql", "tests.serving.host.settings", DB_POOL_SIZE=5, **settings)


@pytest.fixture(scope="module")
def server(site):
    return site.serve(MCP_TOOLS_TIMEOUT_MS=3000)


def query(site, sql):
    with psycopg.connect(site.database_url, autocommit=True) as direct:
        return direct.execute(sql).fetchone()[0]


def page_loads(chat):
    """A page that needs the database: the admin's sign-in, refusing a stranger."""
    token = chat.http.get("/admin/login/").cookies["csrftoken"]
    form = {"csrfmiddlewaretoken": token, "username": "nobody", "password": "x"}
    return "correct username and password" in chat.http.post("/admin/login/", data=form).text


def test_twenty_slow_chats_hold_no_connection_and_no_thread(server, chat_at, fake_provider):
    chat, gate = chat_at(server), Gate()
    fake_provider.answer = ["Wait ", gate, "over."]
    streams = [chat.send(f"slow-{n}").until("Wait ") for n in range(20)]
    assert page_loads(chat)
    assert psutil.Process(server.process.pid).num_threads() < 20
    gate.open()
    assert {stream.rest().text for stream in streams} == {"Wait over."}


def test_after_a_hundred_turns_the_pool_is_whole(site, server, chat_at, fake_provider):
    chat = chat_at(server)
    fake_provider.answer = lambda request: (
        "Done." if request.messages[-1]["role"] == "tool" else Call("demo__list_team")
    )
    for batch in range(10):
        streams = [chat.send(f"many-{batch}-{n}") for n in range(10)]
        assert all(stream.rest().data("tool_use_end")[0]["ok"] for stream in streams)
    assert page_loads(chat)
    busy = "SELECT COUNT(*) FROM pg_stat_activity WHERE state LIKE 'idle in transaction%'"
    assert query(site, busy) == 0


def test_a_hung_query_is_cancelled_and_its_connection_comes_back(site, server, chat_at):
    chat = chat_at(server)
    call = {"name": "query_db", "args": {"sql": ENDLESS}}
    assert chat.http.post("/embed/v1/tool-call", json=call).json()["result"]["error"] == "timeout"
    sessions = "pg_stat_activity WHERE datname = current_database()"
    at_work = f"SELECT COUNT(*) FROM {sessions} AND state != 'idle'"
    wait_until(lambda: query(site, at_work) == 1, "the query to end", timeout=20)
    assert page_loads(chat)


def test_a_hung_tool_is_abandoned_and_cannot_commit_afterwards(site, server, chat_at):
    call = {"name": "host.add_team_late", "args": {}}
    assert not chat_at(server).http.post("/embed/v1/tool-call", json=call).json()["ok"]
    (site.folder / "go").touch()
    wait_until((site.folder / "tried").exists, "the tool to write")
    assert query(site, "SELECT COUNT(*) FROM demo_team WHERE name = 'Late'") == 0


def test_a_restart_of_postgresql_heals_without_one_of_ours(
    server, chat_at, fake_provider, postgres
):
    chat, gate = chat_at(server), Gate()
    fake_provider.queue(["Before ", gate, "and after."], "Again.")
    stream = chat.send("restart").until("Before ")
    postgres.restart()
    gate.open()
    assert stream.rest().types[-1] == "message_end"
    assert chat.send("restart").rest().text == "Again."
    assert Answer(chat.transcript("restart")[0]["events"]).text == "Before and after."


def test_fifty_hung_calls_end_at_the_deadline_and_a_killed_worker_loses_nothing(
    site, server, chat_at, fake_provider
):
    hurried = site.serve(COPILOT_REQUEST_DEADLINE_MS=6000)
    chat, survivor = chat_at(hurried), chat_at(server)
    fake_provider.queue("Warm.")
    chat.send("warm").rest()
    fake_provider.answer = [Gate()]
    streams = [chat.send(f"hung-{n}") for n in range(50)]
    assert page_loads(chat)
    assert {stream.rest().data("error")[0]["code"] for stream in streams} == {"timeout"}
    fake_provider.wait_for(lambda: all(request.hung_up for request in fake_provider.requests[1:]))

    # Room for one turn, so the next is refused for as long as the dead one's call holds it.
    spent = query(
        site, "SELECT SUM(prompt_tokens + completion_tokens) FROM copilot_usage_modelcall"
    )
    site.python(
        "QuotaRule.objects.create(scope='global', period='total', action='block', "
        f"max_tokens={spent} + 50_000)"
    )
    fake_provider.queue(Call("demo__list_team"), ["Half ", Gate()], "Back.")
    dead = chat.send("killed", "Remember me").until("Half ")
    saved = "SELECT COUNT(*) FROM copilot_turn WHERE events LIKE '%Half %'"
    wait_until(lambda: query(site, saved), "the heartbeat to store the text")
    hurried.kill()
    open_calls = "SELECT COUNT(*) FROM copilot_usage_modelcall WHERE outcome = 'open'"
    assert query(site, open_calls) == 1
    assert survivor.send("killed").response.status_code == 409

    ending = survivor.rejoin("killed", dead.events[-1]["seq"]).rest()
    assert (ending.types, ending.data("error")[0]["code"]) == (
        ["error", "message_end"],
        "interrupted",
    )
    assert survivor.send("killed").rest().text == "Back."
    assert survivor.transcript("killed")[0]["message"] == "Remember me"
    assert query(site, open_calls) == 0
