from django.shortcuts import get_object_or_404
from django.utils.translation import gettext as _
from rest_framework.request import Request

from dashboards.models import Favorite, Widget
from dashboards.shapes import (
    FavoriteJson,
    WidgetJson,
)
from dashboards.views.base import SavedView
from mcp_tools.api import JsonAnswer, json_response, operation
from mcp_tools.errors import Refusal


class RepeatsView(SavedView):
    def allow(self, saved: Widget | Favorite) -> None:
        spec = saved.load()
        if not spec.source.sql:
            raise Refusal("bad_request", _("Only written SQL can repeat rows."))
        spec.source.args["allow_repeats"] = True
        saved.spec = spec.as_json()
        saved.save(update_fields=["spec"])


class WidgetRepeatsView(RepeatsView):
    @operation("allowWidgetRepeats")
    def post(self, request: Request, id: int) -> JsonAnswer[WidgetJson]:
        """Confirm that a widget's SQL is meant to add up rows that a join repeats."""
        widget = get_object_or_404(Widget.objects.of(self.caller), pk=id)
        self.allow(widget)
        return json_response(widget.as_json())


class FavoriteRepeatsView(RepeatsView):
    @operation("allowFavoriteRepeats")
    def post(self, request: Request, id: int) -> JsonAnswer[FavoriteJson]:
        """Confirm that a favourite's SQL is meant to add up rows that a join repeats."""
        favorite = get_object_or_404(Favorite.objects.of(self.caller), pk=id)
        self.allow(favorite)
        return json_response(favorite.as_json())
