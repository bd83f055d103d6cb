"""From validated writes to a stored proposal. The card is written here, from real arguments."""

import json
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import timedelta
from typing import Any, TypeVar

from django.utils import timezone
from django.utils.translation import gettext as _

from mcp_tools import conf
from mcp_tools.approvals.models import Proposal
from mcp_tools.encoding import dumps, to_json
from mcp_tools.errors import Refusal, ToolError
from mcp_tools.tools.base import Call
from mcp_tools.tools.preview import CardField, Preview
from mcp_tools.tools.sizes import ResultSize
from mcp_tools.tools.steps import Step

T = TypeVar("T")


def propose(call: Call, steps: Sequence[Step]) -> Proposal:
    check_together(steps)
    previews = for_each(steps, Step.preview)
    card = dumps(_card(previews[0]) if len(steps) == 1 else _batch_card(steps, previews))
    ResultSize(call).add(len(card.encode()))
    writes = [
        {"tool": step.tool.name, "args": step.call.args, "fingerprint": preview.fingerprint}
        for step, preview in zip(steps, previews, strict=True)
    ]
    caller = call.caller
    return Proposal.objects.create(
        user=caller.user,
        tenant=caller.tenant,
        token=caller.token_id,
        entrance=caller.entrance,
        origin=call.origin,
        time_zone=str(caller.time_zone),
        language=caller.language,
        tool=call.name,
        writes_json=json.dumps(writes, default=to_json),
        card_json=card,
        expires_at=timezone.now() + timedelta(minutes=conf.CARD_MINUTES.get()),
    )


def check_count(count: int) -> None:
    limit = conf.MAX_CARD_WRITES
    if not 0 < count <= limit.get():
        message = _("A card holds from 1 to %(limit)d writes (%(setting)s).")
        raise ToolError(message % {"limit": limit.get(), "setting": limit.name}, "too_large")


def check_together(steps: Sequence[Step]) -> None:
    """Whether these can share a card, which promises all or none."""
    check_count(len(steps))
    for step in steps:
        if step.tool.risk == "read":
            message = _("“%(name)s” changes nothing and needs no approval. Call it directly.")
        elif len(steps) > 1 and (step.database is None or step.database != steps[0].database):
            message = _("“%(name)s” cannot be undone with the others. Give it a card of its own.")
        else:
            continue
        raise ToolError(message % {"name": step.tool.name}, "invalid_arguments")


def for_each(steps: Sequence[Step], ask: Callable[[Step], T]) -> list[T]:
    """Apply `ask` to each step. A refusal then says which of the writes it is about."""
    answers = []
    for number, step in enumerate(steps, 1):
        try:
            answers.append(ask(step))
        except Refusal as refusal:
            if len(steps) == 1:
                raise
            message = _("Change %(number)d of %(count)d: %(problem)s")
            named = {"number": number, "count": len(steps), "problem": refusal.message}
            raise ToolError(message % named, refusal.code, refusal.details) from None
    return answers


def _card(preview: Preview) -> dict[str, Any]:
    return {
        "title": preview.title,
        "danger": preview.danger,
        "fields": [field.as_json() for field in preview.fields],
        "effects": preview.effects,
    }


def _batch_card(steps: Sequence[Step], previews: Sequence[Preview]) -> dict[str, Any]:
    items = [
        {"tool": step.tool.name, **_card(replace(item, fields=list(map(_locked, item.fields))))}
        for step, item in zip(steps, previews, strict=True)
    ]
    return {
        "title": _("Make %(count)d changes") % {"count": len(items)},
        "danger": any(preview.danger for preview in previews),
        "fields": [],
        "items": items,
        "effects": [effect for preview in previews for effect in preview.effects],
    }


def _locked(field: CardField) -> CardField:
    """It keeps only the choices that name its values."""
    sides = [side if isinstance(side, list) else [side] for side in (field.before, field.v)]
    used = [choice for choice in field.choices if any(choice[0] in side for side in sides)]
    return replace(field, editable=False, choices=used)
