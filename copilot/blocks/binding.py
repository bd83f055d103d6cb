"""Giving a source's `:name` parameters their values. No value ever becomes part of the SQL."""

import re
from collections.abc import Sequence
from typing import Any

from copilot.blocks.filters import Selection
from copilot.blocks.spec import Source
from mcp_tools import Caller
from mcp_tools.periods import Calendar

# Quoted text, comments and casts come first, so that a colon in them names nothing.
_PARAMETER = re.compile(
    r"""'[^']*'?|"[^"]*"?|--[^\n]*|/\*.*?(?:\*/|\Z)|::"""
    r"|:(?P<name>[A-Za-z_]\w*)(?P<optional>\s+IS\s+NULL)?",
    re.IGNORECASE | re.DOTALL,
)


class Binding:
    """A source's arguments for one run, and the selections that it has no parameter for."""

    def __init__(self, caller: Caller, source: Source, selections: Sequence[Selection] = ()):
        self._calendar = Calendar(caller)
        self._selections = {name: each for each in selections for name in each.parameters()}
        self._used: set[str] = set()
        self.args = self._for_sql(source.sql, source.args) if source.sql else self._for(source.args)
        self.used = [each.filter.name for each in selections if each.filter.name in self._used]
        self.unused = [each for each in selections if each.filter.name not in self._used]

    def _for_sql(self, sql: str, args: dict[str, Any]) -> dict[str, Any]:
        given = args.get("params") or {}
        if not isinstance(given, dict):
            return args  # for the tool to refuse
        uses = [match for match in _PARAMETER.finditer(sql) if match["name"]]
        optional = {match["name"] for match in uses if match["optional"]}
        params = dict(given)
        for name in dict.fromkeys(match["name"] for match in uses):
            if selection := self._selection(name):
                value, anything = selection.parameters()[name]
                if value is not None or name in optional:
                    params[name] = value
                elif anything is not None:
                    params[name] = anything
            elif name in given:
                continue
            elif day := self._calendar.day(name):
                params[name] = day.isoformat()
            elif name in optional:
                params[name] = None
        return {**args, "params": params} if params else args

    def _for(self, args: dict[str, Any]) -> dict[str, Any]:
        """In another tool a parameter is a whole value, which is left out while it is unset."""
        bound: dict[str, Any] = {}
        for key, given in args.items():
            if key in ("filters", "period") and isinstance(given, dict):
                bound[key] = self._for(given)
            elif key == "measures" and isinstance(given, list):
                bound[key] = [self._for(each) if isinstance(each, dict) else each for each in given]
            elif isinstance(given, list):
                items = [self._value(item) for item in given]
                if items.count(None) == given.count(None):
                    bound[key] = items
            elif (value := self._value(given)) is not None or given is None:
                bound[key] = value
        return bound

    def _value(self, given: Any) -> Any:
        if not (isinstance(given, str) and given.startswith(":")):
            return given
        name = given[1:]
        if selection := self._selection(name):
            is_range = selection.filter.type == "date_range"
            return selection.parameters()[name][0] if is_range else selection.value
        day = self._calendar.day(name)
        return day.isoformat() if day else given

    def _selection(self, name: str) -> Selection | None:
        if selection := self._selections.get(name):
            self._used.add(selection.filter.name)
        return selection
