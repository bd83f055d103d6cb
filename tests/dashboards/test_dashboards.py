import json
import threading

import pytest

import mcp_tools
from copilot.testing import Answer
from tests.dashboards.conftest import NAMES, REVENUE, figures, ok, save_dashboard, save_widget

URL = "/embed/v1/dashboards"
FILTERS = [
    {"name": "customer", "type": "select", "sql": "SELECT id, name FROM shop_customer ORDER BY 2"},
    {"name": "number", "type": "search"},
    {"name": "due", "type": "date_range"},
]
FILTERED = REVENUE | {
    "sql": f"{REVENUE['sql']} WHERE (:customer IS NULL OR customer_id = :customer) "
    "AND (:number IS NULL OR number LIKE :number) AND (:due_start IS NULL OR due_on >= :due_start)"
}


def places(dashboard):
    return [tuple(cell[key] for key in "xywh") for cell in dashboard["layout"]]


def test_a_dashboard_is_created_renamed_and_deleted(hers):
    url = save_dashboard(hers, REVENUE)
    renamed = ok(hers.patch(url, {"title": " Results "}))
    assert (renamed["title"], renamed["canEdit"], renamed["isHome"]) == ("Results", True, False)
    assert ok(hers.get(URL)) == {"dashboards": [renamed]}
    assert hers.patch(url, {"title": " "}).status_code == 400
    assert hers.delete(url).status_code == 204
    assert ok(hers.get(URL)) == {"dashboards": []}


def test_a_widget_without_a_free_place_gets_the_first_one(hers):
    url = save_dashboard(hers, REVENUE)
    for _ in range(2):
        ok(hers.post(f"{url}/widgets", NAMES | {"type": "list"}))
    dashboard = ok(hers.get(url))
    assert places(dashboard) == [(0, 0, 12, 2), (0, 2, 6, 4), (6, 2, 6, 4)]

    piled = [cell | {"x": 4, "y": 0, "w": 4, "h": 2} for cell in dashboard["layout"]]
    assert places(ok(hers.patch(url, {"layout": piled}))) == [(x, 0, 4, 2) for x in (4, 0, 8)]


def test_a_bad_layout_is_refused_and_changes_nothing(hers, his):
    url = save_dashboard(hers, REVENUE)
    before = ok(hers.get(url))
    [cell] = before["layout"]
    for layout, status in [
        ([{"widgetId": save_widget(his)}], 404),
        ([cell, cell], 400),
        ([cell | {"x": 6, "w": 7}], 400),
        ([cell | {"h": 0}], 400),
    ]:
        assert hers.patch(url, {"title": "New", "layout": layout}).status_code == status
    assert ok(hers.get(url)) == before


def test_the_thirteenth_widget_is_refused_and_not_kept(hers):
    url = save_dashboard(hers, *[REVENUE] * 12)
    refused = hers.post(f"{url}/widgets", NAMES)
    assert (refused.status_code, "12" in refused.json()["message"]) == (400, True)
    assert len(ok(hers.get("/embed/v1/widgets"))["widgets"]) == 12
    assert figures(hers, url) == [[["160.50"]]] * 12


@pytest.mark.parametrize(
    ("values", "revenue"),
    [
        ({}, "160.50"),
        ({"number": "A-"}, "150.50"),
        ({"number": "' OR 1=1 --"}, None),
        ({"due": {"start": "2026-02-01"}}, "60.50"),
    ],
)
def test_filters_are_bound_values(hers, values, revenue):
    url = save_dashboard(hers, filters=FILTERS)
    ok(hers.post(f"{url}/widgets", FILTERED))
    assert figures(hers, url, values=json.dumps(values)) == [[[revenue]]]


def test_a_filters_choices_and_its_effect_obey_the_viewers_scope(hers, his, bruno, shop):
    url = save_dashboard(hers, filters=FILTERS)
    ok(hers.post(f"{url}/widgets", FILTERED))
    ok(hers.put(f"{url}/share", {"users": [bruno.pk]}))

    choices = ok(his.get(f"{url}/render"))["filters"][0]["choices"]
    assert choices == [{"value": shop.cobalt.pk, "label": "Cobalt"}]
    acme = json.dumps({"customer": shop.acme.pk})
    assert figures(hers, url, values=acme) == [[["150.50"]]]
    assert figures(his, url, values=acme) == [[[None]]]


