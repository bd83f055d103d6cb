"""What version 0.1.0 stored opens, whole, after an upgrade.

That release is installed under its own demo project, and filled through its public entrances.
Then only the package is upgraded. The project, with its manifests and settings, stays as it was.
"""

import json
import re
import shutil
import sqlite3
from base64 import b64encode
from contextlib import closing
from decimal import Context, Decimal
from types import SimpleNamespace

import psycopg
import pytest
from django.conf import settings

from copilot.testing import Answer
from tests.release import first_release, one_of_everything
from tests.release.clients import Browser, Form
from tests.release.installed import PACKAGE, Project, build
from tests.release.one_of_everything import FREE_MODELS, OWN_KEY, OWN_SERVER_KEY, SITE_KEY

pytestmark = [pytest.mark.release, pytest.mark.timeout(900)]

TABLES = """
from django.apps import apps
ours = [model for model in apps.get_models() if model._meta.app_label.startswith("copilot")]
print(*{model._meta.db_table for model in ours})
"""
# It held a part of a quota for each running turn. The ledger does that now.
DROPPED_TABLE = "copilot_usage_reservation"
# Other tests show that the rewritten SQL gives the rows that it gave.
REWRITTEN = {"sql", "version"}
EDITED_IN_THE_ADMIN = [
    "copilot/preferences",
    "copilot/mcpserver",
    "copilot_usage/modelprice",
    "copilot_usage/quotarule",
    "copilot_mcp/toolrule",
]
LISTED_IN_THE_ADMIN = ["copilot_usage/modelcall", "copilot_mcp/auditentry", "copilot_mcp/token"]
EXPORTED = ["admin", "ana", "bruno", "carla", "dora", "manager", "stranger", "viewer"]
USERS = ["manager", "in_tenant", "carla", "bruno", "viewer", "ana", "launcher", "signed_up"]


@pytest.fixture(scope="module")
def old(tmp_path_factory):
    folder = tmp_path_factory.mktemp("first-release")
    project = first_release.check_out(folder / "project")
    wheel = build(project, folder, "--wheel")
    for app in first_release.APPS:
        shutil.rmtree(project / app)
    return SimpleNamespace(wheel=wheel, project=project)


@pytest.fixture(scope="module", params=["sqlite", "postgresql"])
def site(request, old, wheel, environment, tmp_path_factory, fake_provider_server):
    """The upgraded site, with what each entrance gave `before` and right `after` the upgrade."""
    provider, folder = fake_provider_server, tmp_path_factory.mktemp("upgrade")
    provider.reset()
    database = f"sqlite:///{folder}/db.sqlite3"
    if request.param == "postgresql":
        database = request.getfixturevalue("postgres").create_database()
    variables = one_of_everything.settings_for(provider)
    variables |= {"DATABASE_URL": database, "VAR_DIR": folder}
    project = Project(environment, old.project, "config.settings", **variables)
    daphne = (
        "-m",
        "daphne",
        "-v0",
        "-b",
        "127.0.0.1",
        "-p",
        str(project.port),
        "config.asgi:application",
    )
    exports = [["export_copilot_data", name] for name in EXPORTED]

    pins = old.project / "constraints.txt"
    environment.install("--constraints", pins, f"{PACKAGE}[postgres] @ {old.wheel.as_uri()}")
    site = one_of_everything.prepare(project, provider)
    site.project, site.database = project, database
    with project.serving(*daphne):
        one_of_everything.fill(site, provider)
        gate = one_of_everything.leave_a_turn_running(site, provider)
        site.before = read_everything(site)
    gate.open()
    list_tables = ["shell", "--verbosity=0", "--command", TABLES]
    _, tables, *exported = project.manage(["rollup_usage"], list_tables, *exports)
    site.before.tables = {name: rows_of(site, f"SELECT * FROM {name}") for name in tables.split()}
    site.before.exports = list(map(json.loads, exported))

    environment.install(f"{PACKAGE}[postgres] @ {wheel.as_uri()}")
    _, site.checked, *exported = project.manage(["migrate"], ["check"], *exports)
    kept = site.before.tables.keys() - {DROPPED_TABLE}
    tables = {name: rows_of(site, f"SELECT * FROM {name}") for name in kept}
    with project.serving(*daphne, COPILOT_ALLOW_OWN_SERVERS=True):
        site.after = read_everything(site)
        site.after.tables, site.after.exports = tables, list(map(json.loads, exported))
        yield site


