"""Errors for a model that has to repair its query."""

from django.utils.translation import gettext as _

from mcp_tools import conf
from mcp_tools.errors import ToolError
from mcp_tools.setting import Setting

ALARM = "copilot_alarm_"  # with a number, the text by which a query raises an error of ours


def invalid(message: str) -> ToolError:
    return ToolError(message, "invalid_sql")


def not_allowed(what: str, hint: str = "") -> ToolError:
    return ToolError(f"{what[:120]} is not allowed here. {hint}".strip(), "sql_not_allowed")


def too_long() -> ToolError:
    message = _("The query is longer than %(limit)d characters (%(setting)s).")
    return _past(conf.SQL_MAX_CHARS, message, "sql_too_long")


def too_deep() -> ToolError:
    message = _("The query is nested too deeply. The limit is %(limit)d levels (%(setting)s).")
    return _past(conf.SQL_MAX_DEPTH, message, "sql_too_deep")


def too_intricate() -> ToolError:
    message = _("The query is nested too deeply for the database. Split it up with WITH.")
    return ToolError(message, "sql_too_deep")


def too_complex() -> ToolError:
    message = _("The query is too large once its WITH queries, aliases and lists are written out.")
    return ToolError(message, "sql_too_long")


def value_too_large() -> ToolError:
    message = _(
        "The query works on too large a value. The limit is %(limit)d bytes (%(setting)s), "
        "and less in a very long query."
    )
    return _past(conf.SQL_MAX_VALUE_BYTES, message, "result_too_large")


def blocks_writers() -> ToolError:
    message = _("The query took longer than %(limit)d ms (%(setting)s) and was stopped.")
    return _past(conf.SQL_NO_WAL_TIMEOUT_MS, message, "timeout")


def failed(reason: str) -> ToolError:
    return ToolError(f"The query failed: {reason[:300]}", "query_failed")


def _past(limit: Setting[int], message: str, code: str) -> ToolError:
    return ToolError(message % {"limit": limit.get(), "setting": limit.name}, code)
