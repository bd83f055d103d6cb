"""Keeping specs. The routes and the chat's tools run a spec before they hand it over."""

from typing import Any

from django.utils.translation import gettext as _
from pydantic import ValidationError

from copilot.blocks.private import refuse_files
from copilot.blocks.spec import DataType, Map, Source, Spec, Style, Title, Versioned
from copilot.blocks.upgrading import upgraded_block
from dashboards.models import Widget
from mcp_tools import Caller
from mcp_tools.errors import BadRequest, Refusal


class Revision(Versioned):
    """Some of a spec's parts."""

    type: DataType | None = None
    title: Title | None = None
    source: Source | None = None
    map: Map | None = None
    style: Style | None = None

    def applied_to(self, old: dict[str, Any]) -> Spec:
        old = upgraded_block(old)
        changes = self.model_dump(
            include=set(Revision.model_fields) - {"version"}, exclude_none=True
        )
        if any(changes.get(part, old.get(part)) != old.get(part) for part in ("type", "source")):
            changes.setdefault("map", {})  # the old one may name other columns or parts
        try:
            return Spec.model_validate(old | changes)
        except ValidationError as error:
            raise BadRequest(error) from None


def own_widgets(caller: Caller, ids: list[int]) -> list[Widget]:
    """The caller's widgets, in the order of `ids`. Another's is refused like an absent one."""
    found = Widget.objects.of(caller).in_bulk(ids)
    for id in ids:
        if id not in found:
            raise Refusal("not_found", _("You have no widget %(id)d.") % {"id": id}, 404)
    return [found[id] for id in ids]


def save_widget(caller: Caller, spec: Spec, widget: Widget | None = None) -> Widget:
    if widget is None:
        Widget.objects.require_room(caller)
        return Widget.objects.create_for(caller, spec=spec.as_json())
    if widget.placements.filter(dashboard__shares__isnull=False).exists():
        refuse_files([spec.source])
    widget.spec = spec.as_json()
    Widget.objects.filter(pk=widget.pk).update(spec=widget.spec)
    return widget
