"""Tool calls that a small model writes as Python: `look_up(q="x")`, as Llama and Gemma do."""

import ast
import json
import re
from collections.abc import Collection
from typing import Any

from copilot.providers.errors import ProviderError

_LEADS = [
    f"{fence}{wrapper}{owner}"
    for fence in ("", "```", "```python", "```tool_code", "```tool_call", "<|tool_call_start|>")
    for wrapper in ("", "[", "print(")
    for owner in ("", "default_api.", "functions.")
]
_JSON_WORDS = {"true": True, "false": False, "null": None}
_CALL = re.compile(r"([A-Za-z_][\w.-]{0,100})\(")
# A bracket inside a string ends nothing, and a string that is never closed runs to the end.
_BRACKET = re.compile(
    r'''""".*?(?:"""|\Z)|"(?:\\.|[^"\\])*"?|'(?:\\.|[^'\\])*'?|([()])''', re.DOTALL
)


class CodedCalls:
    """Passes text through, holding it back from a line that starts with a call of a known tool.

    A call in the middle of a line is prose about a tool, and stays prose.
    """

    def __init__(self, names: Collection[str]) -> None:
        self._names = {spelling for name in names for spelling in (name, name.replace("__", "."))}
        # A large site offers only some of an app's tools by name, and the model finds the rest.
        self._apps = tuple({name.partition("__")[0] + "__" for name in names if "__" in name})
        self._held = ""
        self._in_call = False
        self._at_line_start = True

    def feed(self, text: str) -> str:
        shown = ""
        self._held += text
        while self._held and not self._in_call:
            if self._at_line_start and self._may_open_a_call("".join(self._held[:200].split())):
                break
            line, newline, self._held = self._held.partition("\n")
            shown += line + newline
            self._at_line_start = bool(newline)
        return shown

    def finish(self) -> tuple[str, list[tuple[str, str]]]:
        """The held text, if it was text after all; or else each call's name and arguments."""
        if not self._in_call:
            return self._held, []
        calls, position = [], 0
        while found := _CALL.search(self._held, position):
            name = found[1].removeprefix("default_api.").removeprefix("functions.")
            position = found.end()
            if self._is_tool(name):
                position = _end_of_call(self._held, position)
                calls.append((name, _as_json(self._held[found.end() - 1 : position])))
        if not calls:
            raise ProviderError("provider_garbled")
        return "", calls

    def _may_open_a_call(self, opening: str) -> bool:
        rests = [opening.removeprefix(lead) for lead in _LEADS if opening.startswith(lead)]
        named = [name for rest in rests if self._is_tool(name := rest.partition("(")[0])]
        self._in_call = any(f"{name}(" in self._held[:200] for name in named)
        return (
            self._in_call
            or any(lead.startswith(opening) for lead in _LEADS)
            or any(name.startswith(rest) for name in self._names for rest in rests)
            or any(map(self._is_tool, rests))
        )

    def _is_tool(self, name: str) -> bool:
        return name in self._names or (name.startswith(self._apps) and name.isidentifier())


def _end_of_call(text: str, start: int) -> int:
    depth = 1
    for found in _BRACKET.finditer(text, start):
        depth += {"(": 1, ")": -1}.get(found[1], 0)
        if not depth:
            return found.end()
    raise ProviderError("provider_garbled")


def _as_json(bracketed: str) -> str:
    """What is not named literals is left as it is, so that the model gets a tool's error."""
    try:
        call: Any = _JsonWords().visit(ast.parse(f"tool{bracketed}", mode="eval").body)
        (unnamed,) = [ast.literal_eval(one) for one in call.args] or [{}]
        named = {keyword.arg: ast.literal_eval(keyword.value) for keyword in call.keywords}
        return json.dumps(dict(**unnamed, **named))
    except (SyntaxError, ValueError, TypeError, AttributeError, RecursionError, MemoryError):
        return bracketed


class _JsonWords(ast.NodeTransformer):
    def visit_Name(self, node: ast.Name) -> ast.expr:
        return ast.Constant(_JSON_WORDS[node.id]) if node.id in _JSON_WORDS else node
