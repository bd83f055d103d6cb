"""A call that has passed the checks that every call passes."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

from django.utils.translation import gettext as _

from mcp_tools.caller import Caller
from mcp_tools.encoding import is_storable
from mcp_tools.errors import ToolError
from mcp_tools.tools.base import Call, Tool
from mcp_tools.tools.preview import Preview

# Models add these in the hope of skipping the card. They mean nothing, so they are dropped.
SELF_APPROVALS = {"approve", "approved", "confirm", "confirmed"}


class Write(NamedTuple):
    tool: str
    args: Any


@dataclass(kw_only=True)
class Writes(Call):
    """The writes of one card. As a plain call, it gets a card even if they are low in risk."""

    writes: list[Write]

    @classmethod
    def of(cls, caller: Caller, writes: list[Write], **options: Any) -> Self:
        if len(writes) == 1:
            return cls(caller, *writes[0], writes=writes, **options)
        names = {write.tool for write in writes}
        name = names.pop() if len(names) == 1 else "batch"
        args = {"writes": [write._asdict() for write in writes]}
        return cls(caller, name, args, writes=writes, **options)

    def steps(self) -> list["Step"]:
        calls = [
            Call(self.caller, *write, origin=self.origin, time_limit=self.time_limit)
            for write in self.writes
        ]
        steps = [Step.permitted(call) for call in calls]
        if len({call.name for call in calls}) == 1:
            self.name = calls[0].name
        return steps


@dataclass
class Step:
    call: Call
    tool: Tool

    @classmethod
    def permitted(cls, call: Call) -> Self:
        access = call.caller.access
        asked = call.name
        if known := access.named(asked):
            call.name = known.name  # so that the audit log has one spelling
        tool = access.find(asked)
        if not isinstance(call.args, dict):
            raise ToolError(_("The arguments must be a JSON object."), "invalid_arguments")
        if not is_storable(call.args):
            message = _("The arguments hold a NUL or a broken character.")
            raise ToolError(message, "invalid_arguments")
        if tool.risk != "read" and not SELF_APPROVALS.isdisjoint(call.args):
            meaningless = SELF_APPROVALS - set(tool.input_schema(call.caller).get("properties", ()))
            call.args = {name: v for name, v in call.args.items() if name not in meaningless}
        return cls(call, tool)

    @property
    def database(self) -> str | None:
        return self.tool.writes_to(self.call.caller)

    def preview(self) -> Preview:
        return self.tool.preview(self.call, self.tool.validate(self.call))

    def fingerprint(self) -> str:
        return self.tool.fingerprint(self.call, self.tool.validate(self.call))

    def run(self) -> Any:
        return self.tool.run(self.call, self.tool.validate(self.call))
