"""The render tools. The model names a query and a mapping, and the server fills in the data."""

from typing import Any, get_args

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from pydantic import Field, model_validator

from copilot.agent.events import Chip
from copilot.agent.model import ToolSpec
from copilot.agent.tools import ToolReply
from copilot.blocks import schemas
from copilot.blocks.boards import MAX_BLOCKS, run_each, working_filters
from copilot.blocks.filters import Filters, select
from copilot.blocks.results import find_result
from copilot.blocks.run import Block, block_of, new_id, run_spec
from copilot.blocks.spec import DataType, Map, Shape, Source, Spec, Style, Title
from copilot.blocks.summary import summary
from copilot.toolbox import ChatTool, DataResult, Toolbox, chat_tool, chat_tools
from mcp_tools import Caller
from mcp_tools.errors import ToolError
from mcp_tools.runtime import in_database


class ShowArguments(Shape):
    title: Title | None = None
    query: dict[str, Any] | None = None
    sql: str | None = None
    params: dict[str, Any] | None = None
    allow_repeats: bool | None = None  # the model learns of it from the refusal
    result: str | None = None
    map: Map | None = None
    style: Style | None = None


class ShowData(ChatTool):
    label = gettext_lazy("Preparing the figures")
    arguments = ShowArguments

    def __init__(self, kind: DataType) -> None:
        self.kind = kind
        self.name = schemas.tool_name(kind)
        self.description = schemas.DESCRIPTIONS[kind]

    def spec(self) -> ToolSpec:
        return ToolSpec(self.name, self.description, schemas.for_type(self.kind))

    async def run(self, toolbox: Toolbox, arguments: ShowArguments) -> ToolReply:
        caller, kept = toolbox.caller, None
        if sum(map(bool, [arguments.query, arguments.sql, arguments.result])) > 1:
            raise ToolError(_("Give only one of “query”, “sql” and “result”."), "invalid_arguments")
        if arguments.query:
            source = Source.of_query(arguments.query)
        elif arguments.sql:
            source = Source.of_sql(arguments.sql, arguments.params, arguments.allow_repeats)
        else:
            source, kept = find_result(toolbox, arguments.result)
        look = arguments.model_dump(include={"title", "map", "style"}, exclude_none=True)
        spec = Spec(type=self.kind, source=source, **look)
        if kept and kept.result is not None:
            block = await in_database(block_of, caller, spec, kept.result)
        else:
            block = await run_spec(caller, spec, origin=toolbox.origin)
        # What was shown last is the latest result, here as in a later turn.
        toolbox.results.pop(toolbox.call_id, None)
        toolbox.results[toolbox.call_id] = kept or DataResult(source.tool, source.args, None)
        return ToolReply(True, summary(block), blocks=(block,))


chat_tools.update({tool.name: tool for tool in map(ShowData, get_args(DataType))})


class DashboardArguments(Shape):
    title: Title | None = None
    blocks: list[str] | None = Field(None, max_length=MAX_BLOCKS)
    filters: Filters | None = None


