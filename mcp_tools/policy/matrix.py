from fnmatch import fnmatchcase

from mcp_tools.caller import Caller
from mcp_tools.policy.models import ToolRule
from mcp_tools.tools.base import Tool


class Matrix:
    """The operator's allow and deny rules, as they apply to one caller."""

    def __init__(self, caller: Caller) -> None:
        self.rules = [] if caller.is_superuser else list(ToolRule.objects.all())
        self.groups = {group.pk for group in caller.groups} if self.rules else set()

    def objection(self, tool: Tool) -> str | None:
        rules = [rule for rule in self.rules if names_tool(rule.pattern, tool)]
        for rule in rules:
            if rule.effect == ToolRule.Effect.DENY and rule.group_id in self.groups:
                return f"denied by the rule “{rule.pattern}”"
        allowing = [rule for rule in rules if rule.effect == ToolRule.Effect.ALLOW]
        if allowing and not any(rule.group_id in self.groups for rule in allowing):
            return f"the rule “{allowing[0].pattern}” allows it to other groups only"
        return None


def names_tool(pattern: str, tool: Tool) -> bool:
    return any(fnmatchcase(name.lower(), pattern.lower()) for name in (tool.name, tool.wire_name))
