"""Building widgets and dashboards in the chat."""

from typing import Any, get_args

from django.db.models import QuerySet
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from pydantic import Field

from copilot.agent.model import ToolSpec
from copilot.agent.tools import ToolReply
from copilot.blocks import schemas
from copilot.blocks.boards import MAX_BLOCKS, working_filters
from copilot.blocks.filters import Filters
from copilot.blocks.results import find_result
from copilot.blocks.run import Block, run_spec
from copilot.blocks.spec import DataType, Map, Shape, Spec
from copilot.blocks.summary import summary
from copilot.toolbox import ChatTool, Toolbox, chat_tool
from dashboards import conf
from dashboards.editing import Name, save_dashboard
from dashboards.layout import Cell, Id, cells_of
from dashboards.models import Dashboard, Share, Widget
from dashboards.widgets import Revision, own_widgets, save_widget
from mcp_tools import Caller
from mcp_tools.errors import ToolError
from mcp_tools.features import Feature
from mcp_tools.runtime import in_database

_ID = {"type": "integer"}
_SPEC = {
    "type": schemas.one_of(*get_args(DataType)),
    "title": schemas.TEXT,
    **schemas.SOURCES,
    "map": schemas.object_of(
        **dict.fromkeys(Map.model_fields, schemas.TEXT) | {"value": schemas.array_of(schemas.TEXT)}
    ),
    "style": schemas.for_type("bar")["properties"]["style"],
}


class DashboardTool(ChatTool):
    feature = Feature.OWN_DASHBOARDS
    scope = "read"
    schema = schemas.object_of()

    def is_available(self, caller: Caller) -> bool:
        return conf.is_enabled() and self.scope in caller.scopes

    def spec(self) -> ToolSpec:
        return ToolSpec(self.name, self.description, self.schema)


def _require_private(shares: QuerySet[Share]) -> None:
    """A model misled by a record's text could put the owner's data where others read it."""
    if shares.exists():
        message = _(
            "What is on a shared dashboard cannot be changed from the chat. In My Dashboards, its "
            "owner can edit it, add a newly saved widget to it, or stop sharing it first."
        )
        raise ToolError(message, "shared")


class PreviewArguments(Revision):
    result: str | None = None

    async def run(self, toolbox: Toolbox, old: dict[str, Any]) -> tuple[Spec, Block]:
        if self.source is None and (self.result or not old):
            self.source, _rows = find_result(toolbox, self.result)
        spec = self.applied_to(old)
        return spec, await run_spec(toolbox.caller, spec, origin=toolbox.origin)


@chat_tool
class PreviewWidget(DashboardTool):
    name = "preview_widget"
    description = "Show a dashboard widget without saving it. Arguments as for the show_ tools."
    label = gettext_lazy("Previewing a widget")
    arguments = PreviewArguments
    schema = schemas.object_of("type", **_SPEC)

    async def run(self, toolbox: Toolbox, arguments: PreviewArguments) -> ToolReply:
        _spec, block = await arguments.run(toolbox, {})
        return ToolReply(True, summary(block), blocks=(block,))


class SaveArguments(PreviewArguments):
    widget_id: Id | None = Field(None, alias="widgetId")


@chat_tool
class SaveWidget(DashboardTool):
    name = "save_widget"
    description = (
        "Save a widget, when the user asks. With widgetId, change the given parts of that one."
    )
    label = gettext_lazy("Saving a widget")
    arguments = SaveArguments
    scope = "write"
    schema = schemas.object_of(widgetId=_ID, **_SPEC)

    async def run(self, toolbox: Toolbox, arguments: SaveArguments) -> ToolReply:
        caller, widget = toolbox.caller, None
        if arguments.widget_id is not None:
            widget = await in_database(self._find, caller, arguments.widget_id)
        spec, block = await arguments.run(toolbox, widget.spec if widget else {})
        widget = await in_database(self._save, caller, spec, arguments.widget_id)
        is_shown = any(shown | {"id": block["id"]} == block for shown in toolbox.blocks)
        told = {name: value for name, value in summary(block).items() if name != "block"}
        result = {"saved": True, "widgetId": widget.pk, **told}
        return ToolReply(True, result, blocks=() if is_shown else (block,))

    def _find(self, caller: Caller, id: int) -> Widget:
        [widget] = own_widgets(caller, [id])
        _require_private(Share.objects.filter(dashboard__placements__widget=widget))
        return widget

    def _save(self, caller: Caller, spec: Spec, id: int | None) -> Widget:
        # Found again, since it may have been shared while its query ran.
        return save_widget(caller, spec, None if id is None else self._find(caller, id))


