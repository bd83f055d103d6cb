"""Running specs that a client sends, with no model."""

import json
from typing import Any, Literal

from django.http import StreamingHttpResponse
from django.utils.translation import gettext as _
from pydantic import Field
from rest_framework.request import Request
from typing_extensions import TypedDict

from copilot.api.download import download
from copilot.blocks.boards import MAX_BLOCKS, run_each
from copilot.blocks.catalog import LabelledJson, ModelCatalogJson, describe_model, list_models
from copilot.blocks.choices import search_choices
from copilot.blocks.export import Export, WorkbookExport
from copilot.blocks.filters import Filter, Filters, FilterValues, Selection, Text, select
from copilot.blocks.run import run_spec
from copilot.blocks.shapes import EXAMPLE_SPEC, BlockDict, BlockOrErrorDict, ChoicesJson
from copilot.blocks.spec import METRICS_TOOL, Map, Source, Spec
from copilot.conversations.sealing import with_sources_sealed
from mcp_tools import Caller
from mcp_tools.api import BearerView, Body, JsonAnswer, json_response, operation
from mcp_tools.encoding import dumps_plain
from mcp_tools.errors import Refusal
from mcp_tools.features import Feature
from mcp_tools.internals.drf import http_request
from mcp_tools.metrics.arguments import Drill
from mcp_tools.runtime import wait_for


class SpecView(BearerView):
    """The base of every route whose answer may hold a block, a spec or a filter."""

    def finalize_response(self, request: Request, response: Any, *args: Any, **kwargs: Any) -> Any:
        is_json = response.get("Content-Type") == "application/json"
        if is_json and hasattr(self, "caller") and not self.caller.can(Feature.SEE_QUERIES):
            response.content = dumps_plain(with_sources_sealed(json.loads(response.content)))
        return super().finalize_response(request, response, *args, **kwargs)


class FilteredBody(Body):
    filters: Filters = []
    values: FilterValues = {}

    def selections(self, caller: Caller) -> list[Selection]:
        return select(caller, self.filters, self.values)


class BlockBody(FilteredBody):
    block: Spec


class RunBody(BlockBody):
    drill: Drill | None = None  # for the rows behind one of the block's figures, in its place

    def spec(self) -> Spec:
        if self.drill is None:
            return self.block
        if self.block.source.query is None:
            raise Refusal(
                "invalid_source", _("Only the figures of a “query” have rows behind them.")
            )
        source = Source.of_query({**self.block.source.query, "drill": self.drill.model_dump()})
        return self.block.model_copy(update={"type": "table", "source": source, "map": Map()})


class ExportBody(BlockBody):
    format: Literal["csv", "xlsx"] = "csv"


class BlocksBody(FilteredBody):
    blocks: list[Spec] = Field(max_length=MAX_BLOCKS)


class ChoicesBody(Body):
    filter: Filter
    search: Text = ""


class OneBlockJson(TypedDict):
    block: BlockDict


class BlockResultsJson(TypedDict):
    results: list[BlockOrErrorDict]


class ModelsJson(TypedDict):
    models: list[LabelledJson]


class RunView(SpecView):
    tag = "Tools and blocks"
    entrance = "block"

    @operation("runBlock", body=RunBody, example={"block": EXAMPLE_SPEC})
    def post(self, request: Request) -> JsonAnswer[OneBlockJson]:
        """Run a spec again."""
        body = self.parse(RunBody)
        block = wait_for(run_spec(self.caller, body.spec(), body.selections(self.caller)))
        return json_response({"block": block})


class RunAllView(SpecView):
    tag = "Tools and blocks"
    entrance = "block"

    @operation("runBlocks", body=BlocksBody, example={"blocks": [EXAMPLE_SPEC]})
    def post(self, request: Request) -> JsonAnswer[BlockResultsJson]:
        """Run several specs under the same filters. Each gives a block or an error of its own."""
        body = self.parse(BlocksBody)
        results = wait_for(run_each(self.caller, body.blocks, body.selections(self.caller)))
        return json_response({"results": results})


class ChoicesView(BearerView):
    tag = "Tools and blocks"
    entrance = "block"

    @operation(
        "findChoices",
        body=ChoicesBody,
        example={"filter": {"name": "n", "type": "select", "sql": "SELECT 42"}, "search": "4"},
    )
    def post(self, request: Request) -> JsonAnswer[ChoicesJson]:
        """Search all of a list filter's choices by their labels."""
        body = self.parse(ChoicesBody)
        choices = wait_for(search_choices(self.caller, body.filter, body.search))
        return json_response(choices.as_json())


class ExportView(BearerView):
    tag = "Tools and blocks"
    entrance = "export"

    @operation(
        "exportBlock",
        body=ExportBody,
        example={"block": EXAMPLE_SPEC},
        answer_type="text/csv",
        headers=["Content-Disposition", "X-Truncated"],
    )
    def post(self, request: Request) -> StreamingHttpResponse:
        """Run a spec's source again, for all of its rows, as CSV or XLSX."""
        body = self.parse(ExportBody)
        kind = WorkbookExport if body.format == "xlsx" else Export
        export = kind(self.caller, body.block.source, body.selections(self.caller))
        return download(http_request(request), export, body.block.title)


class ModelsView(BearerView):
    tag = "Tools and blocks"
    entrance = "block"

    @operation("listModels")
    def get(self, request: Request) -> JsonAnswer[ModelsJson]:
        """The models that the user can ask about."""
        with self.caller.activated():
            self.caller.access.find(METRICS_TOOL)
            return json_response({"models": list_models(self.caller.access)})


class ModelView(BearerView):
    tag = "Tools and blocks"
    entrance = "block"

    @operation("describeModel")
    def get(self, request: Request, name: str) -> JsonAnswer[ModelCatalogJson]:
        """One model's figures, and the fields that they can be grouped by."""
        with self.caller.activated():
            self.caller.access.find(METRICS_TOOL)
            return json_response(describe_model(self.caller, name))
