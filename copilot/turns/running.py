"""The turns that this process is running."""

from __future__ import annotations

import asyncio
import contextvars
from collections.abc import Callable, Coroutine
from typing import TYPE_CHECKING, Any
from uuid import UUID

from django.utils.translation import gettext as _

from copilot import conf
from mcp_tools.errors import Refusal
from mcp_tools.setting import Setting

if TYPE_CHECKING:
    from copilot.turns.task import TurnTask

running: dict[UUID, TurnTask] = {}
_chores: dict[object, asyncio.Task[None]] = {}


def keep_up(chore: Callable[[], Coroutine[Any, Any, None]]) -> None:
    """Start a chore that serves all running turns, and ends with the last, unless it is on."""
    loop = asyncio.get_running_loop()
    if (loop, chore) not in _chores or _chores[loop, chore].done():
        _chores[loop, chore] = loop.create_task(chore(), context=contextvars.Context())


def require_room() -> None:
    if len(running) >= conf.TURNS_PER_PROCESS.get():
        raise busy(conf.TURNS_PER_PROCESS)


def busy(limit: Setting[int]) -> Refusal:
    message = _("The server is answering all that it can (%(setting)s). Try again shortly.")
    return Refusal("busy", message % {"setting": limit.name}, 429, {"retryAfter": 2})
