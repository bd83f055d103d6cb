import json
from io import StringIO

import pytest
from django.contrib.auth.models import Group
from django.core.management import call_command

from dashboards.models import Dashboard, Widget
from mcp_tools import Adapter
from tests.dashboards.conftest import NAMES, REVENUE, figures, ok, save_dashboard

TARGETS = "/embed/v1/share-targets"


@pytest.fixture
def shared(hers, reps):
    url = save_dashboard(hers, REVENUE)
    ok(hers.put(f"{url}/share", {"groups": [reps.pk]}))
    return url


@pytest.mark.parametrize("kind", ["users", "groups"])
def test_each_viewer_sees_their_own_figures_until_the_share_ends(hers, his, bruno, reps, kind):
    url = save_dashboard(hers, REVENUE)
    assert his.get(f"{url}/render").status_code == 404

    ok(hers.put(f"{url}/share", {kind: [bruno.pk if kind == "users" else reps.pk]}))
    assert (figures(hers, url), figures(his, url)) == ([[["160.50"]]], [[["900.00"]]])
    [listed] = ok(his.get("/embed/v1/dashboards"))["dashboards"]
    assert (listed["canEdit"], listed["owner"]) == (False, "Ana Lima")

    ok(his.post(f"{url}/home"))
    ok(hers.put(f"{url}/share", {}))
    assert his.get(f"{url}/render").status_code == 404
    assert his.get(f"/embed/v1/widgets/{Widget.objects.get().pk}/render").status_code == 404


def test_a_viewer_changes_nothing(shared, his):
    widget = f"/embed/v1/widgets/{Widget.objects.get().pk}"
    refusals = [
        his.patch(shared, {"title": "Mine"}),
        his.delete(shared),
        his.get(f"{shared}/share"),
        his.put(f"{shared}/share", {}),
        his.post(f"{shared}/widgets", NAMES),
    ]
    assert {response.status_code for response in refusals} == {403}
    assert his.patch(widget, {"title": "Mine"}).status_code == his.delete(widget).status_code == 404


def test_a_duplicate_is_the_viewers_own_and_is_not_shared(shared, hers, his):
    copy = ok(his.post(f"{shared}/duplicate", {}))
    assert (copy["title"], copy["canEdit"], copy["isShared"]) == ("Copy of Sales", True, False)
    ok(his.patch(f"/embed/v1/widgets/{copy['layout'][0]['widgetId']}", NAMES))
    assert figures(hers, shared) == [[["160.50"]]]


def test_no_share_crosses_a_tenant(shared, api, bruno):
    assert api(bruno, tenant="east").get(f"{shared}/render").status_code == 404


def test_the_targets_are_the_users_groups_and_their_members(hers, olga, bruno, reps):
    board = Group.objects.create(name="Board")
    assert ok(hers.get(TARGETS)) == {
        "users": [{"id": bruno.pk, "name": "bruno"}],
        "groups": [{"id": reps.pk, "name": "Reps"}],
        "truncated": False,
    }
    assert ok(hers.get(TARGETS, {"q": "olga"}))["users"] == []
    url = save_dashboard(hers)
    for audience in ({"users": [olga.pk]}, {"groups": [board.pk]}, {"users": ["x", 10**30]}):
        assert hers.put(f"{url}/share", audience).status_code == 400


class TenantAdapter(Adapter):
    def get_tenant(self, request):
        return request.headers.get("X-Company", "")


@pytest.mark.parametrize(
    ("tenant", "adapter"), [("east", "mcp_tools.Adapter"), ("", f"{__name__}.TenantAdapter")]
)
def test_with_tenants_the_default_names_no_user(api, ana, bruno, reps, settings, tenant, adapter):
    settings.MCP_TOOLS_ADAPTER = adapter
    hers = api(ana, tenant=tenant)
    targets = ok(hers.get(TARGETS))
    assert (targets["users"], targets["groups"]) == ([], [{"id": reps.pk, "name": "Reps"}])
    assert hers.put(f"{save_dashboard(hers)}/share", {"users": [bruno.pk]}).status_code == 400


class EveryoneAdapter(Adapter):
    def get_share_targets(self, caller):
        return type(caller.user).objects.all(), Group.objects.none()


def test_a_hosts_targets_give_nobody_a_right_to_rows(hers, api, olga, settings):
    settings.MCP_TOOLS_ADAPTER = f"{__name__}.EveryoneAdapter"
    url = save_dashboard(hers, REVENUE)
    ok(hers.put(f"{url}/share", {"users": [olga.pk]}))
    assert figures(api(olga), url) == ["not_permitted"]


@pytest.mark.parametrize("how", ["deletion", "erasure"])
def test_a_shared_dashboard_outlives_its_owner_and_a_private_one_does_not(
    shared, hers, his, ana, how
):
    save_dashboard(hers, NAMES, title="Private")
    output = StringIO()
    call_command("export_copilot_data", "ana", stdout=output)
    exported = json.loads(output.getvalue())["copilot_dashboards.Dashboard"]
    assert [row["title"] for row in exported] == ["Sales", "Private"]

    if how == "deletion":
        ana.delete()
    else:
        call_command("erase_copilot_data", "ana", "--noinput", stdout=output)
    assert figures(his, shared) == [[["900.00"]]]
    assert ok(his.get(shared))["owner"] is None
    assert [(row.title, row.user) for row in Dashboard.objects.all()] == [("Sales", None)]
    assert [(row.title, row.user) for row in Widget.objects.all()] == [("Revenue", None)]


def test_an_operator_deletes_an_abandoned_dashboard_with_its_widgets(shared, ana, root, client):
    ana.delete()
    client.force_login(root)
    url = f"/admin/copilot_dashboards/dashboard/{Dashboard.objects.get().pk}/delete/"
    assert client.post(url, {"post": "yes"}).status_code == 302
    assert not Dashboard.objects.exists()
    assert not Widget.objects.exists()
