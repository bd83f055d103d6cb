"""Uses every feature of a site that runs 0.1.0, through the entrances that its docs describe."""

import io
import json
import re
import time
from types import SimpleNamespace

import jwt
from PIL import Image

from tests.release.clients import Browser, User
from tests.support.fake_providers import Call, Gate, HttpError, Tokens, json_reply

OWN_KEY, SITE_KEY, OWN_SERVER_KEY = "sk-carlas-own", "sk-or-the-sites", "sk-viewers-own"
FREE_MODELS = ["first/model:free", "second/model:free"]
JWT = {"ISSUER": "https://id.example.com/", "AUDIENCE": "copilot", "SECRET": "s" * 32}

EMAILS = "SELECT name, email FROM demo_customer ORDER BY id LIMIT 3"
# In 0.1.0 LIKE ignored case and nulls sorted first, on both databases. Its rows depend on both.
BY_STATUS = """
    SELECT NULLIF(status, 'paid') AS unpaid, status, COUNT(*) AS invoices FROM demo_invoice
    WHERE number LIKE 'inv%' GROUP BY status ORDER BY 1
"""
STATUSES = "SELECT DISTINCT status FROM demo_invoice WHERE status LIKE '%P%' ORDER BY 1"
SPEC = {"type": "table", "title": "By status", "sql": BY_STATUS}
# With no `column`, each acted on the column of its own name.
FILTERS = [
    {"name": "status", "type": "select", "sql": STATUSES},
    {"name": "due_date", "type": "date_range"},
]

HOSTS_OWN_ROWS = """
reps = Group.objects.get(name="Sales reps")
for name in ("viewer", "stranger"):
    User.objects.create_user(name).groups.add(reps)
import json
print(json.dumps({"reps": reps.pk, **dict(User.objects.values_list("username", "pk"))}))
"""


def settings_for(provider):
    vendors = ",".join(f"{name}={provider.origin}/{name}" for name in ("openai", "openrouter"))
    return {
        **provider.settings,
        **{f"COPILOT_JWT_{name}": value for name, value in JWT.items()},
        "COPILOT_JWT_SIGNUP_GROUPS": "Sales reps",
        "COPILOT_PROVIDER_URLS": vendors,
        "COPILOT_PROVIDER_RETRIES": 0,
        "COPILOT_FREE_COOLDOWN_MS": 3_600_000,
        "COPILOT_ALLOWED_PRIVATE_HOSTS": "127.0.0.1",
    }


def prepare(project, provider):
    """What is done with commands, before the server starts."""
    free = {"supported_parameters": ["tools"], "pricing": {"prompt": "0", "completion": "0"}}
    provider.queue(json_reply({"data": [{"id": model, **free} for model in FREE_MODELS]}))
    provider.queue([Call("demo__list_team", {})], "From the terminal.")
    tokens = {name: [name] for name in ("manager", "carla", "bruno", "viewer")} | {
        "operator": ["admin", "--scopes=read,write,approve,admin"],
        "in_tenant": ["manager", "--tenant=north", "--days=30", "--name=North"],
        "revoked": ["stranger"],
    }
    _, _, ids, *secrets = project.manage(
        ["migrate"],
        ["seed_demo", "--scale=0.2"],
        ["shell", "--verbosity=0", "--command", HOSTS_OWN_ROWS],
        *(["issue_mcp_token", *arguments] for arguments in tokens.values()),
        ["revoke_mcp_token", "--user=stranger"],
        ["copilot_refresh_models"],
        ["copilot_ask", "manager", "Which teams are there?", "--conversation=terminal"],
    )
    secrets = dict(zip(tokens, secrets, strict=False))
    users = {name: User(project.url, secret) for name, secret in secrets.items()}
    return SimpleNamespace(ids=json.loads(ids), secrets=secrets, url=project.url, **users)


def fill(site, provider):
    """Adds to `site` the users that it signs in and the things that tests refer to."""
    for step in (_operate, _sign_in, _chat, _propose, _keep, _choose_providers):
        step(site, provider)


def leave_a_turn_running(site, provider):
    """As when the old server is stopped for the upgrade. The turn holds a part of a quota."""
    provider.queue([gate := Gate(), "Never sent."])
    site.running = site.operator.send("interrupted", "Still there?")
    gate.wait_until_reached()
    return gate


def _operate(site, provider):
    site.admin = admin = Browser(site.url, "admin")
    switches = {"max_steps": 6, "free_daily_limit": 40, "allow_public_signup": "on"}
    admin.add("copilot/preferences", openrouter_key=SITE_KEY, **switches)
    admin.add("copilot/preferences", tenant="north", max_tokens=777)
    admin.add("copilot_usage/modelprice", model="fake-model", prompt="2.5", completion="10")
    rule = {"period": "total", "action": "block"}
    admin.add("copilot_usage/quotarule", scope="user", user=site.ids["bruno"], max_tokens=9, **rule)
    admin.add("copilot_usage/quotarule", scope="global", max_tokens=10**7, pooled="on", **rule)
    denied = {"pattern": "demo.list_payment", "effect": "deny"}
    admin.add("copilot_mcp/toolrule", group=site.ids["reps"], **denied)
    minted = admin.add("copilot_mcp/token", user=site.ids["ana"], name="Minted")
    site.ana = User(site.url, re.search(r'value="(mcp_[^"]+)"', minted)[1])

    # The site is its own outside server, which it calls as Carla.
    server = {"name": "CRM", "url": f"{site.url}/mcp", "readOnlyTools": ["query_db"]}
    server["authHeader"] = f"Bearer {site.secrets['carla']}"
    assert site.operator.json("POST", "/api/admin/copilot/mcp-servers", server)["tools"]