def rows_of(site, sql):
    connect = sqlite3.connect if site.database.startswith("sqlite") else psycopg.connect
    with closing(connect(site.database.removeprefix("sqlite:///"))) as connection:
        cursor = connection.execute(f"{sql} ORDER BY 1")
        names = [column[0] for column in cursor.description]
        return [dict(zip(names, row, strict=True)) for row in cursor.fetchall()]


def read_everything(site):
    """What the API answers and the admin's forms hold, by their addresses."""
    answers = {}

    def get(name, path, **query):
        answers[name, path, *query.values()] = getattr(site, name).json("GET", path, **query)
        return answers[name, path, *query.values()]

    def render(name, dashboard, **query):
        for widget in get(name, f"{dashboard}/render", **query)["widgets"]:
            del widget["block"]["id"]  # each run has its own
            widget["block"].pop("alternatives", None)  # some donuts are no longer offered

    for name in USERS:
        for archived in ("false", "true"):
            for one in get(name, "/embed/v1/conversations", archived=archived)["conversations"]:
                get(name, f"/embed/v1/conversations/{one['id']}")
        for path in ("memories", "usage"):
            get(name, f"/api/copilot/{path}")
    for name in ("manager", "carla", "viewer"):
        for one in get(name, "/embed/v1/dashboards")["dashboards"]:
            get(name, f"/embed/v1/dashboards/{one['id']}")
            render(name, f"/embed/v1/dashboards/{one['id']}")
        for path in ("favorites", "widgets"):
            get(name, f"/embed/v1/{path}")
    for name in ("ana", "carla", "viewer"):
        get(name, "/api/copilot/provider-config")
    get("carla", f"{site.dashboard}/share")
    render("carla", site.dashboard, values='{"status": "paid"}')
    render("carla", site.dashboard, values='{"due_date": "last_6_months"}')
    get("operator", "/api/admin/settings")
    for path in ("overview", "provider-configs", "rotation", "learning", "mcp-servers"):
        get("operator", f"/api/admin/copilot/{path}")
    for group in ("user", "model", "context", "key", "day"):
        get("operator", "/api/admin/copilot/usage", by=group)

    pages = [page for model in EDITED_IN_THE_ADMIN for page in site.admin.change_pages(model)]
    forms = {page: Form(site.admin.page(page)).values for page in pages}
    for page, values in forms.items():
        del values["csrfmiddlewaretoken"]
        if "/preferences/" in page:
            values.pop("tenant", None)  # no field, but a part of the old Test connection button
    return SimpleNamespace(answers=answers, forms=forms)


