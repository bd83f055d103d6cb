from collections.abc import Iterable
from difflib import get_close_matches
from typing import Any

from django.utils.functional import Promise
from django.utils.translation import gettext as _
from pydantic import ValidationError


class Refusal(Exception):
    """Something that the caller asked for will not be done. The message is safe to show them."""

    plain_message = ""  # for an end user, where the code does not say enough to reword it

    def __init__(
        self,
        code: str,
        message: str | Promise,
        status: int = 400,
        details: dict[str, Any] | None = None,
    ) -> None:
        self.code = code
        self.message = str(message)
        self.status = status
        self.details = details or {}
        super().__init__(self.message)

    def as_json(self) -> dict[str, Any]:
        return {"error": self.code, "message": self.message, **self.details}


class ToolError(Refusal):
    """Raise it in a tool to tell the model and the user what went wrong.

    The text of any other exception goes to the log and to nobody else.
    """

    def __init__(
        self,
        message: str | Promise,
        code: str = "tool_error",
        details: dict[str, Any] | None = None,
    ) -> None:
        super().__init__(code, message, details=details)


class BadRequest(Refusal):
    """A request that does not have the shape of its route."""

    def __init__(self, error: ValidationError) -> None:
        super().__init__("bad_request", describe_invalid(error))
        match error.errors()[0]:
            case {"type": "string_too_long", "ctx": {"max_length": limit}}:
                plain = _("That text is too long. Use at most %(limit)d characters.")
                self.plain_message = plain % {"limit": limit}
            case {"type": "string_too_short" | "too_short"}:
                self.plain_message = _("Something is still empty. Fill it in and try again.")
            case {"type": "too_long", "ctx": {"max_length": limit}}:
                plain = _("There can be at most %(limit)d of these. Remove some and try again.")
                self.plain_message = plain % {"limit": limit}
            case _:
                self.plain_message = _(
                    "A value is not valid. Check what you entered and try again."
                )


def describe_invalid(error: ValidationError) -> str:
    """Name each bad input and its fault, without repeating its value."""
    problems = [
        ": ".join(filter(None, [".".join(map(str, problem["loc"])), problem["msg"]]))
        for problem in error.errors()[:10]
    ]
    return "; ".join(problems)


def suggest(name: str, known: Iterable[str], cutoff: float = 0.6) -> str:
    """A sentence that offers the closest known name, or nothing."""
    closest = get_close_matches(name[:100], list(known), n=1, cutoff=cutoff)
    return " " + _("Did you mean “%(name)s”?") % {"name": closest[0]} if closest else ""
