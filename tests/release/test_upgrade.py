"""What version 0.1.0 stored opens, whole, in today's code.

A real site of that version is filled through its public entrances. Today's code then migrates its
database and serves it.
"""

import io
import subprocess
import tarfile
from types import SimpleNamespace

import pytest
from django.conf import settings

from copilot.testing import Answer
from tests.support.fake_providers import Call
from tests.support.live_chat import LiveChat
from tests.support.servers import Site

pytestmark = [pytest.mark.release, pytest.mark.timeout(900)]

FIRST_RELEASE = "0381f77"
OWN_KEY = "sk-carlas-own-key"
EMAILS = "SELECT name, email FROM demo_customer ORDER BY id LIMIT 3"
BY_STATUS = "SELECT status, COUNT(*) AS invoices FROM demo_invoice GROUP BY status ORDER BY status"
FILTER = {
    "name": "status",
    "type": "select",
    "source": {"tool": "query_db", "args": {"sql": "SELECT DISTINCT status FROM demo_invoice"}},
}
OPERATORS_WORK = """
from django.contrib.auth.models import Group, User
from mcp_tools.policy.models import ToolRule
from usage.models import QuotaRule

reps = Group.objects.get(name="Sales reps")
ToolRule.objects.create(pattern="demo.list_payment", group=reps, effect="deny")
QuotaRule.objects.create(scope="user", user=User.objects.get(username="bruno"), max_tokens=1)
for name in ("viewer", "stranger"):
    User.objects.create_user(name).groups.add(reps)
"""


class User(LiveChat):
    def json(self, method, path, body=None, **query):
        response = self.http.request(method, path, json=body, params=query)
        assert response.status_code == 200, response.text
        return response.json()

    def decide(self, card):
        body = {"confirm": {"id": card["id"], "approved": True}}
        return self._stream("POST", "/embed/v1/chat", json=body).rest().data("confirm_result")[0]

    def figures(self, dashboard, **query):
        widgets = self.json("GET", f"{dashboard}/render", **query)["widgets"]
        return [widget["block"]["rows"] if "block" in widget else widget for widget in widgets]

    def tools(self):
        return {tool["name"] for tool in self.json("GET", "/embed/v1/tools")["tools"]}


@pytest.fixture(scope="module", params=["sqlite", "postgresql"])
def upgraded(request, tmp_path_factory, fake_provider_server):
    provider, folder = fake_provider_server, tmp_path_factory.mktemp("upgrade")
    provider.reset()
    archive = subprocess.run(
        ["git", "archive", FIRST_RELEASE], cwd=settings.BASE_DIR, capture_output=True, check=True
    )
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(folder / "old", filter="data")
    database = f"sqlite:///{folder}/db.sqlite3"
    if request.param == "postgresql":
        database = request.getfixturevalue("postgres").create_database()
    environment = provider.settings | {"COPILOT_PROVIDER_URLS": f"openai={provider.origin}/openai"}
    old = Site(folder, database, "config.settings", environment, root=folder / "old")
    site = Site(folder, database, "config.settings", environment)
    try:
        old.manage("migrate")
        old.manage("seed_demo", "--scale=0.2")
        old.python(OPERATORS_WORK)
        names = ("manager", "carla", "bruno", "viewer")
        tokens = {name: old.manage("issue_mcp_token", name).stdout.strip() for name in names}
        stored = fill(users_at(old.serve().url, tokens), provider)
        old.close()
        site.manage("migrate")
        url = site.serve().url
        yield SimpleNamespace(site=site, **vars(users_at(url, tokens)), **stored)
    finally:
        old.close()
        site.close()


def users_at(url, tokens):
    return SimpleNamespace(**{name: User(url, token) for name, token in tokens.items()})


