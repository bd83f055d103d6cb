import json

import pytest
from django.db import connection, models
from django.test.utils import isolate_apps

import mcp_tools
from tests.dashboards.conftest import NAMES, REVENUE, figures, ok, save_dashboard
from tests.shop.models import Customer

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


@pytest.fixture
def transfers(registry, shop):
    """One, from Acme in Brazil to Birch in Canada."""
    with isolate_apps("tests.shop"):

        class Transfer(models.Model):  # noqa: DJ008
            sender = models.ForeignKey(Customer, models.DO_NOTHING, related_name="+")
            receiver = models.ForeignKey(Customer, models.DO_NOTHING, related_name="+")

            class Meta:
                app_label = "shop"

    @mcp_tools.register(Transfer)
    class TransferTools(mcp_tools.ModelTools):
        fields = "__all__"

    with connection.schema_editor() as editor:
        editor.create_model(Transfer)
    Transfer.objects.create(sender=shop.acme, receiver=shop.birch)
    yield
    with connection.schema_editor() as editor:
        editor.delete_model(Transfer)


def test_a_filter_whose_paths_tie_reaches_nothing_until_one_is_picked(api, root, transfers):
    client = api(root)
    count = {"type": "kpis", "query": {"model": "shop.transfer", "measures": ["count"]}}
    url = save_dashboard(client, count, filters=[COUNTRY])
    [tied] = ok(client.get(f"{url}/render", {"values": CANADA}))["widgets"]
    assert (tied["block"]["rows"], "filteredBy" in tied["block"]) == ([[1]], False)

    for end, expected in [("sender", 0), ("receiver", 1)]:
        picked = {tied["id"]: f"shop.transfer.{end}__country"}
        ok(client.patch(url, {"filters": [{**COUNTRY, "widgetFields": picked}]}))

        assert figures(client, url, values=CANADA) == [[[expected]]]
