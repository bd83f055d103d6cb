"""The turns that this process is running."""

from __future__ import annotations

from typing import TYPE_CHECKING
from uuid import UUID

from django.utils.translation import gettext as _

from copilot import conf
from mcp_tools.errors import Refusal
from mcp_tools.setting import Setting

if TYPE_CHECKING:
    from copilot.turns.task import TurnTask

running: dict[UUID, TurnTask] = {}


def require_room() -> None:
    if len(running) >= conf.TURNS_PER_PROCESS.get():
        raise busy(conf.TURNS_PER_PROCESS)


def busy(limit: Setting[int]) -> Refusal:
    message = _("The server is answering all that it can (%(setting)s). Try again shortly.")
    return Refusal("busy", message % {"setting": limit.name}, 429, {"retryAfter": 2})
