"""django-helpdesk in a project from `startproject`, with the three lines and nothing else."""

import json
import os
import subprocess
import sys
from importlib.util import find_spec

import httpx2
import pytest

from tests.support.fake_providers import Call
from tests.support.servers import Site

pytestmark = [
    pytest.mark.live,
    pytest.mark.skipif(not find_spec("helpdesk"), reason="needs django-helpdesk"),
]

HELPDESK_SETTINGS = """
INSTALLED_APPS += ["django.contrib.sites", "django.contrib.humanize", "rest_framework", "helpdesk"]
SITE_ID = 1
HELPDESK_TEAMS_MODE_ENABLED = False
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
MIGRATION_MODULES = {"helpdesk": None}  # its own history takes longer than all of these tests
"""
HELPDESK_URLS = """
from django.urls import include
urlpatterns.append(path("", include("helpdesk.urls")))
"""
OUR_SETTINGS = """
INSTALLED_APPS = ["copilot", "dashboards", "usage", "mcp_tools", *INSTALLED_APPS]
MCP_TOOLS_ADMIN = "write"
"""
OUR_URLS = """
urlpatterns.insert(0, path("copilot/", include("copilot.urls")))
"""
RECORDS = """
from django.core.management import call_command
call_command("migrate", run_syncdb=True, verbosity=0)
sam = User.objects.create_user("sam", password="secret", is_staff=True)
may = ["view_queue", "view_ticket", "change_ticket"]
sam.user_permissions.set(Permission.objects.filter(codename__in=may))
root = User.objects.create_superuser("root", password="secret")
queue = Queue.objects.create(title="Support", slug="support", email_box_pass="hunter2")
for title, status in [("Printer on fire", 1), ("VPN is down", 1), ("New mouse", 4)]:
    ticket = Ticket.objects.create(
        queue=queue, title=title, status=status, submitter_email="pat@client.com", assigned_to=root
    )
FollowUp.objects.create(ticket=ticket, comment="For staff only")
"""


@pytest.fixture(scope="module")
def server(tmp_path_factory, fake_provider_server):
    folder = tmp_path_factory.mktemp("helpdesk")
    subprocess.run([sys.executable, "-m", "django", "startproject", "desk", folder], check=True)
    with (folder / "desk/settings.py").open("a") as settings:
        settings.write(HELPDESK_SETTINGS + OUR_SETTINGS)
    with (folder / "desk/urls.py").open("a") as urls:
        urls.write(HELPDESK_URLS + OUR_URLS)
    path = os.pathsep.join([str(folder), *filter(None, [os.environ.get("PYTHONPATH")])])
    site = Site(folder, "", "desk.settings", {"PYTHONPATH": path, **fake_provider_server.settings})
    site.python(RECORDS)
    yield site.serve("runserver")
    site.close()


class Browser(httpx2.Client):
    """Signs in to the admin, and gets its token as the launcher does."""

    def sign_in(self, username):
        self.get("/admin/login/")
        form = {"username": username, "password": "secret"}
        self.post("/admin/login/", data=form | {"csrfmiddlewaretoken": self.cookies["csrftoken"]})
        csrf = {"X-CSRFToken": self.cookies["csrftoken"]}
        token = self.post("/copilot/embed/session", headers=csrf).json()["token"]
        self.headers["Authorization"] = f"Bearer {token}"

    def chat(self, event_type, **body):
        lines = self.post("/copilot/embed/v1/chat", json=body).text.splitlines()
        events = [json.loads(line[6:]) for line in lines if line.startswith("data: {")]
        return [event["data"] for event in events if event["type"] == event_type]

    def tools(self):
        return [tool["name"] for tool in self.get("/copilot/embed/v1/tools").json()["tools"]]

    def call(self, name, /, **args):
        return self.post("/copilot/embed/v1/tool-call", json={"name": name, "args": args}).json()


@pytest.fixture
def browser(server):
    with Browser(base_url=server.url, timeout=90, trust_env=False) as client:
        yield client


def test_a_staff_user_gets_an_answer_from_what_they_may_see(browser, fake_provider):
    browser.sign_in("sam")
    assert "/copilot/" in browser.get("/admin/").text
    assert {name for name in browser.tools() if "__" in name} == {
        *("helpdesk__list_queue", "helpdesk__get_queue"),
        *("helpdesk__list_ticket", "helpdesk__get_ticket", "helpdesk__update_ticket"),
    }
    sql = (
        "SELECT q.title, t.submitter_email, COUNT(*) OVER () FROM helpdesk_ticket t "
        "JOIN helpdesk_queue q ON q.id = t.queue_id WHERE t.status = 1"
    )
    fake_provider.queue(
        Call("query_db", {"sql": sql}),
        Call("query_db", {"sql": "SELECT comment FROM helpdesk_followup"}),
        Call("helpdesk__list_queue", {}),
        "Two are open.",
    )
    counted, forbidden, queues = browser.chat("tool_use_end", message="How many tickets are open?")
    assert counted["result"]["rows"] == [["Support", "pat@***", 2]] * 2
    assert (forbidden["ok"], queues["result"]["total"]) == (False, 1)
    sent = json.dumps(fake_provider.requests[-1].body)
    assert not any(hidden in sent for hidden in ("hunter2", "client.com", "For staff only"))


def test_a_staff_user_makes_an_approved_change(browser, fake_provider):
    browser.sign_in("sam")
    before = browser.call("helpdesk.get_ticket", id=3)["result"]
    fake_provider.queue(Call("helpdesk__update_ticket", {"id": 3, "priority": 1}), "Approve it?")
    (card,) = browser.chat("block", message="Make the mouse ticket critical")
    assert card["title"] == "Change Ticket “New mouse”"
    assert [(f["k"], f.get("before"), f["v"]) for f in card["fields"][1:]] == [("priority", 3, 1)]
    assert browser.call("helpdesk.get_ticket", id=3)["result"] == before

    (decision,) = browser.chat("confirm_result", confirm={"id": card["id"], "approved": True})
    assert decision["status"] == "applied"
    after = browser.call("helpdesk.get_ticket", id=3)["result"]
    assert {name for name in after if after[name] != before[name]} - {"modified"} == {"priority"}
    assert "Changed Priority" in browser.get("/admin/helpdesk/ticket/3/history/").text
    assert "pat@client.com" in browser.get("/admin/helpdesk/ticket/3/change/").text
    assert not browser.call("helpdesk.delete_ticket", id=3)["ok"]


def test_every_one_of_its_admins_works_for_a_superuser(browser, server):
    browser.sign_in("root")
    lists = [name for name in browser.tools() if "__list_" in name]
    assert len(lists) >= 15
    assert [name for name in lists if not browser.call(name, limit=1)["ok"]] == []
    card = browser.call("helpdesk.create_ticket", title="Coffee", queue=1, status=3)["result"]
    (decision,) = browser.chat(
        "confirm_result", confirm={"id": card["confirm"]["id"], "approved": True}
    )
    assert decision["status"] == "applied"
    assert "Traceback" not in server.log()
