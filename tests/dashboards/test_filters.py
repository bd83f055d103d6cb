import json

from tests.dashboards.conftest import NAMES, REVENUE, figures, ok, save_dashboard

COUNTRY = {"name": "country", "type": "select", "field": "shop.customer.country"}
CANADA = json.dumps({"country": "Canada"})


def test_a_widget_is_unfiltered_until_its_owner_picks_a_field_and_a_copy_keeps_the_pick(hers):
    url = save_dashboard(hers, REVENUE, filters=[COUNTRY])
    [widget] = ok(hers.get(f"{url}/render", {"values": CANADA}))["widgets"]
    assert (widget["block"]["rows"], "filteredBy" in widget["block"]) == ([["160.50"]], False)

    paths = ok(hers.get(f"{url}/fields", {"widget": widget["id"]}))["fields"]
    nearest = next(each["field"] for each in paths if each["target"] == COUNTRY["field"])
    ok(hers.patch(url, {"filters": [{**COUNTRY, "widgetFields": {widget["id"]: nearest}}]}))

    copy = f"/embed/v1/dashboards/{ok(hers.post(f'{url}/duplicate', {}))['id']}"
    assert nearest == "shop.invoice.customer__country"
    assert figures(hers, url, values=CANADA) == figures(hers, copy, values=CANADA) == [[["10.00"]]]


def test_the_editor_is_offered_readable_fields_that_are_summed_away_or_related(hers):
    url = save_dashboard(hers, REVENUE)

    offered = {each["field"]: each["types"] for each in ok(hers.get(f"{url}/fields"))["fields"]}

    assert offered["shop.invoice.status"] == ["select"]
    assert offered["shop.invoice.due_on"] == ["date_range"]
    assert offered["shop.customer.country"] == ["select", "search"]
    assert not offered.keys() & {"shop.customer.email", "shop.customer.risk_note"}


def test_a_filter_on_a_field_that_cannot_take_it_is_not_saved(hers):
    url = save_dashboard(hers, NAMES)

    for field in ("shop.customer.contry", "shop.customer.email", "shop.invoice.due_on"):
        filters = [{"name": "q", "type": "search", "field": field}]
        assert hers.patch(url, {"filters": filters}).json()["error"] == "invalid_filter"


def test_a_long_list_has_the_chosen_label_and_can_be_searched(hers, his, shop, settings):
    settings.MCP_TOOLS_MAX_ROWS = 1
    who = {"name": "who", "type": "select", "field": "shop.invoice.customer"}
    url = save_dashboard(hers, REVENUE, filters=[{**who, "default": shop.birch.pk}])

    [offered] = ok(hers.get(f"{url}/render"))["filters"]
    found = ok(hers.get(f"{url}/choices", {"filter": "who", "search": "son"}))

    assert [each["label"] for each in offered["choices"]] == ["Acme", "Birch & Son"]
    assert found["choices"] == [{"value": shop.birch.pk, "label": "Birch & Son"}]
    assert his.get(f"{url}/choices", {"filter": "who"}).status_code == 404
