"""A turn, step by step: draft, check, run, and then answer, ask or decline."""

import re
import time
from dataclasses import dataclass, field, replace
from typing import Any

from django.utils.text import Truncator, capfirst
from django.utils.translation import gettext as _

from copilot.agent.messages import AssistantMessage, UserMessage
from copilot.agent.model import Completion, Fork, ModelRequest
from copilot.compact import wording
from copilot.compact.changes import Change, check_change
from copilot.compact.drafts import UnusableDraft, parse, statement_in
from copilot.compact.lessons import GREETING, MISSING
from copilot.compact.prompt import Prompt
from copilot.compact.queries import Query, check_query
from copilot.compact.steps import DraftRequest, StepResult, Steps, ToolRequest
from copilot.compact.wording import escape_markdown
from mcp_tools.plain_words import plain_message
from mcp_tools.tools.base import ModelTool

# A token that was at least this likely is followed up. docs/figures.md says why.
DOUBT = 0.2
MAX_DOUBTS = 2
# Writing the query another way would mend none of these.
FINAL_ERRORS = ("not_permitted", "timeout", "tool_failed")


@dataclass
class Attempt:
    """A draft and what came of it."""

    draft: str
    plan: Query | Change | None = None
    outcome: StepResult | None = None  # of a query that ran
    error: str = ""  # for the model, if another draft might do better
    cause: str = ""  # for the user

    def agrees_with(self, other: "Attempt") -> bool:
        """Whether the rows are the same, in the columns that both have."""
        if not (self.outcome and other.outcome):
            return False
        if self.outcome.row_count != other.outcome.row_count:  # Only the first rows are at hand.
            return False
        mine, theirs = (
            {tuple(sorted(map(str, cells))) for cells in zip(*each.rows, strict=True)}
            for each in (self.outcome, other.outcome)
        )
        return mine == theirs or (bool(mine and theirs) and (mine < theirs or theirs < mine))


