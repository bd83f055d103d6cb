from collections.abc import AsyncGenerator
from contextlib import aclosing

from django.db.models import prefetch_related_objects
from django.db.models.functions import Lower
from django.http import HttpResponse, StreamingHttpResponse
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext as _
from pydantic import Field, Json
from rest_framework.request import Request
from typing_extensions import TypedDict

from copilot.blocks.boards import working_filters
from copilot.blocks.filters import Filters, FilterValues
from copilot.blocks.shapes import EXAMPLE_SPEC, OfferedFilterJson
from copilot.blocks.spec import Spec
from copilot.transports.shapes import frames
from copilot.transports.sse import DONE
from copilot.transports.streaming import stream
from dashboards import editing
from dashboards.layout import Cell
from dashboards.models import Dashboard, Home
from dashboards.rendering import Rendering
from dashboards.shapes import (
    DashboardJson,
    RenderedWidgetJson,
    RenderingJson,
    WidgetJson,
)
from dashboards.sharing import name_of
from dashboards.views.base import SavedView, as_event
from mcp_tools.api import Body, JsonAnswer, json_response, operation
from mcp_tools.errors import Refusal
from mcp_tools.features import Feature
from mcp_tools.internals.drf import http_request
from mcp_tools.runtime import wait_for


class Renaming(Body):
    title: editing.Name | None = None


class Parts(Renaming):
    layout: list[Cell] | None = None
    filters: Filters | None = None


class DashboardChanges(Parts):
    version: int | None = Field(None, description="The one that was changed; an old one gets a 409")


class NewDashboard(Parts):
    title: editing.Name


class RenderQuery(Body):
    values: Json[FilterValues] | None = Field(None, description="JSON: each filter's value by name")
    stream: bool = Field(False, description="Send each widget and filter as an event, when ready")


class DashboardsJson(TypedDict):
    dashboards: list[DashboardJson]


RenderEventJson = frames(
    "RenderEvent",
    "One part of a dashboard, sent when it is ready.",
    widget=RenderedWidgetJson,
    filter=OfferedFilterJson,
)


class BaseDashboardView(SavedView):
    def visible(self, id: int) -> Dashboard:
        return get_object_or_404(Dashboard.objects.visible_to(self.caller), pk=id)

    def owned(self, id: int) -> Dashboard:
        dashboard = self.visible(id)
        if not dashboard.is_owned_by(self.caller):
            message = _("Only its owner can change a dashboard. Duplicate it to have your own.")
            raise Refusal("not_permitted", message, 403)
        return dashboard

    def save(self, dashboard: Dashboard | None, changes: Parts) -> JsonAnswer[DashboardJson]:
        # One that has broken since it was saved must not keep the others from changing.
        old = dashboard.load_filters() if dashboard else []
        if new := [each for each in changes.filters or () if each not in old]:
            wait_for(working_filters(self.caller, new))
        return self.respond(editing.save_dashboard(self.caller, dashboard, **dict(changes)))

    def respond(self, dashboard: Dashboard) -> JsonAnswer[DashboardJson]:
        return json_response(self.describe_one(dashboard))

    def describe_one(self, dashboard: Dashboard) -> DashboardJson:
        prefetch_related_objects([dashboard], "placements__widget")
        return self.describe(dashboard, Dashboard.objects.home_of(self.caller))

    def describe(self, dashboard: Dashboard, home: Dashboard | None) -> DashboardJson:
        is_own, placements = dashboard.is_owned_by(self.caller), dashboard.placements.all()
        return {
            "id": dashboard.pk,
            "version": dashboard.version,
            "title": dashboard.title,
            "layout": [placement.as_json() for placement in placements],
            "widgets": [placement.widget.as_json() for placement in placements],
            "filters": dashboard.filters,
            "isHome": dashboard == home,
            "canEdit": is_own and self.caller.can(Feature.OWN_DASHBOARDS),
            "owner": name_of(dashboard.user) if dashboard.user else None,
            "isShared": not is_own or dashboard.shares.exists(),
        }