@pytest.mark.parametrize("values", ["{", '{"absent": 1}', '{"due": "some day"}'])
def test_a_bad_filter_value_is_a_bad_request(hers, values):
    url = save_dashboard(hers, filters=FILTERS)
    assert hers.get(f"{url}/render", {"values": values}).status_code == 400


def test_a_filter_whose_choices_fail_is_not_saved(hers):
    bad = {"name": "pay", "type": "select", "sql": "SELECT salary FROM shop_payroll"}
    assert hers.post(URL, {"title": "Pay", "filters": [bad]}).json()["error"] == "invalid_filter"
    assert ok(hers.get(URL)) == {"dashboards": []}


@pytest.fixture
def slow_spec(registry):
    """A spec, and the gate that its source waits for."""
    gate = threading.Event()
    gate.set()

    @mcp_tools.tool(permission="shop.view_invoice", risk="read", namespace="shop")
    def forecast(caller) -> dict:
        """Takes its time."""
        gate.wait(20)
        return {"expected": 1}

    yield {"type": "kpis", "source": {"tool": "shop.forecast", "args": {}}}, gate
    gate.set()


def test_a_slow_widget_holds_up_no_other(hers, slow_spec):
    spec, gate = slow_spec
    url = save_dashboard(hers, spec, REVENUE, NAMES)
    gate.clear()
    frames = iter(hers.get(f"{url}/render", {"stream": "true"}))
    early = b""
    while early.count(b'"block"') < 2:
        early += next(frames)
    assert b"expected" not in early
    gate.set()
    assert b"expected" in b"".join(frames)


def test_a_widget_past_the_time_limit_fails_alone(hers, slow_spec, settings):
    spec, gate = slow_spec
    url = save_dashboard(hers, spec, REVENUE)
    gate.clear()
    settings.MCP_TOOLS_TIMEOUT_MS = 1500
    assert figures(hers, url) == ["timeout", [["160.50"]]]


def test_a_stream_has_an_event_for_each_widget_and_filter(hers):
    url = save_dashboard(hers, REVENUE, NAMES, filters=FILTERS)
    answer = Answer.from_response(hers.get(f"{url}/render", {"stream": "true"}))
    assert (len(answer.data("widget")), len(answer.data("filter"))) == (2, 3)


def test_a_user_has_one_home(hers):
    first, second = save_dashboard(hers), save_dashboard(hers)

    def homes():
        return [each["isHome"] for each in ok(hers.get(URL))["dashboards"]]

    ok(hers.post(f"{first}/home"))
    ok(hers.post(f"{second}/home"))
    assert homes() == [False, True]
    hers.delete(f"{second}/home")
    assert homes() == [False, False]


def test_a_default_that_json_cannot_hold_is_refused(hers):
    body = '{"title": "Sales", "filters": [{"name": "q", "type": "search", "default": 1e999}]}'
    assert hers.post("/embed/v1/dashboards", body).status_code == 400


def test_a_change_to_an_old_version_is_refused_with_the_new_one(hers):
    url = save_dashboard(hers, REVENUE)
    old = ok(hers.get(url))
    ok(hers.post(f"{url}/widgets", NAMES))

    refused = hers.patch(url, {"version": old["version"], "layout": old["layout"]})

    now = ok(hers.get(url))
    assert (refused.status_code, refused.json()["error"]) == (409, "stale")
    assert (refused.json()["dashboard"], len(now["layout"])) == (now, 2)
    saved = ok(hers.patch(url, {"version": now["version"], "title": "New"}))
    assert (saved["title"], saved["version"]) == ("New", now["version"] + 1)


def test_deleting_a_widget_gives_its_dashboards_a_new_version(hers):
    url = save_dashboard(hers, REVENUE)
    old = ok(hers.get(url))
    hers.delete(f"/embed/v1/widgets/{old['widgets'][0]['id']}")

    assert hers.patch(url, {"version": old["version"], "layout": []}).status_code == 409
