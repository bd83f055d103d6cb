from collections.abc import Iterable
from typing import Any

from django.utils.translation import gettext as _

from mcp_tools.errors import ToolError, suggest

MAX_LISTED = 60


def invalid(message: str, **named: Any) -> ToolError:
    shortened = {name: str(value)[:200] for name, value in named.items()}
    return ToolError(message % shortened, "invalid_arguments")


def unknown(
    message: str, name: str, valid: Iterable[str], code: str = "invalid_arguments", **named: Any
) -> ToolError:
    """The nearest name and the valid ones follow the message, so that one step mends the call."""
    names = list(dict.fromkeys(valid))
    text = message % {"name": name[:100], **named} + suggest(name, names)
    if names:
        listed = ", ".join(names[:MAX_LISTED]) + (", …" if len(names) > MAX_LISTED else "")
        text += " " + _("Choose from: %(valid)s.") % {"valid": listed}
    return ToolError(text, code)


def too_complex() -> ToolError:
    return invalid(_("The question is too complex. Split it into several."))
