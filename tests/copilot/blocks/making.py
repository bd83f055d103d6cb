"""A block, made on the test's own thread, so that the test needs no transaction."""

from copilot.blocks.run import block_of
from copilot.blocks.spec import Spec
from mcp_tools import Caller
from mcp_tools.execution.run import run_tool
from mcp_tools.tools.base import Call


def block_for(user, type="table", **spec):
    caller, spec = Caller(user), Spec.model_validate({"type": type, **spec})
    outcome = run_tool(Call(caller, spec.source.tool, spec.source.args))
    assert outcome.ok, outcome.result
    return block_of(caller, spec, outcome.result)
