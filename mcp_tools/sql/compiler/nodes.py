"""Asking about sqlglot's nodes, and refusing them."""

from sqlglot import ErrorLevel, exp

from mcp_tools.errors import ToolError
from mcp_tools.sql import errors, hints
from mcp_tools.sql.parsing import ScopedSql


def is_call_of(name: str, node: exp.Expr | None) -> bool:
    return isinstance(node, exp.Anonymous) and node.name.lower() == name


def only(node: exp.Expr, *understood: str) -> None:
    """Refuse a node that has any other part than these."""
    for name, part in node.args.items():
        if part and name not in understood:
            first = part[0] if isinstance(part, list) else part
            raise refused(first if isinstance(first, exp.Expr) else node)


def refused(node: exp.Expr) -> ToolError:
    return errors.not_allowed(f"“{as_written(node)}”", hints.instead_of(node.key))


def as_written(node: exp.Expr) -> str:
    return node.sql(ScopedSql, unsupported_level=ErrorLevel.IGNORE).strip()[:100]
