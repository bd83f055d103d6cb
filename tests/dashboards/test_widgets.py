from datetime import UTC, datetime
from io import StringIO
from unittest import mock

import pytest
from django.core.management import CommandError, call_command

from dashboards.models import Widget
from tests.dashboards.conftest import NAMES, REVENUE, figures, ok, save_dashboard, save_widget

URL = "/embed/v1/widgets"


def break_widget(title, **change):
    """As a migration that renames a column does, or a later release's spec."""
    widget = Widget.objects.get(spec__title=title)
    widget.spec |= change
    widget.save()


GONE = {"tool": "query_db", "args": {"sql": "SELECT nickname FROM shop_customer"}}


def test_a_widget_is_saved_changed_rendered_and_deleted(hers):
    id = save_widget(hers)
    assert ok(hers.get(URL)) == {"widgets": [{"id": id, "title": "Revenue", "type": "kpis"}]}

    ok(hers.patch(f"{URL}/{id}", {"sql": "SELECT COUNT(*) AS invoices FROM shop_invoice"}))
    block = ok(hers.get(f"{URL}/{id}/render"))["block"]
    assert (block["title"], block["rows"]) == ("Revenue", [[3]])
    assert hers.delete(f"{URL}/{id}").status_code == 204
    assert hers.get(f"{URL}/{id}/render").status_code == 404


def test_a_change_that_does_not_run_leaves_the_widget_as_it_was(hers):
    id = save_widget(hers)
    assert hers.patch(f"{URL}/{id}", {"source": GONE}).status_code == 400
    assert ok(hers.get(f"{URL}/{id}/render"))["block"]["rows"] == [["160.50"]]


def test_this_month_is_still_right_next_month(hers):
    due = "WHERE due_on >= :this_month_start AND due_on < :this_month_after"
    url = save_dashboard(hers, REVENUE | {"sql": f"{REVENUE['sql']} {due}"})

    def on(month, time_zone):
        with mock.patch("mcp_tools.periods.datetime") as clock:
            clock.now = datetime(2026, month, 1, 1, tzinfo=UTC).astimezone
            return figures(hers, url, timeZone=time_zone)[0][0][0]

    assert [on(1, "UTC"), on(2, "UTC")] == ["100.00", "50.50"]
    assert on(2, "America/Sao_Paulo") == "100.00"


@pytest.mark.parametrize("change", [{"source": GONE}, {"version": 3}, {"map": {"value": "gone"}}])
def test_a_broken_widget_has_its_own_error_and_can_be_renamed(hers, change):
    url = save_dashboard(hers, NAMES, REVENUE)
    break_widget("Names", **change)

    broken, whole = ok(hers.get(f"{url}/render"))["widgets"]
    assert broken.keys() == {"id", "title", "error", "message"}
    assert whole["block"]["rows"] == [["160.50"]]
    renamed = hers.patch(f"{URL}/{broken['id']}", {"title": "Old"})
    assert renamed.status_code == (400 if "version" in change else 200)


def test_a_lost_permission_fails_only_the_widgets_that_need_it(hers, reps):
    url = save_dashboard(hers, REVENUE, NAMES)
    reps.permissions.remove(*reps.permissions.filter(codename__endswith="_invoice"))
    revenue, names = figures(hers, url)
    assert isinstance(revenue, str)
    assert names == [["Acme"], ["Birch & Son"]]


def test_check_widgets_lists_what_broke_also_after_its_owner_has_left(hers, ana, reps):
    ok(hers.put(f"{save_dashboard(hers, NAMES, REVENUE)}/share", {"groups": [reps.pk]}))
    output = StringIO()
    call_command("check_widgets", stdout=output)
    assert output.getvalue() == "Checked 2. None is broken.\n"

    break_widget("Names", source=GONE)
    ana.is_active = False
    ana.save()
    with pytest.raises(CommandError, match="1 of 2"):
        call_command("check_widgets", stdout=output)
    assert all(word in output.getvalue() for word in ("Names", "bruno", "nickname"))
    assert "Revenue" not in output.getvalue()
