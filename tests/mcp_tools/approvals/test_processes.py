"""At most once, over real server processes."""

import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import httpx2
import pytest

from tests.support.live_cards import approve, call_tool, client_of
from tests.support.services import wait_until

SET_UP = """
import mcp_tools
from django.db import connections
with connections["books"].schema_editor() as editor:
    editor.create_model(Entry)
print(mcp_tools.issue_token(User.objects.get(username="ana")))
"""


class Host:
    def __init__(self, site):
        self.site, self.token = site, site.python(SET_UP)
        self.servers = [site.serve("daphne"), site.serve("gunicorn")]
        self.clients = [self.client_of(server) for server in self.servers]
        self.customer = call_tool(self.clients[0], "demo.list_customer", limit=1)["rows"][0]["id"]

    def client_of(self, server):
        return client_of(server, Authorization=f"Bearer {self.token}")

    def new_contact(self, client, name):
        args = {"customer": self.customer, "name": name, "email": "a@b.example", "job_title": "CEO"}
        return call_tool(client, "demo.create_contact", **args)["confirm"]

    def payment(self, client, name):
        return call_tool(client, "bank.pay", name=name)["confirm"]

    def new_entry(self, client, name):
        return call_tool(client, "host.create_entry", name=name)["confirm"]

    def many_contacts(self, client, name):
        """Two rows, of which the second leaves the trace."""
        sql = (
            f"SELECT {self.customer} AS customer, name, 'a@b.example' AS email, 'CEO' AS job_title"
            f" FROM (SELECT 1 AS n, 'before-{name}' AS name UNION SELECT 2, '{name}') t ORDER BY n"
        )
        args = {"model": "demo.contact", "action": "create", "sql": sql}
        return call_tool(client, "write_rows", **args)["confirm"]

    def undo(self, client, name):
        """It gives two contacts their names back, of which the second leaves the trace."""
        assert approve(client, self.many_contacts(client, name))["ok"]
        sql = f"SELECT id, 'x' AS name FROM demo_contact WHERE name LIKE '%{name}' ORDER BY id"
        card = call_tool(client, "write_rows", model="demo.contact", action="update", sql=sql)
        assert approve(client, card["confirm"])["ok"]
        (self.site.folder / "trace").write_text("")
        return client.post(f"/embed/v1/cards/{card['confirm']['id']}/undo").json()["confirm"]

    def rows(self, name):
        tools = ["demo.list_contact", "host.list_entry"]
        return sum(call_tool(self.clients[0], t, filters={"name": name})["total"] for t in tools)

    def traces(self, name):
        trace = self.site.folder / "trace"
        return trace.read_text().split().count(name) if trace.exists() else 0

    def crash_while_approving(self, **proposals):
        """Hold each write half way, in the order given, and then kill their server."""
        server = self.site.serve()
        holds = [self.site.folder / f"hold-{name}" for name in proposals]
        with self.client_of(server) as client, ThreadPoolExecutor() as pool:
            cards = {name: propose(client, name) for name, propose in proposals.items()}
            approvals = []
            for (name, card), hold in zip(cards.items(), holds, strict=True):
                hold.touch()
                approvals.append(pool.submit(approve, client, card, name))
                wait_until(partial(self.traces, name), "the write to start")
            server.kill()
            assert all(isinstance(one.exception(), httpx2.TransportError) for one in approvals)
        for hold in holds:
            hold.unlink()
        return cards


@pytest.fixture(scope="module")
def host(new_module_site):
    settings = f"{__package__}.host.settings"
    host = Host(new_module_site(DJANGO_SETTINGS_MODULE=settings, COPILOT_WSGI_STREAMS=30))
    yield host
    for client in host.clients:
        client.close()


@pytest.mark.parametrize("kind", ["new_contact", "new_entry", "payment", "many_contacts", "undo"])
def test_fifty_simultaneous_approvals_over_two_processes_write_once(host, kind):
    card = getattr(host, kind)(host.clients[0], kind)
    together = threading.Barrier(50)

    def race(number):
        together.wait()
        # Each in a conversation of its own, or the conversation's lease would keep them apart.
        return approve(host.clients[number % 2], card, f"{kind}-{number}")

    with ThreadPoolExecutor(50) as pool:
        results = list(pool.map(race, range(50)))
    assert Counter(result["ok"] for result in results) == {True: 1, False: 49}
    assert {result["status"] for result in results} <= {"applied", "running"}
    assert host.traces(kind) == 1
    assert host.rows(kind) == (kind != "payment")


def test_of_two_cards_for_one_row_approved_at_once_one_is_stale(host):
    key = call_tool(host.clients[0], "demo.list_contact", limit=1)["rows"][0]["id"]
    cards = [
        call_tool(client, "demo.update_contact", id=key, name=name)["confirm"]
        for client, name in zip(host.clients, ["first", "second"], strict=True)
    ]
    with ThreadPoolExecutor() as pool:
        results = pool.map(approve, host.clients, cards, ["one", "two"])
    assert sorted(result["status"] for result in results) == ["applied", "stale"]


@pytest.mark.parametrize("kind", ["many_contacts", "undo"])
def test_many_rows_killed_half_way_leave_none_and_are_written_once_when_approved_again(host, kind):
    name = f"killed_{kind}"
    card = host.crash_while_approving(**{name: getattr(host, kind)})[name]
    assert (host.traces(f"before-{name}"), host.rows(f"before-{name}")) == (1, 0)
    assert [approve(client, card, f"again-{kind}")["ok"] for client in host.clients] == [
        True,
        False,
    ]
    assert (host.rows(f"before-{name}"), host.rows(name)) == (1, 1)


@pytest.fixture(scope="module")
def crashed(host):
    # The ORM write comes last, since on SQLite it holds the only lock.
    return host.crash_while_approving(lost=host.payment, killed=host.new_contact)


def test_an_orm_write_killed_before_its_commit_is_made_once_when_approved_again(host, crashed):
    assert host.rows("killed") == 0
    assert [approve(client, crashed["killed"])["ok"] for client in host.clients] == [True, False]
    assert host.rows("killed") == 1


def test_any_other_write_that_is_killed_has_an_unknown_outcome_and_never_runs_again(host, crashed):
    assert not approve(host.clients[0], crashed["lost"])["ok"]
    call_tool(host.clients[0], "clock.pass_the_time_limit")
    assert approve(host.clients[0], crashed["lost"])["status"] == "unknown"
    assert approve(host.clients[1], crashed["lost"])["message"].startswith("Outcome unknown")
    assert host.traces("lost") == 1