@dataclass
class Script:
    """Advance its steps inside `caller.activated()`. They end with the answer's text."""

    prompt: Prompt
    request: ModelRequest
    hurries_at: float  # after this, it starts no further draft
    offered: set[str] = field(default_factory=set)  # the tools that the turn has
    memo: dict[str, Any] = field(default_factory=dict)  # what the next turn may build on

    def answer(self) -> Steps[str]:
        reply: Completion = yield DraftRequest(self.request, _("Drafting a query"))
        first = yield from self._try(reply)
        if isinstance(first.plan, Change):
            return (yield from self._propose(first.plan))
        readings, doubts = [first] if first.outcome else [], _doubts(reply)
        # Finding nothing is how most misreadings end, so that must come with no doubt at all.
        is_sure = bool(first.outcome and not (doubts and _is_nothing(first.outcome)))
        if first.outcome and first.error:
            # It leaves out a value, which does no harm if the rows are the same with it.
            fuller = yield from self._correct(first)
            is_sure &= fuller.agrees_with(first) and not fuller.error
            if fuller.outcome and not fuller.agrees_with(first):
                readings.insert(0, fuller)
        for fork in doubts:
            if len(readings) > 1 or self._is_late():
                is_sure = False
                break
            other = yield from self._follow(fork, [first, *readings])
            if other.outcome and not any(map(other.agrees_with, readings)):
                readings.append(other)
                is_sure = False
            is_sure &= other.draft != MISSING
        if is_sure:
            return (yield from self._present(first))
        if first.error and not readings:
            second = yield from self._correct(first)
            if isinstance(second.plan, Change):
                return (yield from self._propose(second.plan))
            readings = [second] if second.outcome else []
        if readings and "ask_user" in self.offered:
            yield self._ask(readings)
        return first.cause or f"{cannot_work_it_out()} {wording.topics(self.prompt.catalog)}"

    def run_chosen(self, draft: str, question: str) -> Steps[str]:
        """The reading that the user chose is checked anew, under the rights that they have now."""
        self.prompt.question = question
        chosen = yield from self._try(Completion(AssistantMessage(draft)))
        if chosen.outcome:
            return (yield from self._present(chosen))
        return chosen.cause or cannot_work_it_out()

    def _is_late(self) -> bool:
        return time.monotonic() > self.hurries_at

    def _correct(self, failed: Attempt) -> Steps[Attempt]:
        if self._is_late():
            return Attempt("")
        turns = AssistantMessage(failed.draft), UserMessage(f"{failed.error} Try again.")
        request = replace(
            self.request,
            messages=(*self.request.messages, *turns),
            unfinished=f"{self.request.unfinished}{failed.draft};\n-- {failed.error}\n",
        )
        return (yield from self._try((yield DraftRequest(request, _("Correcting the query")))))

    def _follow(self, fork: Fork, known: list[Attempt]) -> Steps[Attempt]:
        rest = Completion(AssistantMessage())
        if not fork.is_whole:
            request = replace(self.request, unfinished=self.request.unfinished + fork.start)
            rest = yield DraftRequest(request, _("Trying another reading"))
        reply = replace(rest, message=AssistantMessage(fork.start + rest.message.text))
        return (yield from self._try(reply, known))

    def _try(self, reply: Completion, known: list[Attempt] | None = None) -> Steps[Attempt]:
        draft, catalog = statement_in(reply.message.text), self.prompt.catalog
        if draft.startswith(GREETING):
            return Attempt(draft, cause=wording.topics(catalog))
        if draft.lstrip("- ").startswith(MISSING):
            cause = _("I found no data on that.")
            return Attempt(MISSING, cause=f"{cause} {wording.topics(catalog)}")
        try:
            if reply.stop != "end":
                raise UnusableDraft("Write a shorter statement.")
            if change := check_change(draft, catalog, self.prompt.values):
                return Attempt(draft, change)
            query = check_query(parse(draft), catalog, self.prompt.values)
        except UnusableDraft as problem:
            return Attempt(draft, error=str(problem), cause=escape_markdown(problem.cause))
        if same := next((each for each in known or () if each.plan == query), None):
            return same
        outcome: StepResult = yield ToolRequest(query.source.tool, query.source.args)
        if outcome.ok:
            unused = self.prompt.values.left_out(draft, query.tables)
            return Attempt(draft, query, outcome, f"The same, for '{unused[0]}'." if unused else "")
        if outcome.result.get("error") in FINAL_ERRORS:
            return Attempt(draft, query, cause=self._why(outcome))
        return Attempt(draft, query, error=outcome.error)

    def _ask(self, readings: list[Attempt]) -> ToolRequest:
        drafts = {
            Truncator(each.plan.reading).chars(1000): each.draft
            for each in reversed(readings)
            if isinstance(each.plan, Query)
        }
        options = [{"label": Truncator(t).chars(200), "prompt": t} for t in reversed(drafts)]
        question = _("I am not sure what you mean. Choose a reading, or ask in other words.")
        self.memo = {"question": self.prompt.question, "readings": drafts}
        return ToolRequest("ask_user", {"question": question, "options": options})

    def _present(self, attempt: Attempt) -> Steps[str]:
        query, outcome = attempt.plan, attempt.outcome
        assert isinstance(query, Query)
        assert outcome
        title = Truncator(capfirst(" ".join(self.prompt.question.split()))).chars(100)
        tools = dict.fromkeys([wording.block_for(query, outcome), "show_table"])
        self.memo = {"question": self.prompt.question, "draft": attempt.draft}
        for tool in (tool for tool in tools if tool in self.offered and not outcome.is_empty):
            if (yield ToolRequest(tool, {"title": title, "result": outcome.id})).ok:
                break
        return wording.answer_text(query, outcome)

    def _propose(self, change: Change) -> Steps[str]:
        tool = self._tool_for(change)
        if tool is None:
            return _("You do not have permission to make that change here.")
        args: dict[str, Any] = dict(change.values)
        for name, query in change.lookups.items():
            found: StepResult = yield ToolRequest(query.source.tool, query.source.args)
            if not found.ok:
                return self._why(found)
            if not found.rows:
                return _("I found no such record.")
            if found.row_count != 1:
                if "show_table" in self.offered:
                    yield ToolRequest("show_table", {"result": found.id})
                return _("More than one record matches. Ask again, and say which one you mean.")
            args[name] = found.rows[0][-1]
        outcome = yield ToolRequest(tool, args)
        if not outcome.ok:
            return _("Nothing was changed: %(error)s") % {"error": self._why(outcome)}
        return _("Please check this change. Nothing happens until you approve it.")

    def _why(self, failed: StepResult) -> str:
        caller, code = self.prompt.catalog.caller, failed.result.get("error", "")
        # What is wrong with a change's values is said for people already.
        is_plain = code == "invalid_arguments"
        return escape_markdown(
            failed.error if is_plain else plain_message(caller, code, failed.error)
        )

    def _tool_for(self, change: Change) -> str | None:
        catalog = self.prompt.catalog
        if change.verb == "call":
            names = (tool.wire_name for tool in self.prompt.actions)
            return change.subject if change.subject in names else None
        wanted = change.verb, catalog.entities[change.subject].table.model
        tools = (tool for tool in catalog.caller.access.tools if isinstance(tool, ModelTool))
        return next((t.wire_name for t in tools if (t.verb, t.manifest.model) == wanted), None)


def cannot_work_it_out() -> str:
    return _("I could not work that out. Try asking in other words, or one part at a time.")


def _is_nothing(outcome: StepResult) -> bool:
    return outcome.is_empty or outcome.rows == [[0]]


def _doubts(reply: Completion) -> list[Fork]:
    """The forks that are worth their time: the likeliest, and one that needs no more writing."""
    # A comment, an alias or a join is only another way to write the same.
    forks = [
        fork
        for fork in sorted(reply.forks, key=lambda fork: -fork.probability)
        if fork.probability >= DOUBT and not re.search(r"^--|\s(AS|JOIN)$", fork.start, re.I)
    ]
    quick = [fork for fork in forks if fork.is_whole or MISSING.startswith(fork.start)]
    return [*quick[:1], *[fork for fork in forks if fork not in quick][:MAX_DOUBTS]]
