from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext as _
from rest_framework.request import Request

from dashboards.models import Favorite, Widget
from dashboards.views.base import SavedView
from mcp_tools.api import json_response
from mcp_tools.errors import Refusal


class RepeatsView(SavedView):
    def allow(self, saved: Widget | Favorite) -> HttpResponse:
        spec = saved.load()
        if not spec.source.sql:
            raise Refusal("bad_request", _("Only written SQL can repeat rows."))
        spec.source.args["allow_repeats"] = True
        saved.spec = spec.as_json()
        saved.save(update_fields=["spec"])
        return json_response(saved.as_json())


class WidgetRepeatsView(RepeatsView):
    def post(self, request: Request, id: int) -> HttpResponse:
        """Confirm that a widget's SQL is meant to add up rows that a join repeats."""
        return self.allow(get_object_or_404(Widget.objects.of(self.caller), pk=id))


class FavoriteRepeatsView(RepeatsView):
    def post(self, request: Request, id: int) -> HttpResponse:
        """Confirm that a favourite's SQL is meant to add up rows that a join repeats."""
        return self.allow(get_object_or_404(Favorite.objects.of(self.caller), pk=id))
