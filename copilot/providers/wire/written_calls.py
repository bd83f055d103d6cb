"""Tool calls and reasoning that a small model writes into its answer as plain text."""

import json
import re
from typing import Any

from copilot.providers.errors import ProviderError

_TAGS = ("<tool_call>", "<tool_calls>", "<function=", "<|python_tag|>", "[TOOL_CALLS]")
_KEYS = ("name", "tool", "tool_name", "function", "tool_calls", "arguments", "parameters", "type")
_OPENERS = (
    *_TAGS,
    *(
        f'{fence}{bracket}{{"{key}"'
        for fence in ("", "```", "```json", "```tool_call")
        for bracket in ("", "[")
        for key in _KEYS
    ),
)
_BEGINNINGS = {opener[:end] for opener in (*_OPENERS, "<think>") for end in range(len(opener))}
_SUSPECT = re.compile(r"[<\[{`]")
_NAMED_BEFORE = re.compile(r"(?:<function=|\[TOOL_CALLS\])([\w.-]+)(?:>|\[ARGS\])?\s*$")
_CALL_LIKE = re.compile(r'"(arguments|parameters)"\s*:')


class WrittenCalls:
    """Passes text through, holding it back from the point where it starts to look like a call."""

    def __init__(self) -> None:
        self._held = ""
        self._in_call = False
        self._in_thought = False

    def feed(self, text: str) -> str:
        if not self._held and not _SUSPECT.search(text):
            return text
        self._held += text
        shown = ""
        while self._held and not self._in_call:
            if self._in_thought:
                _, closed, rest = self._held.partition("</think>")
                if not closed:
                    break
                self._held, self._in_thought = rest.lstrip(), False
            suspect = _SUSPECT.search(self._held)
            start = suspect.start() if suspect else len(self._held)
            shown, self._held = shown + self._held[:start], self._held[start:]
            opening = "".join(self._held[:200].split())
            if opening.startswith("<think>"):
                self._in_thought = True
            elif opening.startswith(_OPENERS):
                self._in_call = True
            elif opening in _BEGINNINGS:
                break
            else:
                shown, self._held = shown + self._held[0], self._held[1:]
        return shown

    def finish(self) -> tuple[str, list[tuple[str, str]]]:
        """The held text, if it was text after all; or else each call's name and arguments."""
        if not self._in_call:
            return "" if self._in_thought else self._held, []
        is_tagged = self._held.startswith(_TAGS)
        calls: list[tuple[str, str]] = []
        position = 0
        while (start := self._held.find("{", position)) >= 0:
            try:
                value, position = json.JSONDecoder().raw_decode(self._held, start)
            except (ValueError, RecursionError):
                if is_tagged or _CALL_LIKE.search(self._held):
                    raise ProviderError("provider_garbled") from None
                break
            named = _NAMED_BEFORE.search(self._held, max(0, start - 200), start)
            calls += [(named[1], json.dumps(value))] if named else _calls_in(value, is_tagged)
        if is_tagged and not calls:
            raise ProviderError("provider_garbled")
        return "" if calls else self._held, calls


def _calls_in(value: Any, is_tagged: bool) -> list[tuple[str, str]]:
    if not isinstance(value, dict):
        return []
    if isinstance(value.get("tool_calls"), list):
        return [call for item in value["tool_calls"] for call in _calls_in(item, is_tagged)]
    if isinstance(value.get("function"), dict):
        return _calls_in(value["function"], is_tagged)
    name = next((value[k] for k in ("name", "tool", "tool_name", "function") if k in value), None)
    given = [value[key] for key in ("arguments", "parameters", "args", "input") if key in value]
    if not isinstance(name, str) or not (given or is_tagged):
        return []
    arguments = given[0] if given else {}
    return [(name, arguments if isinstance(arguments, str) else json.dumps(arguments))]