class DashboardsView(BaseDashboardView):
    @operation("listDashboards")
    def get(self, request: Request) -> JsonAnswer[DashboardsJson]:
        """The user's dashboards and those shared with them, by title."""
        visible = Dashboard.objects.visible_to(self.caller).order_by(Lower("title"), "pk")
        dashboards = visible.prefetch_related("placements__widget", "shares", "user")
        home = Dashboard.objects.home_of(self.caller)
        return json_response({"dashboards": [self.describe(each, home) for each in dashboards]})

    @operation("addDashboard", body=NewDashboard, example={"title": "Sales"})
    def post(self, request: Request) -> JsonAnswer[DashboardJson]:
        """Create a dashboard."""
        return self.save(None, self.parse(NewDashboard))


class DashboardView(BaseDashboardView):
    @operation("getDashboard")
    def get(self, request: Request, id: int) -> JsonAnswer[DashboardJson]:
        """A dashboard's layout and filters."""
        return self.respond(self.visible(id))

    @operation("updateDashboard", body=DashboardChanges)
    def patch(self, request: Request, id: int) -> JsonAnswer[DashboardJson]:
        """Replace the title, the layout or the filters."""
        try:
            return self.save(self.owned(id), self.parse(DashboardChanges))
        except editing.VersionConflict as refusal:
            refusal.details = {"dashboard": self.describe_one(self.owned(id))}
            raise

    @operation("deleteDashboard", status=204)
    def delete(self, request: Request, id: int) -> HttpResponse:
        """Delete a dashboard. Its widgets stay among the user's."""
        self.owned(id).delete()
        return HttpResponse(status=204)


class PinView(BaseDashboardView):
    @operation("pin", body=Spec, example=EXAMPLE_SPEC)
    def post(self, request: Request, id: int) -> JsonAnswer[WidgetJson]:
        """Save a spec as a widget, and put it in the dashboard's first free place."""
        dashboard, spec = self.owned(id), self.parse(Spec)
        self.run(spec)
        return json_response(editing.pin(self.caller, dashboard, spec).as_json())


class DuplicateView(BaseDashboardView):
    @operation("duplicateDashboard", body=Renaming)
    def post(self, request: Request, id: int) -> JsonAnswer[DashboardJson]:
        """Copy a dashboard and its widgets, also one that is shared with the user."""
        original = self.visible(id)
        return self.respond(editing.duplicate(self.caller, original, self.parse(Renaming).title))


class HomeView(BaseDashboardView):
    feature = None  # one that is shared with the user will do

    @operation("setHome")
    def post(self, request: Request, id: int) -> JsonAnswer[DashboardJson]:
        """Make it the user's home dashboard."""
        dashboard = self.visible(id)
        editing.make_home(self.caller, dashboard)
        return self.respond(dashboard)

    @operation("unsetHome", status=204)
    def delete(self, request: Request, id: int) -> HttpResponse:
        """Stop it being the user's home dashboard."""
        Home.objects.of(self.caller).filter(dashboard=self.visible(id)).delete()
        return HttpResponse(status=204)


class RenderView(BaseDashboardView):
    @operation("renderDashboard", query=RenderQuery, events=RenderEventJson)
    def get(self, request: Request, id: int) -> JsonAnswer[RenderingJson] | StreamingHttpResponse:
        """Run every widget as this user. Each gives a block or an error of its own."""
        dashboard, query = self.visible(id), self.parse_query(RenderQuery)
        rendering = Rendering(self.caller, dashboard, query.values or {})
        if query.stream:
            shows_queries = self.caller.can(Feature.SEE_QUERIES)
            return stream(http_request(request), lambda: _events(rendering, shows_queries))
        return json_response(wait_for(rendering.whole()))


async def _events(rendering: Rendering, shows_queries: bool) -> AsyncGenerator[bytes, None]:
    seq = 0
    async with aclosing(rendering.part_by_part()) as parts:
        async for kind, part in parts:
            yield as_event(seq := seq + 1, kind, part, shows_queries)
    yield DONE
