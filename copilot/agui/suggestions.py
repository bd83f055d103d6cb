"""CopilotKit asks for suggestions with a run. It gets the chat's own, and nothing is stored."""

import re
import uuid
from collections.abc import AsyncGenerator

from ag_ui import core
from django.utils import translation

from copilot.agui.events import Events, Translator
from copilot.agui.runs import page_of, text_of
from copilot.pages.capabilities import sections_for, starters_for
from copilot.pages.suggestions import suggestions_for
from copilot.turns.page_context import find_page
from mcp_tools import Caller
from mcp_tools.encoding import dumps
from mcp_tools.runtime import in_lane

TOOL = "copilotkitSuggest"
RECENT_QUESTIONS = 3
MAX_HINT_CHARS = 1000
# CopilotKit's request is three lines of its own, and then the instructions of the page's developer.
_REQUEST = re.compile(r".*\n.* at most (?P<count>\d{1,3}) .*\n.*\n(?P<instructions>[\s\S]*)")


def asks_for_suggestions(given: core.RunAgentInput) -> bool:
    return [tool.name for tool in given.tools or ()] == [TOOL]


class Suggestions:
    def __init__(self, caller: Caller, given: core.RunAgentInput) -> None:
        self.caller, self.given = caller, given
        self.context = page_of(caller, given)
        # Only the user's messages are read, since an answer may quote a record.
        texts = [text_of(m) for m in given.messages if isinstance(m, core.UserMessage)]
        instructions, self.count = texts.pop() if texts else "", None
        if request := _REQUEST.match(instructions):
            instructions, self.count = request["instructions"].strip(), int(request["count"])
        self.hints = [f"The page asks for: {instructions[:MAX_HINT_CHARS]}"]
        self.hints += [f"Already asked: {t[:MAX_HINT_CHARS]}" for t in texts[-RECENT_QUESTIONS:]]

    async def events(self) -> AsyncGenerator[Events, None]:
        run, call_id = Translator(self.given, set()), str(uuid.uuid4())
        yield [run.started()]
        questions = await in_lane("suggestions", self.caller.user.pk, self._questions)
        suggestions = [{"title": text, "message": text} for text in questions[: self.count]]
        yield [
            core.ToolCallStartEvent(tool_call_id=call_id, tool_call_name=TOOL),
            core.ToolCallArgsEvent(tool_call_id=call_id, delta=dumps({"suggestions": suggestions})),
            core.ToolCallEndEvent(tool_call_id=call_id),
            run.finished(),
        ]

    def _questions(self) -> list[str]:
        caller = self.caller
        with translation.override(caller.language):
            page = find_page(caller, self.context.model_dump())
            written = suggestions_for(caller, page, self.hints)
            return written or starters_for(caller, sections_for(caller), page)