def fill(users, provider):
    """Use every feature of 0.1.0, and return what it answered."""
    manager, carla = users.manager, users.carla
    provider.queue(Call("query_db", {"sql": EMAILS}), Call("show_table", {}), "Three of them.")
    [table] = manager.send("emails").rest().blocks
    provider.queue("You are welcome.")
    manager.send("emails", "Thanks").rest()

    listed = carla.json("POST", "/embed/v1/tool-call", {"name": "demo.list_deal"})["result"]
    cards = []
    for deal in listed["rows"][:2]:
        change = {"id": deal["id"], "name": f"Renamed {deal['id']}"}
        provider.queue(Call("demo__update_deal", change), "Approve it.")
        cards += carla.send("cards").rest().blocks
    assert carla.decide(cards[0])["status"] == "applied"
    provider.queue(Call("query_db", {"sql": EMAILS}), Call("save_memory", {"text": "Euros"}), "OK.")
    carla.send("cards").rest()

    spec = {"type": "bar", "title": "By status", "sql": BY_STATUS}
    widget = carla.json("POST", "/embed/v1/widgets", spec)
    carla.json("POST", "/embed/v1/favorites", {"title": "Kept", "block": spec})
    board = {"title": "Hers", "layout": [{"widgetId": widget["id"]}], "filters": [FILTER]}
    dashboard = f"/embed/v1/dashboards/{carla.json('POST', '/embed/v1/dashboards', board)['id']}"
    [reps] = carla.json("GET", "/embed/v1/share-targets")["groups"]
    carla.json("PUT", f"{dashboard}/share", {"groups": [reps["id"]]})
    users.viewer.figures(dashboard)

    choice = {"provider": "openai", "model": "gpt-6-luna", "apiKey": OWN_KEY, "consent": True}
    carla.json("PUT", "/api/copilot/provider-config", choice)
    provider.queue("This spends his quota.")
    users.bruno.send("spent").rest()
    return {
        "email": table["rows"][0][1],
        "cards": cards,
        "dashboard": dashboard,
        "figures": carla.figures(dashboard),
        "paid": carla.figures(dashboard, values='{"status": "paid"}'),
        "transcripts": [manager.transcript("emails"), carla.transcript("cards")],
    }


def is_within(old, new):
    """Today's answers may have more keys, and lose none. Migrations rewrite a spec's SQL."""
    if isinstance(old, dict):
        kept = old.keys() - {"version", "sql"}
        return old.keys() <= new.keys() and all(is_within(old[key], new[key]) for key in kept)
    if isinstance(old, list):
        return len(old) == len(new) and all(map(is_within, old, new))
    return old == new


def test_conversations_open_whole_with_the_old_tokens(upgraded):
    now = [upgraded.manager.transcript("emails"), upgraded.carla.transcript("cards")]
    assert is_within(upgraded.transcripts, now), now


def test_a_pending_card_can_be_approved_and_an_applied_one_runs_no_more(upgraded):
    applied, pending = map(upgraded.carla.decide, upgraded.cards)
    assert (applied["ok"], applied["status"]) == (False, "applied")
    assert (pending["ok"], pending["status"]) == (True, "applied")
    renamed = "SELECT COUNT(*) FROM demo_deal WHERE name LIKE 'Renamed%'"
    assert upgraded.site.rows(renamed) == [(2,)]


def test_widgets_filters_favourites_and_shares_give_the_same_figures(upgraded):
    carla, dashboard = upgraded.carla, upgraded.dashboard
    assert carla.figures(dashboard) == upgraded.figures
    assert carla.figures(dashboard, values='{"status": "paid"}') == upgraded.paid
    assert [row[0] for row in upgraded.paid[0]] == ["paid"]
    assert upgraded.viewer.figures(dashboard) == [[]]  # it runs, and the viewer has no customers
    [favorite] = carla.json("GET", "/embed/v1/favorites")["favorites"]
    run = carla._stream("POST", f"/embed/v1/favorites/{favorite['id']}/run").rest()
    assert [block["rows"] for block in run.blocks] == upgraded.figures


def test_an_own_key_still_pays_and_a_memory_is_still_told(upgraded, fake_provider_server):
    fake_provider_server.queue("Hello.")
    assert upgraded.carla.send("new").rest().text == "Hello."
    request = fake_provider_server.requests[-1]
    assert request.key == OWN_KEY
    assert "Euros" in str(request.body)


def test_tool_rules_and_quota_rules_hold(upgraded):
    assert "demo__list_payment" in upgraded.manager.tools() - upgraded.bruno.tools()
    [failure] = upgraded.bruno.send("more").rest().data("error")
    assert failure["code"] == "quota_exceeded"


def test_users_who_are_not_staff_keep_what_they_had_used_and_gain_nothing(upgraded):
    granted = upgraded.site.rows(
        "SELECT u.username, p.codename FROM auth_user_user_permissions g"
        " JOIN auth_user u ON u.id = g.user_id JOIN auth_permission p ON p.id = g.permission_id"
    )
    hers = "use_copilot write_sql see_queries own_dashboards share_dashboards use_memory"
    expected = {("carla", name) for name in [*hers.split(), "choose_provider"]}
    assert set(granted) == expected | {("viewer", "use_copilot")}


def test_an_old_turn_is_withheld_when_its_right_goes(upgraded):
    upgraded.site.python(
        "from django.contrib.auth.models import Group, Permission;"
        "unmask = Permission.objects.get(codename='view_contact_details');"
        "Group.objects.get(name='Sales managers').permissions.remove(unmask)"
    )
    transcript = upgraded.manager.transcript("emails")
    assert upgraded.email in str(upgraded.transcripts[0])
    assert upgraded.email not in str(transcript)
    assert [Answer(turn["events"]).text for turn in transcript] == ["", ""]
