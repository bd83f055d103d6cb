from typing import Any

from django.utils.translation import gettext_lazy as _
from pydantic import Field

from mcp_tools.caller import Caller
from mcp_tools.metrics.catalog import name_of
from mcp_tools.site_map.entries import LEGEND, entry
from mcp_tools.site_map.index import ModelIndex
from mcp_tools.tools.base import Arguments, Call, Tool

DESCRIBED = 6
NAMED = 94


class FindArguments(Arguments):
    search: str | None = Field(None, max_length=500, description="words, or a model's name")
    offset: int | None = Field(None, ge=0)


class FindModels(Tool):
    name = "find_models"
    label = _("Looking at the tables")
    description = "Find the models for query_metrics, with their fields, relations and metrics."
    risk = "read"
    arguments = FindArguments

    def denial_reason(self, caller: Caller) -> str | None:
        return None if may_ask_metrics(caller) else "the user may not use query_metrics"

    def run(self, call: Call, arguments: FindArguments) -> dict[str, Any]:
        access, words = call.caller.access, (arguments.search or "").strip()
        index = ModelIndex(access)
        matches = index.search(words) if words else index.ranked
        page = matches[arguments.offset or 0 :][: DESCRIBED + NAMED]
        return {
            "total": len(matches),
            "legend": LEGEND,
            "models": [entry(access, table) for table in page[:DESCRIBED]],
            "others": [name_of(table) for table in page[DESCRIBED:]],
        }


def may_ask_metrics(caller: Caller) -> bool:
    tool = caller.access.named("query_metrics")
    return bool(tool and caller.access.permits(tool))
