"""A turn, step by step: draft, run, repair, show and tell."""

import json
from collections.abc import Awaitable, Callable, Collection, Sequence
from dataclasses import dataclass

from django.utils.translation import gettext as _

from copilot.agent.model import ModelRequest, ToolSpec
from copilot.compact import wording
from copilot.compact.changes import Change, read_change
from copilot.compact.drafts import UnusableDraft, parse
from copilot.compact.prompt import draft_request
from copilot.compact.queries import Query, build_query
from copilot.compact.reading import Reading
from copilot.compact.steps import Script, StepResult, ToolRequest
from copilot.compact.unknowns import unknown_subject, unused_words

MAX_DRAFTS = 3
# Writing the query another way would mend none of these.
FINAL_ERRORS = ("not_permitted", "timeout", "tool_failed")


@dataclass(frozen=True)
class Brief:
    """All that the turn needs to know, gathered before it starts."""

    reading: Reading
    about_the_user: str
    writes: dict[tuple[str, str], str]  # the permitted tool for each verb and table
    actions: Sequence[ToolSpec]  # the host's own tools that the question names


async def answer(
    brief: Brief, ask: Callable[[ModelRequest], Awaitable[str]], offered: Collection[str]
) -> Script:
    reading = brief.reading
    if subject := unknown_subject(reading):
        yield wording.not_found(reading, subject)
    attempts: list[tuple[str, str]] = []
    while len(attempts) < MAX_DRAFTS and len({draft for draft, _e in attempts}) == len(attempts):
        text = await ask(draft_request(reading, brief.about_the_user, brief.actions, attempts))
        reply = _fields_of(text)
        draft = reply.get("sql")
        if not draft and reply.get("say"):
            yield f"{wording.escape_markdown(reply['say'])} {wording.topics(reading)}"
        if not draft and reply.get("missing"):
            yield wording.not_found(reading)
        try:
            if not draft:
                raise UnusableDraft('Reply with JSON such as {"sql": "SELECT …"}.')
            plan = read_change(draft, reading) or build_query(parse(draft), reading)
        except UnusableDraft as problem:
            attempts.append((draft or text, str(problem)))
            continue

        if isinstance(plan, Change):
            script = _propose(plan, brief, offered)
        else:
            outcome = yield ToolRequest("query_db", plan.args, plan.draft)
            if not outcome.ok and outcome.result.get("error") not in FINAL_ERRORS:
                attempts.append((draft, outcome.error))
                continue
            script = _present(plan, outcome, reading, offered)
        step = await anext(script)
        while True:
            step = await script.asend((yield step))
    yield cannot_work_it_out()


def cannot_work_it_out() -> str:
    return _("I could not work that out. Try asking in other words, or one part at a time.")


def _fields_of(text: str) -> dict[str, str]:
    """A provider that cannot enforce the schema may put the object in a code fence."""
    try:
        fields = json.loads(text[text.find("{") : text.rfind("}") + 1], strict=False)
    except (ValueError, RecursionError):
        return {}
    return {name: value for name, value in fields.items() if isinstance(value, str)}


async def _present(
    query: Query, outcome: StepResult, reading: Reading, offered: Collection[str]
) -> Script:
    if not outcome.ok:
        yield wording.escape_markdown(outcome.error)
    block = wording.block_for(query, outcome, reading, offered)
    if block and not wording.is_empty(outcome):
        shown = yield block
        if not shown.ok and block.tool != "show_table":
            yield ToolRequest("show_table", block.args)
    unused = unused_words(reading, f"{query.sql} {query.params}")
    yield f"{wording.unused_words_note(unused)} {wording.answer_text(query, outcome)}".lstrip()


async def _propose(change: Change, brief: Brief, offered: Collection[str]) -> Script:
    tools = brief.writes | {("call", action.name): action.name for action in brief.actions}
    tool = tools.get((change.verb, change.subject))
    if tool is None:
        yield _("You do not have permission to make that change here.")
        return
    args = dict(change.values)
    for name, (entity, query) in change.lookups.items():
        found = yield ToolRequest("query_db", query.args)
        if not found.ok:
            yield wording.escape_markdown(found.error)
        if not found.rows:
            yield f"{_('I found no such record.')} {wording.filters_of(query)}".strip()
        if found.row_count != 1:
            if "show_table" in offered:
                yield ToolRequest("show_table", {"title": entity.label.capitalize()})
            yield _("More than one record matches. Ask again, and say which one you mean.")
        args[name] = found.rows[0][0]
    outcome = yield ToolRequest(tool, args)
    if not outcome.ok:
        yield _("Nothing was changed: %(error)s") % {
            "error": wording.escape_markdown(outcome.error)
        }
    yield _("Please check this change. Nothing happens until you approve it.")
