"""Making a history that one model wrote acceptable to another."""

import hashlib
import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count
from typing import Any

from pydantic_core import from_json

from copilot.agent.messages import AssistantMessage, Image, Message, ToolCall, ToolResult

_NOT_IN_A_NAME = re.compile(r"[^a-zA-Z0-9_-]")


def wire_name(call: ToolCall) -> str:
    """A model may have asked for any name at all, but only a valid one can be sent back."""
    return _NOT_IN_A_NAME.sub("_", call.name.replace(".", "__"))[:64] or "unnamed"


def wire_arguments(call: ToolCall) -> str:
    """Arguments that were no JSON object got an error as their result; providers refuse them."""
    try:
        is_object = isinstance(from_json(call.arguments, allow_inf_nan=False), dict)
    except (ValueError, TypeError):
        is_object = False
    return call.arguments if is_object else "{}"


def data_url(image: Image) -> str:
    return f"data:{image.media_type};base64,{image.base64}"


def with_strict_ids(messages: Sequence[Message]) -> Iterator[Message]:
    """Other servers use ids such as `functions.add:0`, and use them again at the next step."""
    taken: set[str] = set()
    renamed: dict[str, str] = {}
    for message in messages:
        if isinstance(message, AssistantMessage):
            calls = []
            for call in message.calls:
                stem = _NOT_IN_A_NAME.sub("_", call.id)[:56] or "call"
                spellings = (f"{stem}_{number}" if number else stem for number in count())
                fresh = next(spelling for spelling in spellings if spelling not in taken)
                taken.add(fresh)
                renamed[call.id] = fresh
                calls.append(replace(call, id=fresh))
            yield replace(message, calls=tuple(calls))
        elif isinstance(message, ToolResult):
            yield replace(message, call_id=renamed.get(message.call_id, message.call_id))
        else:
            yield message


class Prefix:
    """A fingerprint of all that precedes a reply.

    Claude's thinking is bound to that, and a request fails if any of it has changed since.
    """

    def __init__(self, head: Any, messages: list[dict[str, Any]]) -> None:
        self._unread = [head]
        self._messages = messages
        self._read = 0
        self._hash = hashlib.sha256()

    def so_far(self) -> str:
        for part in (*self._unread, *self._messages[self._read :]):
            self._hash.update(json.dumps(part).encode())
        self._unread, self._read = [], len(self._messages)
        return self._hash.hexdigest()[:32]
