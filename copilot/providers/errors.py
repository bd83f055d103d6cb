"""A provider's failures, sorted by what can be done about them.

What a provider says may echo a key or a user's text. So users get a message of ours, and the
provider's own is kept for the operator alone, after `RemoteModel` has taken the keys out.
"""

import json
import re
from typing import Any

from django.utils.translation import gettext_lazy as _

from copilot.agent.model import ModelError

_MESSAGES = {
    "provider_auth": _("The model provider did not accept the API key."),
    "provider_credentials": _("The site could not sign in to its cloud provider."),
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
    r"|(monthly|spend|spending)[_ ]limit|usage_limit_reached|reached your specified",
    "provider_context": r"context[_ ](length|window|size)|(prompt|input) is too long",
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

# How vLLM, SGLang, llama.cpp and LM Studio state their window, and the size of the prompt.
_WINDOW = re.compile(r"context (?:length|size|window)(?: is| of)?(?: only)? \(?(\d{3,8}) tokens")
_PROMPT = re.compile(r"(\d{1,8}) (?:input tokens|in the messages)")
_STATED_WITHIN_CHARS = 300  # further on, a message may quote the user


class ProviderError(ModelError):
    request_id = ""
    # Of a prompt that was too long, in tokens, where the provider has stated them.
    window = 0
    prompt_tokens = 0

    def __init__(
        self, code: str, status: int | None = None, retry_after: float = 0, *, detail: str = ""
    ) -> None:
        super().__init__(code, str(_MESSAGES[code]))
        self.status = status
        self.retry_after = retry_after
        self.detail = detail  # the provider's own words
        self.may_be_billed = code in BILLABLE
        self.is_transient = code in _TRANSIENT

    @property
    def report(self) -> str:
        """For the operator: the provider's words, and the id that its support will ask for."""
        return f"{self.detail} [{self.request_id}]".strip() if self.request_id else self.detail


def classify(body: Any, status: int | None = None, retry_after: str = "") -> ProviderError:
    """Sort an error response, or an error inside a stream, which may state a status of its own."""
    if isinstance(body, list) and body:  # Gemini's
        body = body[0]
    status = status or _stated_status(body)
    code = _BY_STATUS.get(status or 0) or _BY_CLASS.get((status or 0) // 100)
    if status not in (401, 402) and (status or 0) < 500:
        text = json.dumps(body, default=str).lower()
        code = next((name for name, sign in _TELLTALES.items() if re.search(sign, text)), code)
    delay = retry_after or str(_find(body, "retryDelay")).removesuffix("s")
    seconds = float(delay) if re.fullmatch(r"\d{1,9}(\.\d+)?", delay) else 0
    error = ProviderError(code or "provider_unavailable", status, seconds, detail=_words_of(body))
    error.request_id = str(_find(body, "request_id") or "")
    if code == "provider_context":
        error.window = _size(_find(body, "n_ctx"), _WINDOW, error.detail)
        error.prompt_tokens = _size(_find(body, "n_prompt_tokens"), _PROMPT, error.detail)
    return error


def _words_of(body: Any) -> str:
    """The message alone: other fields, such as OpenRouter's `flagged_input`, quote the user."""
    found = (body, *(_find(body, name) for name in ("message", "Message", "detail", "error")))
    return next((words for words in found if isinstance(words, str)), "")


def _find(body: Any, name: str) -> Any:
    """A field of an error, at whichever level the provider puts it."""
    if not isinstance(body, dict):
        return None
    details = body.get("details")
    inner = [body.get("error"), *(details if isinstance(details, list) else ())]
    return body.get(name) or next(filter(None, (_find(one, name) for one in inner)), None)


def _size(stated: Any, pattern: re.Pattern[str], words: str) -> int:
    if isinstance(stated, int) and 0 < stated < 10**8:
        return stated
    match = pattern.search(words[:_STATED_WITHIN_CHARS])
    return int(match[1]) if match else 0


def _stated_status(body: Any) -> int | None:
    if not isinstance(body, dict):
        return None
    stated = (body.get("status_code"), body.get("code"))
    found = next((code for code in stated if code in range(400, 600)), None)
    return int(found) if found else _stated_status(body.get("error"))
