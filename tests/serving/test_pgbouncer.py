"""The site and its commands, with a real PgBouncer in transaction mode before the database."""

import csv
import json

import pytest
from django.core.management import get_commands

from tests.serving.conftest import UNLIMITED
from tests.support.fake_providers import Call, json_reply
from tests.support.live_chat import Stream
from tests.support.services import pgbouncer

APPS = ("copilot", "dashboards", "mcp_tools", "usage")
# All of them in one process, since starting one takes longer than running them.
RUN_COMMANDS = """
import io, json
from django.core.management import call_command
def run(*arguments):
    call_command(*arguments, stdout=(out := io.StringIO()))
    return out.getvalue()
print(json.dumps({arguments[0]: run(*arguments) for arguments in %r}))
"""


@pytest.fixture(scope="module")
def site(request, database_vendor, new_module_site, fake_provider_server):
    if database_vendor != "postgresql":
        pytest.skip("PgBouncer serves PostgreSQL")
    postgres = request.getfixturevalue("postgres")
    urls = f"openrouter={fake_provider_server.url}"
    site = new_module_site(**fake_provider_server.settings, **UNLIMITED, COPILOT_PROVIDER_URLS=urls)
    with pgbouncer(postgres) as port:
        site.connect_through(site.database_url.replace(f":{postgres.port}/", f":{port}/"))
        yield site


@pytest.fixture(scope="module")
def server(site):
    return site.serve()


@pytest.fixture(scope="module")
def token(site):
    return site.token("admin")


def test_the_pool_really_loses_what_a_session_holds(site):
    code = "list(InvoiceLine.objects.iterator(10))"
    assert "does not exist" in site.manage("shell", "--command", code, check=False).stderr


def test_questions_are_answered_and_a_change_is_approved(site, server, chat_at, fake_provider):
    chat = chat_at(server)
    [(lines, deal)] = site.rows(
        "SELECT count(*), (SELECT min(id) FROM demo_deal) FROM demo_invoiceline"
    )
    fake_provider.queue(
        [
            Call("query_db", {"sql": "SELECT count(*) AS n FROM demo_invoiceline"}),
            Call("query_metrics", {"model": "demo.InvoiceLine", "measures": ["count"]}),
            Call("demo__update_deal", {"id": deal, "name": "Pooled"}),
        ],
        "Approve?",
    )
    answer = chat.send("pooled").rest()
    counts = [
        json.loads(message["content"]) for message in fake_provider.requests[-1].messages[-3:-1]
    ]
    assert [list(result["rows"][0]) for result in counts] == [[lines], [lines]]

    decision = {
        "conversationId": "pooled",
        "confirm": {"id": answer.blocks[0]["id"], "approved": True},
    }
    Stream(chat.http.post("/embed/v1/chat", json=decision)).rest()
    assert site.rows("SELECT count(*) FROM demo_deal WHERE name = 'Pooled'") == [(1,)]


def test_more_turns_run_at_once_than_the_pool_has_connections(server, chat_at, fake_provider):
    chat, fake_provider.answer = chat_at(server), "Hello."
    streams = [chat.send(f"c{n}") for n in range(8)]
    assert {stream.rest().text for stream in streams} == {"Hello."}


@pytest.mark.parametrize(
    "source",
    [
        {"tool": "query_db", "args": {"sql": "SELECT id FROM demo_invoice ORDER BY id"}},
        {"tool": "demo.list_invoice", "args": {"fields": ["id"], "order_by": ["id"]}},
    ],
    ids=["sql", "list"],
)
def test_an_export_has_every_row(site, server, chat_at, source):
    block = {"type": "table", "title": "Invoices", "source": source}
    response = chat_at(server).http.post("/embed/v1/blocks/export", json={"block": block})
    expected = [[str(id)] for (id,) in site.rows("SELECT id FROM demo_invoice ORDER BY id")]
    assert len(expected) > 200, "too few for a second fetch"
    assert list(csv.reader(response.text.splitlines()))[1:] == expected


def test_every_command_runs(site, fake_provider, tmp_path):
    questions = tmp_path / "questions.csv"
    questions.write_text("question,expect\nHello,reply\n")
    prices = {"prompt": "0", "completion": "0"}
    listing = {"id": "new/one:free", "supported_parameters": ["tools"], "pricing": prices}
    fake_provider.queue(json_reply({"data": [listing]}))
    fake_provider.answer = "Hello."
    commands = [
        ["migrate"],
        ["copilot_refresh_models"],
        ["copilot_verify_models"],
        ["copilot_ask", "ana", "Anyone there?"],
        ["copilot_eval", str(questions), "--user=ana"],
        ["issue_mcp_token", "ana"],
        ["list_mcp_tokens"],
        ["mcp_access", "ana"],
        ["revoke_mcp_token", "--user=ana"],
        ["check_widgets"],
        ["send_subscriptions"],
        ["copilot_rotate_keys"],
        ["decay_learnings"],
        ["rollup_usage"],
        ["prune_usage"],
        ["prune_copilot"],
        ["export_copilot_data", "ana"],
        ["erase_copilot_data", "ana", "--noinput"],
    ]
    ours = {name for name, app in get_commands().items() if app in APPS}
    assert ours - {name for name, *_ in commands} == {"copilot_download_model"}  # it has no query

    printed = json.loads(site.python(RUN_COMMANDS % commands).splitlines()[-1])

    turns = json.loads(printed["export_copilot_data"])["copilot.Turn"]
    assert [turn["message"] for turn in turns] == ["Anyone there?"]
    assert site.rows("SELECT id FROM copilot_turn WHERE message = 'Anyone there?'") == []
