"""Questions that fit a page, written by the model and cached.

The model is given names of tables and fields, never a record's values, so one set serves every
record of a kind and no record can put words in the user's mouth.
"""

import asyncio
import hashlib
import logging
import time
import uuid
from collections.abc import Callable, Sequence
from contextlib import aclosing
from typing import Any

from django.core.cache import cache
from pydantic import BaseModel, ConfigDict, ValidationError

from copilot import conf
from copilot.agent.messages import UserMessage
from copilot.agent.model import Completion, ModelError, ModelRequest
from copilot.preferences.effective import preferences_of
from copilot.preferences.metering import LedgerMeter
from copilot.preferences.selection import plan_for
from copilot.providers.plan import Billing, ModelPlan
from copilot.turns.page_context import Page
from mcp_tools import Caller
from mcp_tools.encoding import dumps
from mcp_tools.errors import Refusal
from mcp_tools.runtime import wait_for

logger = logging.getLogger("copilot")

SPENDING_CONTEXT = "suggestions"
DEADLINE_SECONDS = 15
RETRY_AFTER_SECONDS = 300
MAX_TOKENS = 1024  # a reasoning model spends some before it writes
MAX_QUESTIONS = 4
MAX_QUESTION_CHARS = 100
MAX_TABLES = 15
MAX_COLUMNS = 25

INSTRUCTIONS = (
    "You write the suggestions on the first screen of a data assistant for business users. Write "
    f"{MAX_QUESTIONS} different, useful questions that this user could ask from the page that they "
    "are on, and that their tables can answer. Each is under 60 characters, in their own voice and "
    'language, with no table or column names and no invented names. Say "this …" for the record '
    'on the page. Answer with JSON alone: {"questions": ["…"]}'
)


class Written(BaseModel):
    model_config = ConfigDict(extra="forbid")
    questions: list[str]


class _Meter(LedgerMeter):
    def check(self, billing: Billing) -> None:
        if billing.is_free and preferences_of(self.caller).free_daily_limit:
            raise Refusal("quota_exceeded", "The day's free turns are for the user's questions.")
        super().check(billing)


def can_suggest(caller: Caller, plan: ModelPlan) -> bool:
    """False where suggestions would delay a small model's answer, or use up free questions."""
    is_rationed = plan.billing.is_free and preferences_of(caller).free_daily_limit
    is_affordable = plan.profile == "full" and not is_rationed
    return conf.SUGGESTIONS_ENABLED.get() and is_affordable and bool(caller.access.tables)


def suggestions_for(caller: Caller, page: Page | None, hints: Sequence[str] = ()) -> list[str]:
    """Empty when the model cannot help, whatever the cause: the starters then stand."""
    try:
        plan = plan_for(caller)
    except Refusal:
        return []
    if not can_suggest(caller, plan):
        return []
    brief = "\n".join([_brief(caller, page), *hints])
    identity = dumps([str(caller.user.pk), caller.tenant, brief]).encode()
    key = f"copilot:suggestions:{hashlib.sha256(identity).hexdigest()}"
    # The empty entry keeps other tabs from asking meanwhile, and a failure from being repeated.
    # Without a cache nothing would limit the calls, so none is made.
    if not _try_cache(cache.add, key, [], RETRY_AFTER_SECONDS):
        return list(_try_cache(cache.get, key) or [])
    if _is_too_frequent(caller):
        return []
    if questions := _write(caller, plan, brief):
        _try_cache(cache.set, key, questions, conf.SUGGESTIONS_CACHE_SECONDS.get())
    return questions


def _is_too_frequent(caller: Caller) -> bool:
    """A client chooses the hints, so with new ones it would miss the cache at every request."""
    key = f"copilot:suggestions:calls:{caller.user.pk}:{time.time() // 60}"
    _try_cache(cache.add, key, 0, 60)
    return 0 < conf.TURNS_PER_MINUTE.get() < (_try_cache(cache.incr, key) or 0)


def _try_cache(operation: Callable[..., Any], *arguments: Any) -> Any:
    try:
        return operation(*arguments)
    except Exception as error:  # each backend raises its own library's errors
        logger.warning("The cache is away, so the starters stand: %s", type(error).__name__)
        return None


def _brief(caller: Caller, page: Page | None) -> str:
    where = "the home page"
    if page:
        meta = page.model._meta
        where = (
            f"one {meta.verbose_name}" if page.row else f"the list of {meta.verbose_name_plural}"
        )
    tables = sorted(
        (table for table in caller.access.tables.values() if table.manifest),
        key=lambda table: not (page and table.model is page.model),
    )
    lines = [
        f"- {table.model._meta.verbose_name_plural}: {', '.join(list(table.columns)[:MAX_COLUMNS])}"
        for table in tables[:MAX_TABLES]
    ]
    return "\n".join([f"Language: {caller.language}", f"Page: {where}", "Tables:", *lines])


def _write(caller: Caller, plan: ModelPlan, brief: str) -> list[str]:
    request = ModelRequest(
        INSTRUCTIONS,
        (UserMessage(brief),),
        min(plan.max_tokens, MAX_TOKENS),
        output_schema=Written.model_json_schema(),
    )
    turn_id = str(uuid.uuid4())
    try:
        meter = _Meter(caller, SPENDING_CONTEXT, turn_id)
        text = wait_for(_complete(plan, meter, request))
        # Some models put a code fence around it, whatever they are told.
        written = Written.model_validate_json(text[text.find("{") : text.rfind("}") + 1])
    except (ModelError, Refusal, TimeoutError, ValidationError):
        return []
    questions = dict.fromkeys(" ".join(question.split()) for question in written.questions)
    return [one for one in questions if 0 < len(one) <= MAX_QUESTION_CHARS][:MAX_QUESTIONS]


async def _complete(plan: ModelPlan, meter: LedgerMeter, request: ModelRequest) -> str:
    model = plan.connect(meter)
    async with asyncio.timeout(DEADLINE_SECONDS), aclosing(model.stream(request)) as events:
        texts = [event.message.text async for event in events if isinstance(event, Completion)]
    return "".join(texts)
