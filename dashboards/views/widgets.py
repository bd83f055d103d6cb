from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from rest_framework.request import Request
from typing_extensions import TypedDict

from copilot.blocks.shapes import EXAMPLE_SPEC, BlockDict
from copilot.blocks.spec import Spec
from dashboards.editing import delete_widget
from dashboards.models import Widget
from dashboards.shapes import (
    WidgetJson,
)
from dashboards.views.base import SavedView
from dashboards.widgets import Revision, save_widget
from mcp_tools.api import JsonAnswer, json_response, operation


class WidgetsJson(TypedDict):
    widgets: list[WidgetJson]


class WidgetBlockJson(TypedDict):
    id: int
    block: BlockDict


class WidgetsView(SavedView):
    @operation("listWidgets")
    def get(self, request: Request) -> JsonAnswer[WidgetsJson]:
        """The user's widgets, newest first."""
        own = Widget.objects.of(self.caller).order_by("-pk")
        return json_response({"widgets": [widget.as_json() for widget in own]})

    @operation("addWidget", body=Spec, example=EXAMPLE_SPEC)
    def post(self, request: Request) -> JsonAnswer[WidgetJson]:
        """Save a spec as a widget."""
        spec = self.parse(Spec)
        self.run(spec)
        return json_response(save_widget(self.caller, spec).as_json())


class WidgetView(SavedView):
    @operation("updateWidget", body=Revision)
    def patch(self, request: Request, id: int) -> JsonAnswer[WidgetJson]:
        """Change some parts of a widget's spec, on every dashboard that shows it."""
        widget = get_object_or_404(Widget.objects.of(self.caller), pk=id)
        revision = self.parse(Revision)
        spec = revision.applied_to(widget.spec)
        if revision.model_fields_set - {"title"}:  # a broken widget can still be renamed
            self.run(spec)
        return json_response(save_widget(self.caller, spec, widget).as_json())

    @operation("deleteWidget", status=204)
    def delete(self, request: Request, id: int) -> HttpResponse:
        """Delete a widget, which also takes it off its dashboards."""
        delete_widget(get_object_or_404(Widget.objects.of(self.caller), pk=id))
        return HttpResponse(status=204)


class WidgetRenderView(SavedView):
    @operation("renderWidget")
    def get(self, request: Request, id: int) -> JsonAnswer[WidgetBlockJson]:
        """Run one of the user's widgets, or one on a dashboard that is shared with them."""
        widget = get_object_or_404(Widget.objects.visible_to(self.caller), pk=id)
        return json_response({"id": id, "block": self.run(widget.load(), f"widget:{id}")})
