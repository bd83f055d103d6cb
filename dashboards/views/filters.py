from contextlib import suppress

from django.http import Http404
from pydantic import Field
from rest_framework.request import Request
from typing_extensions import TypedDict

from copilot.blocks.choices import search_choices
from copilot.blocks.fields import FilterFieldJson, offer_fields, offer_paths
from copilot.blocks.filters import Text
from copilot.blocks.reach import target_of
from copilot.blocks.shapes import ChoicesJson
from dashboards.layout import Id
from dashboards.views.dashboards import BaseDashboardView
from mcp_tools.api import Body, JsonAnswer, json_response, operation
from mcp_tools.errors import Refusal
from mcp_tools.runtime import wait_for
from mcp_tools.tables.table import Table


class FieldsQuery(Body):
    widget: Id | None = Field(None, description="Give every path from this one widget's models")


class ChoicesQuery(Body):
    filter: Text = Field(description="The filter's name")
    search: Text = ""


class FilterFieldsJson(TypedDict):
    fields: list[FilterFieldJson]


class FieldsView(BaseDashboardView):
    @operation("listFilterFields", query=FieldsQuery)
    def get(self, request: Request, id: int) -> JsonAnswer[FilterFieldsJson]:
        """The fields that filters can name: those of the widgets' models and of related ones."""
        dashboard, only = self.owned(id), self.parse_query(FieldsQuery).widget
        access = self.caller.access
        tables: list[Table] = []
        with self.caller.activated():
            for widget in dashboard.widgets():
                if only in (None, widget.pk):
                    with suppress(Refusal):  # a broken widget shows its own error
                        tables += target_of(access, widget.load().source).tables
            offer = offer_fields if only is None else offer_paths
            return json_response({"fields": offer(access, dict.fromkeys(tables))})


class ChoicesView(BaseDashboardView):
    @operation("findDashboardChoices", query=ChoicesQuery)
    def get(self, request: Request, id: int) -> JsonAnswer[ChoicesJson]:
        """Search all of a list filter's choices by their labels."""
        dashboard, query = self.visible(id), self.parse_query(ChoicesQuery)
        for filter in dashboard.load_filters():
            if (filter.name, filter.type) == (query.filter, "select"):
                found = search_choices(self.caller, filter, query.search, f"dashboard:{id}")
                return json_response(wait_for(found).as_json())
        raise Http404
