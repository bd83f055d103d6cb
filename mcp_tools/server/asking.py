"""Asking for approval through the protocol: the client shows a form, then calls again."""

from typing import Any

import mcp_types as types
from django.conf import settings
from django.utils.crypto import salted_hmac
from django.utils.translation import gettext as _
from mcp.server.context import ServerRequestContext
from mcp.server.request_state import RequestStateBoundary, RequestStateSecurity
from mcp_types.version import HANDSHAKE_PROTOCOL_VERSIONS

from mcp_tools.approvals import wording
from mcp_tools.caller import Caller
from mcp_tools.encoding import dumps

QUESTION = "approval"
# Longer than a card, so that a late answer is told that its card has expired.
STATE_SECONDS = 30 * 24 * 3600


def state_boundary(caller: Caller) -> RequestStateBoundary:
    """Seals the card's id on its way to the client, bound to this token, tool and arguments."""
    secrets = dict.fromkeys([settings.SECRET_KEY, *settings.SECRET_KEY_FALLBACKS])
    keys = [salted_hmac(__name__, "", secret, algorithm="sha256").digest() for secret in secrets]
    principal = dumps([caller.user.pk, caller.tenant, caller.token_id])
    security = RequestStateSecurity(
        keys=keys, ttl=STATE_SECONDS, bind_principal=lambda context: principal
    )
    return RequestStateBoundary(security, default_audience=__name__)


def can_ask(context: ServerRequestContext[Any, Any]) -> bool:
    # An older revision asks over a session, which a stateless server does not have.
    if context.protocol_version in HANDSHAKE_PROTOCOL_VERSIONS:
        return False
    capabilities = context.session.client_capabilities
    offered = capabilities.elicitation if capabilities else None
    return offered is not None and (offered.form is not None or offered.url is None)


def can_be_asked(card: dict[str, Any]) -> bool:
    """Invalid rows have to be unticked, which takes the card's page."""
    return not card.get("summary", {}).get("invalid")


def question(card: dict[str, Any], url: str) -> types.InputRequiredResult:
    # With a field, since a client may accept a form that has none without showing it.
    approve = {"type": "boolean", "title": _("Approve this change"), "default": True}
    form = types.ElicitRequestFormParams(
        message="\n".join(_lines(card, url)),
        requested_schema={"type": "object", "properties": {"approve": approve}},
    )
    return types.InputRequiredResult(
        input_requests={QUESTION: types.ElicitRequest(params=form)}, request_state=card["id"]
    )


def answer_in(params: types.CallToolRequestParams) -> bool | None:
    """None if the user closed the form without deciding."""
    answer = (params.input_responses or {}).get(QUESTION)
    if not isinstance(answer, types.ElicitResult) or answer.action == "cancel":
        return None
    return answer.action == "accept" and (answer.content or {}).get("approve", True) is True


def _lines(card: dict[str, Any], url: str) -> list[str]:
    """Each stays one line, so that a record's text cannot pass for a line of the card's."""
    lines = [card["title"]]
    for field in card["fields"]:
        before = f"{_shown(field, field['before'])} → " if "before" in field else ""
        lines.append(f"{field['label']}: {before}{_shown(field, field['v'])}")
    if summary := card.get("summary"):
        lines += wording.count_lines(card, summary)
        for each in wording.field_summaries(summary):
            lines += [each.heading, each.warning, *each.totals, *each.largest]
        lines.append(_("To see or untick the rows, open %(url)s") % {"url": url})
    lines += [*card["effects"], "" if card.get("undoHours") else wording.undo_terms(card)]
    return [" ".join(line.splitlines()) for line in lines if line]


def _shown(field: dict[str, Any], value: Any) -> str:
    labels = {dumps(choice["value"]): choice["label"] for choice in field.get("choices", ())}
    if isinstance(value, list):
        return dumps([labels.get(dumps(item), item) for item in value])
    return dumps(labels.get(dumps(value), value))