@chat_tool
class ListWidgets(DashboardTool):
    name = "list_widgets"
    description = "List the user's saved widgets and dashboards."
    label = gettext_lazy("Reading saved widgets")

    async def run(self, toolbox: Toolbox, arguments: Any) -> ToolReply:
        return ToolReply(True, await in_database(self._list, toolbox.caller))

    def _list(self, caller: Caller) -> dict[str, Any]:
        dashboards = Dashboard.objects.of(caller).order_by("-pk")
        return {
            "dashboards": [
                {
                    "id": dashboard.pk,
                    "title": dashboard.title,
                    "widgetIds": [each.widget_id for each in dashboard.placements.all()],
                    "isShared": dashboard.shares.exists(),
                }
                for dashboard in dashboards.prefetch_related("placements", "shares")
            ],
            "widgets": [
                {**widget.as_json(), "source": widget.spec.get("source")}
                for widget in Widget.objects.of(caller).order_by("-pk")
            ],
        }


class DashboardArguments(Shape):
    dashboard_id: Id | None = Field(None, alias="dashboardId")
    title: Name | None = None
    widget_ids: list[Id] | None = Field(None, alias="widgetIds", max_length=MAX_BLOCKS)
    filters: Filters | None = None


@chat_tool
class SaveDashboard(DashboardTool):
    name = "save_dashboard"
    description = (
        "Save a dashboard of saved widgets, when the user asks. With dashboardId, replace the "
        "given parts of that one. Filters as in show_dashboard."
    )
    label = gettext_lazy("Saving a dashboard")
    arguments = DashboardArguments
    scope = "write"
    schema = schemas.object_of(
        dashboardId=_ID,
        title=schemas.TEXT,
        widgetIds=schemas.array_of(_ID, maxItems=MAX_BLOCKS),
        filters=schemas.array_of(schemas.FILTER),
    )

    async def run(self, toolbox: Toolbox, arguments: DashboardArguments) -> ToolReply:
        caller = toolbox.caller
        await working_filters(caller, arguments.filters or [], origin=toolbox.origin)
        dashboard = await in_database(self._save, caller, arguments)
        note = "The user finds it under the star in the chat's header, and in My Dashboards."
        return ToolReply(True, {"saved": True, "dashboardId": dashboard.pk, "note": note})

    def _save(self, caller: Caller, arguments: DashboardArguments) -> Dashboard:
        dashboard, ids, layout = None, arguments.widget_ids, None
        if arguments.dashboard_id is not None:
            dashboard = Dashboard.objects.of(caller).filter(pk=arguments.dashboard_id).first()
            if dashboard is None:
                message = _("You have no dashboard %(id)d.") % {"id": arguments.dashboard_id}
                raise ToolError(message, "not_found")
            _require_private(dashboard.shares.all())
        elif not arguments.title:
            raise ToolError(_("A new dashboard needs a title."), "invalid_arguments")
        if ids is not None:
            # What the user has arranged stays where it is.
            kept = {cell.widget_id: cell for cell in cells_of(dashboard)} if dashboard else {}
            layout = [kept.get(id) or Cell.of(id) for id in ids]
        return save_dashboard(
            caller, dashboard, title=arguments.title, layout=layout, filters=arguments.filters
        )
