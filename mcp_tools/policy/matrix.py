from collections import ChainMap
from fnmatch import fnmatchcase
from typing import Protocol

from mcp_tools.caller import Caller
from mcp_tools.features import Feature
from mcp_tools.policy.models import ToolRule
from mcp_tools.tools.base import Tool
from mcp_tools.versioned import VersionedRows


class ChatOnlyTool(Protocol):
    """A tool that the chat adds to the data tools, such as `show_table`."""

    name: str
    feature: Feature | None

    def is_available(self, caller: Caller) -> bool: ...


# The chat app adds its own mapping, so that rules and `mcp_access` know those tools too.
chat_only_tools: ChainMap[str, ChatOnlyTool] = ChainMap()

TOOL_RULES = VersionedRows(ToolRule)

Subject = Tool | ChatOnlyTool | Feature


class Matrix:
    """The operator's allow and deny rules, as they apply to one caller."""

    def __init__(self, caller: Caller) -> None:
        self.rules = [] if caller.is_superuser else TOOL_RULES.of(caller)
        self.groups = {group.pk for group in caller.groups} if self.rules else set()

    def denial_reason(self, subject: Subject) -> str | None:
        rules = [rule for rule in self.rules if matches(rule.pattern, subject)]
        for rule in rules:
            if rule.effect == ToolRule.Effect.DENY and rule.group_id in self.groups:
                return f"denied by the rule “{rule.pattern}”"
        allowing = [rule for rule in rules if rule.effect == ToolRule.Effect.ALLOW]
        # Keeping all data tools to one group must not take charts and features from the others.
        reserving = [rule for rule in allowing if isinstance(subject, Tool) or rule.pattern != "*"]
        if reserving and not any(rule.group_id in self.groups for rule in allowing):
            return f"the rule “{reserving[0].pattern}” allows it to other groups only"
        return None


def matches(pattern: str, subject: Subject) -> bool:
    if isinstance(subject, Feature):
        return pattern == subject.permission or fnmatchcase(subject.value, pattern.lower())
    names = (subject.name, subject.wire_name) if isinstance(subject, Tool) else (subject.name,)
    return any(fnmatchcase(name.lower(), pattern.lower()) for name in names)
