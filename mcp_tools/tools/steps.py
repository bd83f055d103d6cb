"""A call that has passed the checks that every call passes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from typing import Any, NamedTuple, Self, TypeVar

from django.utils.translation import gettext as _

from mcp_tools.caller import Caller
from mcp_tools.encoding import is_storable
from mcp_tools.errors import Refusal, ToolError
from mcp_tools.tools.base import Call, Tool, WriteRefused
from mcp_tools.tools.preview import Preview

# Models add these in the hope of skipping the card. They mean nothing, so they are dropped.
SELF_APPROVALS = {"approve", "approved", "confirm", "confirmed"}

T = TypeVar("T")


class Write(NamedTuple):
    tool: str
    args: Any
    undo: dict[str, Any] | None = None


@dataclass(kw_only=True)
class Writes(Call):
    """The writes of one card. As a plain call, it gets a card even if they are low in risk."""

    writes: list[Write]

    @classmethod
    def of(cls, caller: Caller, writes: list[Write], **options: Any) -> Self:
        if len(writes) == 1:
            return cls(caller, writes[0].tool, writes[0].args, writes=writes, **options)
        names = {write.tool for write in writes}
        name = names.pop() if len(names) == 1 else "batch"
        args = {"writes": [{"tool": write.tool, "args": write.args} for write in writes]}
        return cls(caller, name, args, writes=writes, **options)

    def steps(self) -> list["Step"]:
        steps = steps_of(self, self.writes)
        if len({step.call.name for step in steps}) == 1 and self.name == self.writes[0].tool:
            self.name = steps[0].call.name
        return steps


def steps_of(card: Call, writes: Sequence[Write]) -> list["Step"]:
    """Each write as a call of its own, under the limits of the card's call."""
    own = ("name", "args", "undo", "locked")
    shared = {each.name: getattr(card, each.name) for each in fields(Call) if each.name not in own}
    return [
        Step.permitted(Call(name=name, args=args, undo=undo, **shared))
        for name, args, undo in writes
    ]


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
        return cls(call, tool)

    def without_self_approval(self) -> Self:
        """For arguments that a model wrote. In those that the server made, each names a field."""
        call, tool = self.call, self.tool
        if tool.risk != "read" and not SELF_APPROVALS.isdisjoint(call.args):
            meaningless = SELF_APPROVALS - set(tool.input_schema(call.caller).get("properties", ()))
            call.args = {name: v for name, v in call.args.items() if name not in meaningless}
        return self

    @property
    def database(self) -> str | None:
        return self.tool.writes_to(self.call.caller)

    def run(self) -> Any:
        return self.tool.run(self.call, self.tool.validate(self.call))


def runs_of(steps: Sequence[Step]) -> Iterator[tuple[Tool, list[Call]]]:
    """Neighbours that have one tool and different records, which the tool can take together."""
    tool, calls, keys = steps[0].tool, list[Call](), set[str]()
    for step in steps:
        key = str(step.call.args.get("id", ""))
        if step.tool is not tool or (key and key in keys):
            yield tool, calls
            tool, calls, keys = step.tool, [], set()
        calls.append(step.call)
        keys.add(key)
    yield tool, calls


def preview_each(steps: Sequence[Step]) -> list[Preview | Refusal]:
    return [each for tool, calls in runs_of(steps) for each in tool.preview_each(calls)]


def fingerprint_each(steps: Sequence[Step]) -> list[str | Refusal]:
    return [each for tool, calls in runs_of(steps) for each in tool.fingerprint_each(calls)]


def run_each(steps: Sequence[Step]) -> list[Any]:
    return [each for tool, calls in runs_of(steps) for each in tool.run_each(calls)]


def accepted(steps: Sequence[Step], answers: Sequence[T | Refusal]) -> list[T]:
    """Raises the first refusal among the answers, as `WriteRefused`."""
    for step, answer in zip(steps, answers, strict=True):
        if isinstance(answer, Refusal):
            raise WriteRefused(step.call, answer)
    return [answer for answer in answers if not isinstance(answer, Refusal)]
