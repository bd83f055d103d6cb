"""What release 0.1.0 stored gives the results that it gave then. The file was written by it."""

import json
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace

import pytest
from django.apps import apps
from django.db import connection
from django.utils import timezone

from copilot.conversations.models import Conversation, Turn
from copilot.testing import ask, call, scripted_model
from dashboards.models import Dashboard, Favorite, Placement, Widget
from tests.dashboards.conftest import figures, ok, save_dashboard, save_widget
from tests.shop.models import Invoice

STORED = json.loads(Path(__file__).with_name("stored_by_0_1_0.json").read_text())
STARTS_WITH_A = [["A-1"], ["A-2"]]


def migrate(name):
    import_module(name).upgrade(apps, SimpleNamespace(connection=connection))


@pytest.fixture(autouse=True)
def _one_invoice_is_never_due(shop):
    Invoice.objects.filter(number="A-2").update(due_on=None)


def test_widgets_favourites_and_filters_keep_their_results(hers, ana):
    dashboard = Dashboard.objects.create(user=ana, title="Old", filters=STORED["filters"])
    for y, spec in enumerate(STORED["widgets"]):
        widget = Widget.objects.create(user=ana, spec=spec)
        Placement.objects.create(dashboard=dashboard, widget=widget, x=0, y=y, w=1, h=1)
    Favorite.objects.create(user=ana, spec=STORED["favorite"])
    unreadable = Widget.objects.create(user=ana, spec={"version": 7, "sql": "a LIKE b"})

    migrate("dashboards.migrations.0004_specs_version_2")

    url = f"/embed/v1/dashboards/{dashboard.pk}"
    first_due, found = figures(hers, url, values=json.dumps({"q": "a-"}))
    assert (first_due, [row[:1] for row in found]) == ([["A-2"]], STARTS_WITH_A)
    _first, sent = figures(hers, url, values=json.dumps({"select_status": "sent"}))
    assert [row[0] for row in sent] == ["A-2"]
    _q, who, status, due_on = ok(hers.get(f"{url}/render"))["filters"]
    assert [each["label"] for each in who["choices"]] == ["Acme"]
    assert [each["value"] for each in status["choices"]] == Invoice.Status.values
    assert due_on["column"] == "due_on"
    favorite = Favorite.objects.get().spec
    ran = ok(hers.post("/embed/v1/blocks/run", {"block": favorite}))["block"]
    assert (favorite["version"], ran["rows"]) == (2, STARTS_WITH_A)
    assert Widget.objects.get(pk=unreadable.pk).spec == unreadable.spec


def test_a_transcripts_blocks_and_calls_run_again_with_their_results(hers, ana):
    conversation = Conversation.objects.create(user=ana, key="old")
    Turn.objects.create(
        conversation=conversation, lease_expires_at=timezone.now(), **STORED["turn"]
    )

    migrate("copilot.migrations.0005_specs_version_2")

    events = json.loads(Turn.objects.get().events)
    table, dashboard = (event["data"] for event in events if event["type"] == "block")
    for block in (table, *dashboard["blocks"]):
        again = ok(hers.post("/embed/v1/blocks/run", {"block": block}))["block"]
        assert (block["version"], again["rows"]) == (2, [["B-1", "draft", "2026-03-31"]])
    listed = {key: dashboard["filters"][0][key] for key in ("name", "type", "source")}
    choices = ok(hers.post("/embed/v1/blocks/choices", {"filter": listed}))["choices"]
    assert [[each["value"]] for each in choices] == STARTS_WITH_A
    shows = [call("show_table", result=id) for id in ("call_1", table["id"])]
    with scripted_model(shows, "Again."):
        blocks = ask(ana, "Again", conversation="old").blocks
    assert [block["rows"] for block in blocks] == [STARTS_WITH_A, table["rows"]]


def test_a_clients_version_1_is_upgraded_at_the_door(hers):
    sql = STORED["favorite"]["source"]["args"]["sql"]
    url = save_dashboard(hers, STORED["favorite"], {"version": 1, "type": "table", "sql": sql})
    changed = save_widget(hers)
    ok(hers.patch(f"/embed/v1/widgets/{changed}", {"version": 1, "type": "table", "sql": sql}))

    assert figures(hers, url) == [STARTS_WITH_A] * 2
    assert ok(hers.get(f"/embed/v1/widgets/{changed}/render"))["block"]["rows"] == STARTS_WITH_A
    assert {widget.spec["version"] for widget in Widget.objects.all()} == {2}


def test_only_the_owner_confirms_that_repeated_rows_are_meant(hers, his, ana, bruno):
    sql = """SELECT SUM(p.price) AS sold FROM shop_product p
        JOIN shop_invoiceline l ON l.product_id = p.id"""
    url = save_dashboard(hers, {"type": "kpis", "sql": "SELECT 1 AS sold"})
    ok(hers.put(f"{url}/share", {"users": [bruno.pk], "groups": []}))
    spec = {"version": 2, "type": "kpis", "source": {"tool": "query_db", "args": {"sql": sql}}}
    Widget.objects.update(spec=spec)
    widget, favorite = Widget.objects.get(), Favorite.objects.create(user=ana, spec=spec)
    assert figures(hers, url) == ["repeated_rows"]

    for path in (f"widgets/{widget.pk}", f"favorites/{favorite.pk}"):
        assert his.post(f"/embed/v1/{path}/allow-repeats", {}).status_code == 404
        ok(hers.post(f"/embed/v1/{path}/allow-repeats", {}))

    assert (figures(hers, url), figures(his, url)) == ([[["15.00"]]], [[["10.00"]]])
    assert b"15.00" in hers.post(f"/embed/v1/favorites/{favorite.pk}/run", {}).content


def test_an_owner_whose_rows_do_not_repeat_can_confirm_for_a_viewer_whose_do(hers, his, ana, shop):
    sql = """SELECT SUM(p.price) AS sold FROM shop_product p
        JOIN shop_invoiceline l ON l.product_id = p.id"""
    plain = {"type": "kpis", "sql": "SELECT SUM(total) AS sold FROM shop_invoice"}
    url = save_dashboard(his, {"type": "kpis", "sql": sql}, plain)
    ok(his.put(f"{url}/share", {"users": [ana.pk], "groups": []}))
    assert figures(hers, url)[0] == "repeated_rows"

    widgets = ok(his.get(f"{url}/render"))["widgets"]
    assert [widget["mayRepeat"] for widget in widgets] == [True, False]
    ok(his.post(f"/embed/v1/widgets/{widgets[0]['id']}/allow-repeats", {}))

    assert figures(hers, url)[0] == [["15.00"]]
    assert not ok(his.get(f"{url}/render"))["widgets"][0]["mayRepeat"]
