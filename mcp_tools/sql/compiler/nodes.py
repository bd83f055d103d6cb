"""Asking about sqlglot's nodes, and refusing them."""

from sqlglot import exp

from mcp_tools.errors import ToolError
from mcp_tools.sql import errors
from mcp_tools.sql.compiler import hints
from mcp_tools.sql.parsing import as_written


def is_call_of(name: str, node: exp.Expr | None) -> bool:
    return isinstance(node, exp.Anonymous) and node.name.lower() == name


def chain(node: exp.Expr, kind: type[exp.Expr], *, unwrap: bool = True) -> list[exp.Expr]:
    """The operands of `a AND b AND c`, found without recursion, as there may be hundreds."""
    operands, waiting = [], [node]
    while waiting:
        node = waiting.pop()
        if type(node) is kind:
            waiting += [node.expression, node.this]
        elif unwrap and isinstance(node, exp.Paren):
            waiting.append(node.this)
        else:
            operands.append(node)
    return operands


def only(node: exp.Expr, *understood: str) -> None:
    """Refuse a node that has any other part than these."""
    for name, part in node.args.items():
        if part and name not in understood:
            first = part[0] if isinstance(part, list) else part
            raise refused(first if isinstance(first, exp.Expr) else node)


def refused(node: exp.Expr) -> ToolError:
    return errors.not_allowed(f"“{as_written(node)}”", hints.instead_of(node.key))