def losses(old, new, may_differ=(), path=()):
    """Where today's value lacks something of the old one. It may have more keys."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old:
            if key not in new:
                yield f"{(*path, key)} is gone"
            elif key not in may_differ:
                yield from losses(old[key], new[key], may_differ, (*path, key))
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for index, pair in enumerate(zip(old, new, strict=True)):
            yield from losses(*pair, may_differ, (*path, index))
    elif old != new and all(str(one).startswith(('{"', '[{"')) for one in (old, new)):
        yield from losses(json.loads(old), json.loads(new), may_differ, path)
    elif old != new and not is_the_same_quotient(old, new):
        yield f"{path} was {old!r}, and is {new!r}"


def is_the_same_quotient(old, new):
    """One had 14 digits. The changelog says that it now has all that PostgreSQL gives."""
    are_decimals = all(
        isinstance(one, str) and re.fullmatch(r"\d+\.\d+", one) for one in (old, new)
    )
    return are_decimals and Context(prec=14).create_decimal(new) == Decimal(old)


@pytest.fixture
def provider(site, fake_provider_server):
    fake_provider_server.reset()
    return fake_provider_server


def test_the_first_releases_migrations_are_untouched():
    migrations = first_release.files(r"\w+/migrations/\d+_\w+\.py")
    assert {name.partition("/")[0] for name in migrations} >= set(first_release.APPS)
    assert {name: (settings.BASE_DIR / name).read_text() for name in migrations} == migrations


def test_every_table_of_the_first_release_was_filled(site):
    created = "".join(first_release.files(r"(?!demo)\w+/migrations/0001_initial\.py").values())
    assert len(site.before.tables) == created.count("CreateModel(") - created.count("'proxy': True")
    assert [name for name, rows in site.before.tables.items() if not rows] == []


def test_the_project_passes_its_checks(site):
    assert "no issues" in site.checked


def assert_nothing_is_lost(old, new, may_differ=()):
    found = list(losses(old, new, may_differ))
    assert not found, "\n".join(found)


def test_every_row_and_column_is_still_there(site):
    kept = {name: rows for name, rows in site.before.tables.items() if name != DROPPED_TABLE}
    assert_nothing_is_lost(kept, site.after.tables, REWRITTEN)


@pytest.mark.parametrize("user", [*USERS, "operator"])
def test_the_api_answers_an_old_token_as_it_did(site, user):
    before = {key: answer for key, answer in site.before.answers.items() if key[0] == user}
    assert before
    # The changelog lists both: the viewer may not see queries, and has a server of their own.
    listed = {"source", "consent", "consentedAt"} if user == "viewer" else set()
    assert_nothing_is_lost(before, site.after.answers, REWRITTEN | listed)


def test_a_users_export_holds_all_that_it_held(site):
    for before, after in zip(site.before.exports, site.after.exports, strict=True):
        kept = {name: rows for name, rows in before.items() if name != "copilot_usage.Reservation"}
        assert_nothing_is_lost(kept, after, REWRITTEN)


def test_the_admins_forms_hold_what_was_typed_and_can_be_saved(site):
    assert len(site.before.forms) == 7
    assert_nothing_is_lost(site.before.forms, site.after.forms)
    assert [page for page in site.after.forms if not site.admin.submit(page).is_redirect] == []


@pytest.mark.parametrize("model", LISTED_IN_THE_ADMIN)
def test_the_admin_opens_its_records(site, model):
    pages = site.admin.change_pages(model)
    assert all(map(site.admin.page, [pages[0], pages[-1]]))


def test_a_revoked_token_stays_revoked(site):
    assert site.revoked.http.get("/embed/v1/tools").status_code == 401


def test_the_turn_that_the_upgrade_cut_off_keeps_its_question(site):
    assert [turn["message"] for turn in site.operator.transcript("interrupted")] == ["Still there?"]


def test_an_image_is_served_and_its_conversation_goes_on_with_it(site, provider):
    assert site.carla.http.get(f"/embed/v1/attachments/{site.attachment}").content == site.picture
    provider.queue("Still teal.")
    assert site.carla.send("picture").rest().text == "Still teal."
    sent = json.dumps(provider.requests[-1].messages)
    assert "It is teal." in sent
    assert b64encode(site.picture).decode() in sent


def test_waiting_cards_can_be_approved_and_decided_ones_run_no_more(site):
    results = {name: site.carla.decide(card) for name, card in site.cards.items()}
    assert {name: (result["ok"], result["status"]) for name, result in results.items()} == {
        "applied": (False, "applied"),
        "rejected": (False, "rejected"),
        "pending": (True, "applied"),
        "several": (True, "applied"),
    }
    assert site.anas_browser.submit(site.approval_url, decision="approve").status_code < 400
    renamed = rows_of(site, "SELECT id, name FROM demo_deal WHERE name LIKE 'Renamed%'")
    expected = {key: f"Renamed, {name}" for name, key in site.deals.items() if name != "rejected"}
    assert {row["id"]: row["name"] for row in renamed} == expected


def test_cards_that_create_delete_and_call_a_function_can_be_approved(site):
    assert [site.manager.decide(card)["status"] for card in site.managers_cards] == ["applied"] * 3
    assert len(rows_of(site, "SELECT id FROM demo_contact WHERE name = 'Proposed'")) == 1
    assert rows_of(site, f"SELECT id FROM demo_task WHERE id = {site.task['id']}") == []
    paid = rows_of(site, "SELECT invoice_id FROM demo_payment WHERE amount = 0.07")
    assert paid == [{"invoice_id": site.invoice["id"]}]


def test_old_cards_open_on_their_page_and_refuse_an_undo(site):
    browser = Browser(site.url, "carla")
    pages = {name: browser.page(f"/embed/approve/{c['id']}/") for name, c in site.cards.items()}
    assert "Renamed, applied" in pages["applied"]
    assert all(f"Renamed, {name}" in pages["several"] for name in ("first", "second"))
    undo = site.carla.http.post(f"/embed/v1/cards/{site.cards['applied']['id']}/undo")
    assert undo.status_code == 409


def test_stored_sql_keeps_its_meaning_in_a_favourite_and_in_a_transcript(site):
    assert site.favorite_rows[0][:2] == [None, "paid"]
    assert site.carla.run_favorite(site.favorite)["rows"] == site.favorite_rows
    block, dashboard = Answer(site.carla.transcript("notes")[0]["events"]).blocks
    again = site.carla.json("POST", "/embed/v1/blocks/run", {"block": block})
    assert again["block"]["rows"] == site.favorite_rows
    [shown] = dashboard["filters"]
    definition = {key: shown[key] for key in shown.keys() - {"choices", "truncated"}}
    body = {"blocks": dashboard["blocks"], "filters": [definition], "values": {"status": "paid"}}
    [result] = site.carla.json("POST", "/embed/v1/blocks/run-all", body)["results"]
    assert result["block"]["rows"] == site.favorite_rows[:1]


def test_an_own_key_still_pays_and_memories_are_still_told(site, provider):
    provider.queue("Hello.")
    assert site.carla.send("cards").rest().text == "Hello."
    [request] = provider.requests
    assert request.key == OWN_KEY
    assert "Prefers euros" in str(request.body)
    assert "crm.close" in str(request.body)


def test_an_own_server_keeps_its_address_and_key_and_needs_a_new_consent(site, provider):
    assert site.viewer.send("own").response.json()["error"] == "consent_required"
    consent = {"provider": "openai_compatible", "consent": True}
    site.viewer.json("PUT", "/api/copilot/provider-config", consent)
    provider.queue("Hello.")
    assert site.viewer.send("own").rest().text == "Hello."
    assert (provider.requests[-1].path, provider.requests[-1].key) == (
        "/own/chat/completions",
        OWN_SERVER_KEY,
    )


def test_the_sites_key_the_free_pool_and_a_cooldown_still_hold(site, provider):
    provider.queue("Hello.")
    assert site.ana.send("free").rest().text == "Hello."
    [request] = provider.requests
    assert (request.key, request.body["model"]) == (SITE_KEY, FREE_MODELS[1])


def test_a_tenants_preferences_still_hold(site, provider):
    provider.queue("Hello.")
    assert site.in_tenant.send("north").rest().text == "Hello."
    assert provider.requests[-1].body["max_tokens"] == 777


def test_an_outside_server_is_called_with_its_saved_header(site):
    sql = "SELECT id FROM demo_customer ORDER BY id"
    hers = site.carla.call("query_db", sql=sql)["rows"]
    assert hers == site.operator.call("outside.crm.query_db", sql=sql)["rows"]
    assert hers != site.operator.call("query_db", sql=sql)["rows"]


def test_tool_rules_and_quota_rules_hold(site):
    assert "demo__list_payment" in site.manager.tools() - site.bruno.tools()
    [failure] = site.bruno.send("more").rest().data("error")
    assert failure["code"] == "quota_exceeded"


def test_users_who_are_not_staff_keep_what_they_had_used_and_gain_nothing(site):
    granted = rows_of(
        site,
        "SELECT u.username, p.codename FROM auth_user_user_permissions g"
        " JOIN auth_user u ON u.id = g.user_id JOIN auth_permission p ON p.id = g.permission_id",
    )
    used = {
        "carla": "use_copilot write_sql see_queries own_dashboards share_dashboards use_memory"
        " attach_files choose_provider",
        "viewer": "use_copilot choose_provider",
        "dora": "use_copilot",
    }
    expected = {(user, name) for user, names in used.items() for name in names.split()}
    assert {(row["username"], row["codename"]) for row in granted} == expected


def test_an_old_turn_is_withheld_when_its_right_goes(site):
    assert site.email in str(site.manager.transcript("emails"))
    site.admin.add("copilot_mcp/fieldrule", field="demo.customer.email", effect="mask")
    transcript = site.manager.transcript("emails")
    assert site.email not in str(transcript)
    assert [Answer(turn["events"]).text for turn in transcript] == ["", ""]
