"""A provider's failures, sorted by what can be done about them.

What a provider says may echo a key or a user's text, so it is read here and goes no further.
"""

import json
import re
from typing import Any

from django.utils.translation import gettext_lazy as _

from copilot.agent.model import ModelError

_MESSAGES = {
    "provider_auth": _("The model provider did not accept the API key."),
    "provider_credit": _("The account at the model provider has no credit left."),
    "provider_forbidden": _("The model provider does not allow this request."),
    "provider_moderation": _("The model provider's content filter refused this request."),
    "provider_rate_limit": _("The model provider is getting too many requests. Try again shortly."),
    "provider_daily_limit": _("Today's allowance of free model requests is used up."),
    "provider_context": _("This conversation is too long for the model. Start a new one."),
    "provider_not_found": _("The model provider does not know this model or this address."),
    "provider_rejected": _("The model provider rejected the request."),
    "provider_redirect": _("The model provider's address redirects elsewhere. Use the final one."),
    "provider_address": _("The model provider's address is not a public one."),
    "provider_unavailable": _("The model provider is having trouble. Try again shortly."),
    "provider_unreachable": _("The model provider could not be reached."),
    "provider_timeout": _("The model took too long to answer."),
    "provider_interrupted": _("The model's answer broke off before its end. Try again."),
    "provider_garbled": _("The model's answer could not be read. Try again."),
    "provider_empty": _("The model gave no answer. Try again."),
    "codex_signed_out": _("Your Codex login has ended. Run “codex login” and paste it again."),
    "free_models_busy": _("No free model is available just now. Try again in a minute."),
}
_TRANSIENT = {
    "provider_rate_limit",
    "provider_unavailable",
    "provider_unreachable",
    "provider_interrupted",
}
# With these the provider had taken the request on. With the others it declined it, or never saw it.
BILLABLE = {"provider_timeout", "provider_interrupted", "provider_garbled", "provider_empty"}

# Moderation is first, as its report quotes the user, who may have written about credit.
_TELLTALES = {
    "provider_moderation": r"flagged|moderation|content_(policy|filter)|guardrail|\"reasons\"",
    "provider_daily_limit": r"free-models-per-day",
    "provider_credit": r"payment_required|insufficient_quota|key limit exceeded|more credits"
    r"|insufficient (credit|balance)|credit balance|out of credit|credits? (limit|exhausted)"
    r"|(monthly|spend|spending) limit|usage_limit_reached",
    "provider_context": r"context[_ ](length|window)|prompt is too long",
    "provider_auth": r"authentication_error|invalid_api_key|api[_ ]key (is )?(not valid|invalid)",
    "provider_rate_limit": r"rate_limit",
    "provider_unavailable": r"overloaded|provider_unavailable|server_error|\"api_error\"",
}
_BY_STATUS = {
    401: "provider_auth",
    402: "provider_credit",
    403: "provider_forbidden",
    404: "provider_not_found",
    408: "provider_unavailable",
    413: "provider_context",
    429: "provider_rate_limit",
}
_BY_CLASS = {3: "provider_redirect", 4: "provider_rejected"}


class ProviderError(ModelError):
    def __init__(self, code: str, status: int | None = None, retry_after: float = 0) -> None:
        super().__init__(code, str(_MESSAGES[code]))
        self.status = status
        self.retry_after = retry_after
        self.may_be_billed = code in BILLABLE

    @property
    def is_transient(self) -> bool:
        return self.code in _TRANSIENT


def classify(body: Any, status: int | None = None, retry_after: str = "") -> ProviderError:
    """Sort an error response, or an error inside a stream, which may state a status of its own."""
    status = status or _stated_status(body)
    code = _BY_STATUS.get(status or 0) or _BY_CLASS.get((status or 0) // 100)
    if status not in (401, 402) and (status or 0) < 500:
        text = json.dumps(body, default=str).lower()
        code = next((name for name, sign in _TELLTALES.items() if re.search(sign, text)), code)
    seconds = float(retry_after) if re.fullmatch(r"\d{1,9}(\.\d+)?", retry_after) else 0
    return ProviderError(code or "provider_unavailable", status, seconds)


def _stated_status(body: Any) -> int | None:
    if not isinstance(body, dict):
        return None
    stated = (body.get("status_code"), body.get("code"))
    found = next((code for code in stated if code in range(400, 600)), None)
    return int(found) if found else _stated_status(body.get("error"))