@chat_tool
class ShowDashboard(ChatTool):
    name = "show_dashboard"
    description = schemas.DASHBOARD_DESCRIPTION
    label = gettext_lazy("Laying out a dashboard")
    arguments = DashboardArguments

    def spec(self) -> ToolSpec:
        return ToolSpec(self.name, self.description, schemas.DASHBOARD)

    async def run(self, toolbox: Toolbox, arguments: DashboardArguments) -> ToolReply:
        caller, filters = toolbox.caller, arguments.filters or []
        blocks = self._members(toolbox, arguments.blocks)
        if filters:
            blocks = await self._filtered(caller, blocks, filters, toolbox.origin)
        offered = await working_filters(caller, filters, origin=toolbox.origin)
        dashboard = {
            "id": new_id(),
            "type": "dashboard",
            "title": arguments.title or "",
            "blocks": blocks,
            "filters": offered,
        }
        told = [summary(block) if filters else block["id"] for block in blocks]
        return ToolReply(True, {"block": dashboard["id"], "blocks": told}, blocks=(dashboard,))

    def _members(self, toolbox: Toolbox, ids: list[str] | None) -> list[Block]:
        shown = {block["id"]: block for block in toolbox.blocks if "source" in block}
        if not shown:
            raise ToolError(_("Show the blocks first, in this turn."), "no_result")
        chosen = list(dict.fromkeys(ids or shown))
        if len(chosen) > MAX_BLOCKS or set(chosen) - shown.keys():
            message = _("Name at most %(limit)d of this turn's blocks: %(ids)s.")
            raise ToolError(message % {"limit": MAX_BLOCKS, "ids": ", ".join(shown)}, "no_result")
        return [shown[id] for id in chosen]

    async def _filtered(
        self, caller: Caller, blocks: list[Block], filters: Filters, origin: str
    ) -> list[Block]:
        """Run the blocks under the filters' defaults, which also shows that each has an effect."""
        specs = [Spec.model_validate(block) for block in blocks]
        runs = await run_each(caller, specs, select(caller, filters, {}), origin=origin)
        for run in runs:
            if "error" in run:
                raise ToolError(run["message"], run["error"])
        used = {name for run in runs for name in run["block"].get("filteredBy", ())}
        for each in filters:
            if each.name not in used:
                message = _(
                    "The filter “%(name)s” reaches no block. Name a field of a query's model, of "
                    "one that it refers to, or of a table that the SQL inner-joins once."
                )
                raise ToolError(message % {"name": each.name}, "invalid_filter")
        return [run["block"] | {"id": old["id"]} for run, old in zip(runs, blocks, strict=True)]


class CalloutArguments(Shape):
    text: str = Field(min_length=1, max_length=2000)
    title: Title | None = None
    tone: schemas.Tone | None = None


def callout(text: str, title: str | None = None, tone: str | None = None) -> Block:
    words = {"title": title or "", "text": text}
    return {"id": new_id(), "type": "callout", "tone": tone or "info", **words}


@chat_tool
class ShowCallout(ChatTool):
    name = "show_callout"
    description = "Highlight one short note or warning."
    label = gettext_lazy("Adding a note")
    arguments = CalloutArguments

    def spec(self) -> ToolSpec:
        return ToolSpec(self.name, self.description, schemas.CALLOUT)

    async def run(self, toolbox: Toolbox, arguments: CalloutArguments) -> ToolReply:
        block = callout(arguments.text, arguments.title, arguments.tone)
        return ToolReply(True, {"block": block["id"]}, blocks=(block,))


class Option(Shape):
    label: str = Field(min_length=1, max_length=200)
    prompt: str | None = Field(None, max_length=1000)

    @model_validator(mode="before")
    @classmethod
    def _from_text(cls, given: Any) -> Any:
        return {"label": given} if isinstance(given, str) else given

    @property
    def chip(self) -> Chip:
        return Chip(self.label, self.prompt or self.label)


class AskArguments(Shape):
    question: str = Field(min_length=1, max_length=2000)
    options: list[Option] | None = Field(None, max_length=4)


@chat_tool
class AskUser(ChatTool):
    name = "ask_user"
    description = "Ask, only when you cannot go on without the answer. Ends your turn."
    label = gettext_lazy("Asking a question")
    arguments = AskArguments

    def spec(self) -> ToolSpec:
        return ToolSpec(self.name, self.description, schemas.ASK)

    async def run(self, toolbox: Toolbox, arguments: AskArguments) -> ToolReply:
        block = callout(arguments.question, tone="question")
        chips = tuple(option.chip for option in arguments.options or ())
        return ToolReply(True, {"asked": True}, blocks=(block,), follow=chips, ends_turn=True)


class SuggestArguments(Shape):
    options: list[Option] = Field(min_length=2, max_length=4)


@chat_tool
class SuggestNext(ChatTool):
    name = "suggest_next"
    description = "Offer next questions as buttons, in the user's words."
    label = gettext_lazy("Suggesting next steps")
    arguments = SuggestArguments

    def spec(self) -> ToolSpec:
        return ToolSpec(self.name, self.description, schemas.SUGGEST)

    async def run(self, toolbox: Toolbox, arguments: SuggestArguments) -> ToolReply:
        chips = tuple(option.chip for option in arguments.options)
        return ToolReply(True, {"offered": len(chips)}, follow=chips)