def _sign_in(site, provider):
    site.anas_browser = Browser(site.url, "ana")
    site.launcher = User(site.url, site.anas_browser.launcher_token())
    claims = {"iss": JWT["ISSUER"], "aud": JWT["AUDIENCE"], "exp": time.time() + 3600}
    site.signed_up = User(site.url, jwt.encode(claims | {"sub": "dora"}, JWT["SECRET"]))


def _chat(site, provider):
    def turn(user, conversation, *replies, **body):
        provider.queue(*replies)
        answer = user.chat(**{"message": "Olá", "conversationId": conversation} | body)
        assert not answer.data("error"), answer.events
        return answer

    manager, carla = site.manager, site.carla
    emails = turn(manager, "emails", Call("query_db", {"sql": EMAILS}), Call("show_table", {}), "3")
    site.email = emails.blocks[0]["rows"][0][1]
    [end] = turn(manager, "emails", "You are welcome.").data("message_end")
    manager.json("POST", "/api/copilot/feedback", {"turnId": end["turnId"], "rating": "down"})
    manager.json("PATCH", "/embed/v1/conversations/terminal", {"title": "Teams", "archived": True})

    Image.new("RGB", (40, 30), "teal").save(picture := io.BytesIO(), "PNG")
    site.picture = picture.getvalue()
    upload = carla.http.post("/embed/v1/attachments", files={"file": ("a.png", site.picture)})
    site.attachment = upload.json()["id"]
    turn(carla, "picture", "It is teal.", attachments=[site.attachment])

    board = Call("show_dashboard", {"title": "Statuses", "filters": FILTERS[:1]})
    turn(carla, "notes", Call("show_table", {"sql": BY_STATUS}), board, "By status.")
    turn(carla, "notes", Call("save_memory", {"text": "Prefers euros"}), "Noted.")
    for _ in range(3):  # which is when a habit is learned
        carla.json("POST", "/api/copilot/feedback", {"action": "crm.close", "outcome": "approved"})

    turn(site.in_tenant, "north", "In the north.")
    turn(site.launcher, "launched", "From the launcher.")
    turn(site.signed_up, "welcome", "Welcome, Dora.")
    turn(site.bruno, "spent", ["This spends his quota.", Tokens(1000, 100)])


def _propose(site, provider):
    carla = site.carla
    deals = [row["id"] for row in carla.call("demo.list_deal")["rows"]]
    site.deals, site.cards = {}, {}

    def rename(name):
        site.deals[name] = deals.pop()
        return {"id": site.deals[name], "name": f"Renamed, {name}"}

    for name in ("applied", "rejected", "pending"):
        provider.queue(Call("demo__update_deal", rename(name)), "Approve it.")
        [site.cards[name]] = carla.send("cards").rest().blocks
    assert carla.decide(site.cards["applied"])["status"] == "applied"
    assert carla.decide(site.cards["rejected"], approved=False)["status"] == "rejected"

    items = [{"tool": "demo.update_deal", "args": rename(name)} for name in ("first", "second")]
    provider.queue(Call("confirm_action", {"items": items}), "Approve both.")
    [site.cards["several"]] = carla.send("cards").rest().blocks

    def first(tool, **filters):
        return site.manager.call(tool, filters=filters, limit=1)["rows"][0]

    site.task, site.invoice = first("demo.list_task"), first("demo.list_invoice", status="overdue")
    others = {
        "demo.create_contact": {"customer": site.invoice["customer"], "name": "Proposed"},
        "demo.delete_task": {"id": site.task["id"]},
        "demo.record_payment": {"invoice_number": site.invoice["number"], "amount": "0.07"},
    }
    site.managers_cards = [site.manager.call(n, **args)["confirm"] for n, args in others.items()]

    [deal] = site.ana.call("demo.list_deal", limit=1)["rows"]
    site.deals["over MCP"] = deal["id"]
    proposed = site.ana.call_over_mcp("demo.update_deal", id=deal["id"], name="Renamed, over MCP")
    site.approval_url = proposed["approvalUrl"]


def _keep(site, provider):
    carla = site.carla
    listing = {"type": "table", "source": {"tool": "demo.list_invoice", "args": {"limit": 5}}}
    widgets = [carla.json("POST", "/embed/v1/widgets", spec)["id"] for spec in (SPEC, listing)]
    kept = {"title": "Kept", "note": "For Mondays", "block": SPEC}
    site.favorite = carla.json("POST", "/embed/v1/favorites", kept)
    site.favorite_rows = carla.run_favorite(site.favorite)["rows"]
    layout = [
        {"widgetId": key, "x": 1, "y": 9 * y, "w": 7, "h": 4} for y, key in enumerate(widgets)
    ]
    board = {"title": "Hers", "layout": layout, "filters": FILTERS}
    site.dashboard = (
        f"/embed/v1/dashboards/{carla.json('POST', '/embed/v1/dashboards', board)['id']}"
    )
    viewers = {"groups": [site.ids["reps"]], "users": [site.ids["viewer"]]}
    carla.json("PUT", f"{site.dashboard}/share", viewers)
    site.viewer.json("POST", f"{site.dashboard}/home")


def _choose_providers(site, provider):
    def choose(user, **choice):
        user.json("PUT", "/api/copilot/provider-config", {"consent": True, **choice})

    choose(site.carla, provider="openai", model="gpt-6-luna", apiKey=OWN_KEY)
    own_server = {"baseUrl": f"{provider.origin}/own", "model": "own", "apiKey": OWN_SERVER_KEY}
    choose(site.viewer, provider="openai_compatible", **own_server)
    choose(site.ana, provider="openrouter", model="free-rotate")
    provider.queue(HttpError(503), "From the second model.")
    assert site.ana.send("free").rest().text == "From the second model."
