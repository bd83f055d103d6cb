"""Sending a question to a reviewer, and telling its asker what became of it."""

import json
import uuid
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import timedelta
from typing import Any, Literal

from django.utils import timezone
from django.utils.translation import gettext as _
from pydantic import ValidationError
from typing_extensions import TypedDict

from copilot.agent.events import BlockShown, ToolFinished
from copilot.blocks.boards import MAX_BLOCKS
from copilot.blocks.spec import Spec
from copilot.conversations.frames import load_frames
from copilot.conversations.models import Turn
from copilot.learning.models import ReviewRequest
from copilot.verified.library import Stored, can_run
from copilot.verified.models import MAX_QUESTION_CHARS
from copilot.verified.wording import likeness, trigrams
from mcp_tools import Caller
from mcp_tools.encoding import dumps_plain
from mcp_tools.errors import Refusal
from mcp_tools.policy.footprints import SCHEMA_TOOLS

MIN_LIKENESS = 0.7
MAX_COMPARED = 1000
# How long, and how many of, a user's fixed questions are shown in an empty chat.
NEWS_LASTS, MAX_NEWS = timedelta(days=7), 3


class ReviewJson(TypedDict):
    status: Literal["open", "fixed", "closed"]
    question: str


def request_review(caller: Caller, turn: Turn, comment: str | None) -> None:
    """Call it only with the asker's consent. A second call can only change the comment."""
    if turn.is_running or not turn.message:
        raise Refusal("bad_request", _("Only a question that has had its answer can be reviewed."))
    request, is_new = ReviewRequest.objects.get_or_create(
        turn=turn,
        defaults={
            "user": caller.user,
            "tenant": caller.tenant,
            "question": turn.message,
            "comment": comment or "",
            "specs": dumps_plain(_specs_of(caller, turn)),
            "group": _group_for(caller.tenant, turn.message),
        },
    )
    if not is_new and comment is not None:
        ReviewRequest.objects.waiting().filter(pk=request.pk).update(comment=comment)


def withdraw(turn: Turn) -> None:
    ReviewRequest.objects.filter(turn=turn).delete()


def reviews_of(caller: Caller, turn_ids: Sequence[Any]) -> dict[str, ReviewJson]:
    requests = _requests_of(caller).filter(turn__in=turn_ids)
    return {str(request.turn_id): _as_json(caller, request) for request in requests}


def lately_fixed(caller: Caller) -> list[str]:
    """The wordings to ask again, since few people reopen a conversation that went wrong."""
    recent = _requests_of(caller).filter(closed_at__gte=timezone.now() - NEWS_LASTS)
    reviews = [_as_json(caller, request) for request in recent.order_by("-closed_at")[:20]]
    fixed = [review["question"] for review in reviews if review["status"] == "fixed"]
    return list(dict.fromkeys(fixed))[:MAX_NEWS]


def _requests_of(caller: Caller) -> Any:
    own = ReviewRequest.objects.filter(user=caller.user, tenant=caller.tenant)
    return own.select_related("verified").defer("specs")


def _as_json(caller: Caller, request: ReviewRequest) -> ReviewJson:
    verified = request.verified
    # Whoever could not run a verified question never learns of it.
    if verified and can_run(caller, Stored(verified)):
        return {"status": "fixed", "question": verified.question}
    if request.status == request.Status.FIXED:
        return {"status": "fixed", "question": request.question}
    is_open = request.status == request.Status.OPEN
    return {"status": "open" if is_open else "closed", "question": request.question}


def _group_for(tenant: str, question: str) -> uuid.UUID:
    """The group of the waiting question that is most like this one, or else a new group."""
    waiting = ReviewRequest.objects.waiting().filter(tenant=tenant).order_by("-pk")
    asked = trigrams(question[:MAX_QUESTION_CHARS])
    scored = [
        (likeness(asked, wording[:MAX_QUESTION_CHARS]), group)
        for wording, group in waiting.values_list("question", "group")[:MAX_COMPARED]
    ]
    return max([(MIN_LIKENESS, uuid.uuid4()), *scored])[1]


def _specs_of(caller: Caller, turn: Turn) -> list[dict[str, Any]]:
    """Each query once, the latest first. A title is the model's prose, and stays behind."""
    specs: dict[str, dict[str, Any]] = {}
    for draft in _drafts_of(caller, turn):
        with suppress(ValidationError):  # a failed call may have had any arguments
            spec = Spec.model_validate(draft).as_json()
            specs.setdefault(json.dumps(spec["source"], sort_keys=True), spec)
    return list(specs.values())[:MAX_BLOCKS]


def _drafts_of(caller: Caller, turn: Turn) -> Iterator[dict[str, Any]]:
    frames = load_frames(turn.events)[::-1]
    for block in (frame.data for frame in frames if frame.type == BlockShown.type):
        if "source" in block:
            yield {name: block.get(name) for name in ("type", "source", "map", "style", "version")}
    # An answer in words has a query too, and a declined question may have one that failed.
    for step in (frame.data for frame in frames if frame.type == ToolFinished.type):
        arguments = step["params"] if isinstance(step["params"], dict) else {}
        if tool := caller.access.named(step["tool"]):
            if tool.risk == "read" and tool.name not in SCHEMA_TOOLS:
                yield {"type": "table", "source": {"tool": tool.name, "args": arguments}}
        elif step["tool"].startswith("show_") and not step["ok"]:
            parts = ("query", "sql", "params")
            yield {"type": "table", **{name: arguments.get(name) for name in parts}}
