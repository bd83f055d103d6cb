from typing import Any

from django.core.exceptions import PermissionDenied
from django.http import Http404
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _
from pydantic import Field, StrictInt
from rest_framework.exceptions import APIException
from rest_framework.filters import OrderingFilter, SearchFilter
from rest_framework.generics import GenericAPIView
from rest_framework.pagination import LimitOffsetPagination
from rest_framework.response import Response

from mcp_tools.caller import Caller
from mcp_tools.derived.viewsets.base import ViewSetTool, refusals_explained
from mcp_tools.derived.viewsets.endpoint import model_of
from mcp_tools.derived.viewsets.masks import is_about, require_unmasked
from mcp_tools.derived.viewsets.query import WatchedQuery
from mcp_tools.derived.viewsets.sifting import is_concealed, require_no_concealed_sifting
from mcp_tools.errors import ToolError
from mcp_tools.internals.queries import is_sliced
from mcp_tools.reads.search import is_meant_for_mask, not_searched
from mcp_tools.reads.tools import ListArguments
from mcp_tools.tables.parents import HasScope
from mcp_tools.tools.base import Arguments, Call
from mcp_tools.writes.keys import ListsRows


class QueryArguments(ListArguments):
    filters: dict[str, Any] | None = Field(
        None, max_length=50, description="the API's query parameters; an error lists them"
    )


class KeyArguments(Arguments):
    id: StrictInt | str


class ViewSetListTool(ViewSetTool, ListsRows, HasScope):
    risk = "read"
    arguments = QueryArguments
    wording = _("Looking up {record} records")

    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        if hasattr(self.endpoint.viewset, "get_queryset"):
            self.listed_model = model_of(self.endpoint.viewset)
            if self.endpoint.viewset.get_queryset is not GenericAPIView.get_queryset:
                self.scoped_model = self.listed_model

    def rows_in_scope(self, caller: Caller) -> Any:
        try:
            return self.endpoint.admitted_view(caller).get_queryset()
        except (APIException, PermissionDenied, Http404):
            return model_of(self.endpoint.viewset)._base_manager.none()

    def listed_rows(self, caller: Caller) -> Any:
        view = self.endpoint.admitted_view(caller)
        return view.filter_queryset(view.get_queryset())

    def describe(self, caller: Caller) -> str:
        opening = f"List {self.noun} records; `total` counts all matches."
        filters = ", ".join(getattr(self.endpoint.viewset, "filterset_fields", None) or ())
        return " ".join(filter(None, [opening, self.about, filters and f"Filters: {filters}."]))

    def run(self, call: Call, arguments: QueryArguments) -> Any:
        with refusals_explained():
            view = self.endpoint.admitted_view(call.caller)
        filters, masks = arguments.filters or {}, self.endpoint.masks(call.caller)
        options: dict[str, Any] = {}
        skipped: list[str] = []
        if searched := getattr(view, "search_fields", None):
            concealed = [
                name
                for name in searched
                if is_about(name, masks) or is_concealed(self.endpoint, call.caller, name)
            ]
            view.search_fields = [name for name in searched if name not in concealed]
            if (arguments.search or "").strip():
                skipped = [name.lstrip("^=@$") for name in concealed]
            if is_meant_for_mask(arguments.search or "") or not view.search_fields:
                require_unmasked(skipped, skipped)
            options["search_fields"] = view.search_fields
        parameters = filters | _sifting(view, arguments)
        require_unmasked([*filters, str(parameters.get(_ordering_parameter(view), ""))], masks)
        require_no_concealed_sifting(self.endpoint, call.caller, parameters, options)
        start = arguments.offset or 0
        limit = min(50 if arguments.limit is None else arguments.limit, call.max_rows)
        if call.wants_every_row:
            start, limit = 0, call.max_rows
        if hasattr(view, "pagination_class"):
            options["pagination_class"] = _page(start, start + limit)
        query = WatchedQuery.of(parameters)
        answer = self.endpoint.call(call.caller, query=query, **options)
        query.require_all_read()
        if isinstance(answer, list):
            answer = {"total": len(answer), "rows": answer[start : start + limit]}
        if arguments.fields and isinstance(answer, dict) and "rows" in answer:
            answer["rows"] = [_narrowed(row, arguments.fields) for row in answer["rows"]]
        if skipped and isinstance(answer, dict):
            answer["note"] = not_searched(skipped)
        return answer


class ViewSetGetTool(ViewSetTool):
    risk = "read"
    arguments = KeyArguments
    wording = _("Reading one {record}")

    def describe(self, caller: Caller) -> str:
        key = getattr(self.endpoint.viewset, "lookup_field", "pk")
        return f"Get one {self.noun} by its {'id' if key == 'pk' else key}."

    def run(self, call: Call, arguments: KeyArguments) -> Any:
        return self.endpoint.call(call.caller, arguments.id)


def _sifting(view: Any, arguments: QueryArguments) -> dict[str, str]:
    """Search and order, under the names that this viewset gives them."""
    parameters = {}
    if search := (arguments.search or "").strip():
        searcher = _backend(view, SearchFilter)
        if searcher and not searcher.get_search_fields(view, view.request):
            message = gettext("There is no text here to search. Use filters.")
            raise ToolError(message, "invalid_arguments")
        parameters[searcher.search_param if searcher else "search"] = search
    if order := [name.strip() for name in arguments.order_by or ()]:
        if sorter := _backend(view, OrderingFilter):  # it would pass over a name that it lacks
            valid = sorter.get_valid_fields(view.get_queryset(), view, {"request": view.request})
            _require([name.removeprefix("-") for name in order], [pair[0] for pair in valid])
        parameters[_ordering_parameter(view)] = ",".join(order)
    return parameters


def _ordering_parameter(view: Any) -> str:
    return getattr(_backend(view, OrderingFilter), "ordering_param", "ordering")


def _backend(view: Any, kind: type) -> Any:
    backends = getattr(view, "filter_backends", ())
    return next((backend() for backend in backends if issubclass(backend, kind)), None)


def _page(start: int, end: int) -> type[LimitOffsetPagination]:
    """Stands in for the viewset's own paging, so that every list tool pages in the same way."""

    class Page(LimitOffsetPagination):
        def paginate_queryset(self, queryset: Any, request: Any, view: Any = None) -> list[Any]:
            self.count = self.get_count(queryset)
            is_unordered = not (getattr(queryset, "ordered", True) or is_sliced(queryset))
            return list((queryset.order_by("pk") if is_unordered else queryset)[start:end])

        def get_paginated_response(self, data: Any) -> Response:
            return Response({"total": self.count, "rows": data})

    return Page


def _narrowed(row: dict[str, Any], fields: list[str]) -> dict[str, Any]:
    names = [name.strip() for name in fields]
    _require(names, list(row))
    return {name: row[name] for name in names}


def _require(names: list[str], valid: list[str]) -> None:
    for name in names:
        if name not in valid:
            message = gettext("“%(name)s” cannot be used here. The fields are: %(valid)s.")
            named = {"name": name[:100], "valid": ", ".join(valid)}
            raise ToolError(message % named, "unknown_field")
