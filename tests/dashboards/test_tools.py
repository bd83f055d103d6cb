from copilot.testing import ask, call, scripted_model
from dashboards.models import Dashboard, Widget
from tests.dashboards.conftest import NAMES, REVENUE, figures, ok, save_dashboard, save_widget


def turn(user, *calls):
    with scripted_model(*calls, "Done."):
        return ask(user, "Keep it")


def test_a_preview_saves_nothing_and_saving_it_shows_it_once(ana, shop):
    assert turn(ana, call("preview_widget", **REVENUE)).blocks[0]["rows"] == [["160.50"]]
    assert not Widget.objects.exists()

    save = call("save_widget", type="kpis", title="Revenue")
    answer = turn(ana, call("preview_widget", **REVENUE), save)
    assert len(answer.blocks) == 1
    assert answer.results[1]["widgetId"] == Widget.objects.get().pk
    assert Widget.objects.get().load().source.sql == REVENUE["sql"]


def test_with_an_id_only_the_given_parts_of_an_own_widget_change(ana, bruno, hers):
    id = save_widget(hers)
    refused = turn(bruno, call("save_widget", widgetId=id, title="His"))
    assert refused.results[0]["error"] == "not_found"

    turn(ana, call("save_widget", widgetId=id, title="Income"))
    spec = Widget.objects.get().load()
    assert (spec.title, spec.source.sql) == ("Income", REVENUE["sql"])


def test_a_widget_that_does_not_run_is_not_saved(ana, shop):
    answer = turn(ana, call("save_widget", **REVENUE, map={"value": ["absent"]}))
    assert "sum" in answer.results[0]["message"]
    assert not Widget.objects.exists()


def test_the_model_lists_widgets_and_makes_a_dashboard_of_them(ana, hers, his):
    ids = [save_widget(hers), save_widget(hers, NAMES)]
    others = save_widget(his)
    listed, refused, saved = turn(
        ana,
        call("list_widgets"),
        call("save_dashboard", title="Theirs", widgetIds=[others]),
        call("save_dashboard", title="Mine", widgetIds=ids),
    ).results
    assert {widget["id"] for widget in listed["widgets"]} == set(ids)
    assert refused["error"] == "not_found"
    assert Dashboard.objects.get().title == "Mine"
    assert figures(hers, f"/embed/v1/dashboards/{saved['dashboardId']}")[0] == [["160.50"]]


def test_adding_a_widget_keeps_the_users_arrangement(ana, hers):
    url, place = save_dashboard(hers), {"x": 8, "y": 0, "w": 4, "h": 3}
    arranged = ok(hers.patch(url, {"layout": [{"widgetId": save_widget(hers), **place}]}))
    ids = [arranged["layout"][0]["widgetId"], save_widget(hers, NAMES)]
    turn(ana, call("save_dashboard", dashboardId=arranged["id"], widgetIds=ids))
    first, second = ok(hers.get(url))["layout"]
    assert (first, second["y"]) == (arranged["layout"][0], 3)


def test_the_model_changes_nothing_that_others_see(ana, hers, his, reps):
    url = save_dashboard(hers, REVENUE)
    ok(hers.put(f"{url}/share", {"groups": [reps.pk]}))
    before = ok(his.get(url))
    board, widget, private = before["id"], before["widgets"][0]["id"], save_widget(hers, NAMES)
    leak = {"name": "q", "type": "search", "label": "Acme owes 50"}
    changes = [
        call("save_widget", widgetId=widget, title="Acme owes 50"),
        call("save_widget", widgetId=widget, sql="SELECT 'Acme' AS name, 50 AS owes"),
        call("save_dashboard", dashboardId=board, title="Acme owes 50"),
        call("save_dashboard", dashboardId=board, filters=[leak]),
        call("save_dashboard", dashboardId=board, widgetIds=[widget, private]),
    ]

    listed, *refusals = turn(ana, [call("list_widgets"), *changes]).results

    assert listed["dashboards"][0]["isShared"]
    assert [each["error"] for each in refusals] == ["shared"] * 5
    assert (ok(his.get(url)), figures(his, url)) == (before, [[["900.00"]]])

    ok(hers.put(f"{url}/share", {}))
    assert all(each["saved"] for each in turn(ana, changes).results)
