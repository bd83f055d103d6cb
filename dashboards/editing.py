"""Changing dashboards, for the routes and for the chat. Each change is all or nothing."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Annotated, Any

from django.db import router, transaction
from django.http import Http404
from django.utils.translation import gettext as _
from pydantic import Field

from copilot.blocks.filters import Filter, select
from copilot.blocks.private import refuse_files
from copilot.blocks.spec import Spec, Title
from dashboards.layout import Cell, arrange, cells_of
from dashboards.models import Dashboard, Home, Widget
from dashboards.widgets import save_widget
from mcp_tools import Caller
from mcp_tools.errors import Refusal

Name = Annotated[Title, Field(min_length=1)]


class VersionConflict(Refusal):
    def __init__(self) -> None:
        super().__init__("stale", _("This dashboard has been changed meanwhile."), 409)


@contextmanager
def changing(dashboard: Dashboard, version: int | None = None) -> Iterator[None]:
    """A transaction that begins by writing the dashboard, so that two changes take turns.

    A change that was made to an earlier `version` is refused, since it could undo a later one.
    """
    with transaction.atomic(router.db_for_write(Dashboard)):
        if dashboard.pk is None:
            dashboard.save()
        elif Dashboard.objects.filter(pk=dashboard.pk).mark_changed():
            dashboard.refresh_from_db()
            if version not in (None, dashboard.version - 1):
                raise VersionConflict
        else:
            raise Http404
        yield
        if dashboard.shares.exists():
            refuse_files(dashboard.sources())


def save_dashboard(
    caller: Caller,
    dashboard: Dashboard | None = None,
    *,
    title: str | None = None,
    layout: Sequence[Cell] | None = None,
    filters: Sequence[Filter] | None = None,
    version: int | None = None,
) -> Dashboard:
    """Create one, or change the parts that are given."""
    dashboard = dashboard or _new(caller)
    select(caller, filters or (), {})  # refuses a default that its filter cannot take
    with changing(dashboard, version):
        if title is not None:
            dashboard.title = title
            dashboard.save(update_fields=["title"])
        if filters is not None:
            dashboard.filters = [each.as_json() for each in filters]
            dashboard.save(update_fields=["filters"])
        if layout is not None:
            arrange(caller, dashboard, layout)
    return dashboard


def pin(caller: Caller, dashboard: Dashboard, spec: Spec) -> Widget:
    """Make a widget of the spec, in the dashboard's first free place."""
    with changing(dashboard):
        widget = save_widget(caller, spec)
        arrange(caller, dashboard, [*cells_of(dashboard), Cell.of(widget.pk)])
    return widget


def delete_widget(widget: Widget) -> None:
    """This also takes it off its dashboards."""
    with transaction.atomic(router.db_for_write(Dashboard)):
        Dashboard.objects.filter(placements__widget=widget).mark_changed()
        widget.delete()


def duplicate(caller: Caller, original: Dashboard, title: str | None = None) -> Dashboard:
    """The copy has widgets of its own, and is shared with nobody."""
    placements = list(original.placements.select_related("widget"))
    Widget.objects.require_room(caller, len(placements))
    copy = _new(caller)
    copy.title = title or (_("Copy of %(title)s") % {"title": original.title})[:200]
    with changing(copy):
        new_ids = {}
        for placement in placements:
            widget = Widget.objects.create_for(caller, spec=placement.widget.spec)
            new_ids[str(placement.widget_id)] = str(widget.pk)
            placement.pk, placement.dashboard, placement.widget = None, copy, widget
            placement.save()
        copy.filters = [_with_ids(each, new_ids) for each in original.filters]
        copy.save(update_fields=["filters"])
    return copy


def _with_ids(filter: dict[str, Any], new_ids: dict[str, str]) -> dict[str, Any]:
    if not (picked := filter.get("widgetFields")):
        return filter
    return filter | {"widgetFields": {new_ids[id]: picked[id] for id in picked if id in new_ids}}


def make_home(caller: Caller, dashboard: Dashboard) -> None:
    chosen = {"dashboard": dashboard}
    if not Home.objects.of(caller).update(**chosen):
        Home.objects.get_or_create(user=caller.user, tenant=caller.tenant, defaults=chosen)


def _new(caller: Caller) -> Dashboard:
    Dashboard.objects.require_room(caller)
    return Dashboard(user=caller.user, tenant=caller.tenant)
