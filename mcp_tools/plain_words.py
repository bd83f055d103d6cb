"""A refusal as an end user reads it: what happened, and what they can do about it.

Refusals are written for those who can mend their cause: models, programs and operators.
"""

import logging
import re

from django.template.defaultfilters import filesizeformat
from django.utils import translation
from django.utils.translation import gettext_lazy as _

from mcp_tools.caller import Caller
from mcp_tools.errors import Refusal

logger = logging.getLogger("mcp_tools")

_MISSING = _(
    "This needs data that you cannot see, or that no longer exists. "
    "Ask for it again in the chat, or tell whoever made it."
)
_BROKEN = _(
    "This query does not work as it is written. "
    "Ask for it again in the chat, or tell whoever made it."
)
_UNFIT = _("These figures cannot be drawn this way. Choose another kind of chart, or a table.")
_ASK_OPERATOR = _("Ask an administrator of this site for help.")

# Their messages tell the author of a query how to repair it, and may quote data.
QUERY_FAULTS = {
    "ambiguous_column": _BROKEN,
    "invalid_arguments": _BROKEN,
    "invalid_mapping": _UNFIT,
    "invalid_spec": _BROKEN,
    "invalid_sql": _BROKEN,
    "invalid_value": _BROKEN,
    "missing_parameter": _BROKEN,
    "query_failed": _BROKEN,
    "repeated_rows": _("This query counts some rows more than once, so its figures may be wrong."),
    "sql_not_allowed": _BROKEN,
    "sql_too_deep": _BROKEN,
    "sql_too_long": _BROKEN,
    "unknown_column": _MISSING,
    "unknown_field": _MISSING,
    "unknown_function": _BROKEN,
    "unknown_table": _MISSING,
}
_BY_CODE = QUERY_FAULTS | {
    "not_configured": _("No model is connected. Ask an administrator of this site to set one up."),
    "timeout": _("This took too long and was stopped. Try again, or ask for less."),
    "tool_failed": _("Something went wrong on the server. Try again."),
}
# Trying again does not help with these, and whoever owns the key or the address needs their cause.
_PROVIDER_FAULTS = {
    "provider_address",
    "provider_auth",
    "provider_credentials",
    "provider_credit",
    "provider_forbidden",
    "provider_not_found",
    "provider_rejected",
}
_CHECK_PROVIDER = _(
    "If you chose the provider yourself, check your settings. "
    "Otherwise ask an administrator of this site."
)

_SETTING = re.compile(r"\b(?:COPILOT|MCP_TOOLS)_[A-Z]")
_SETTING_IN_BRACKETS = re.compile(rf" \({_SETTING.pattern}[^()]*\)")
_SENTENCE_END = re.compile(r"(?<=\.) ")
_BYTES = re.compile(r"\b(\d+) bytes\b")


def needs_plain_words(caller: Caller) -> bool:
    """A superuser is the operator, who can act on the detail."""
    return caller.is_on_page and not caller.is_superuser


def plain_message(caller: Caller, code: str, message: str) -> str:
    if not needs_plain_words(caller):
        return message
    with translation.override(caller.language):
        plain = str(_BY_CODE.get(code) or without_settings(message))
        needs_remedy = code in _PROVIDER_FAULTS and plain == message
        return f"{plain} {_CHECK_PROVIDER}" if needs_remedy else plain


def plain_refusal(caller: Caller, refusal: Refusal, is_own_input: bool = False) -> Refusal:
    """Keeps the code and the status, and logs the detail that the user is spared.

    With `is_own_input` the user chose the arguments, so they are told which one is wrong.
    """
    if not needs_plain_words(caller) or (is_own_input and refusal.code == "invalid_arguments"):
        return refusal
    message = refusal.plain_message or plain_message(caller, refusal.code, refusal.message)
    log_detail(caller, refusal.code, refusal.message, message)
    return Refusal(refusal.code, message, refusal.status, refusal.details)


def log_detail(caller: Caller, code: str, message: str, shown: str = "") -> None:
    """Tell the operator what the user is not told. A faulty query is in the audit log instead."""
    if code not in QUERY_FAULTS and message != (shown or plain_message(caller, code, message)):
        logger.warning("User %s was refused (%s): %s", caller.user.pk, code, message)


def without_settings(message: str) -> str:
    """A sentence that tells which setting to change gives way to one that tells whom to ask."""
    if not _SETTING.search(message):
        return message
    sentences = _SENTENCE_END.split(_SETTING_IN_BRACKETS.sub("", message))
    kept = [sentence for sentence in sentences if not _SETTING.search(sentence)]
    if len(kept) < len(sentences):
        kept = [*(kept or [str(_("The copilot is not set up for this."))]), str(_ASK_OPERATOR)]
    return _BYTES.sub(lambda size: filesizeformat(int(size[1])), " ".join(kept))
