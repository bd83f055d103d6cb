"""Sort keys, and what comes after OVER."""

from sqlglot import exp

from mcp_tools.sql import errors, types
from mcp_tools.sql.compiler import opaque
from mcp_tools.sql.compiler.aggregates import SortKey
from mcp_tools.sql.compiler.base import Compiler
from mcp_tools.sql.compiler.nodes import only
from mcp_tools.sql.compiler.scopes import Scope
from mcp_tools.sql.compiler.values import Sql
from mcp_tools.sql.parsing import as_written

_FRAME_WORDS = {
    *("ROWS", "RANGE", "GROUPS", "UNBOUNDED", "CURRENT ROW", "PRECEDING", "FOLLOWING"),
    *("NO OTHERS", "GROUP", "TIES"),
}


def sort_key(scope: Scope, node: exp.Expr, value: Sql, text: str = "") -> SortKey:
    only(node, "this", "desc", "nulls_first")
    descending, nulls_first = (bool(node.args.get(part)) for part in ("desc", "nulls_first"))
    is_usual = nulls_first == (descending != scope.context.is_sqlite)
    # Where no null can come, saying where they go would only keep an index from being used.
    source, origin = value.source, value.output.origin if value.output else None
    is_filled = source and source.table and not (source.is_optional or scope.has_grouping_sets)
    is_required = is_filled and origin and value.is_stored and not origin.column.field.null
    return SortKey(text or value.text, descending, nulls_first, not (is_usual or is_required))


def compile_window(compiler: Compiler, window: exp.Expr) -> tuple[str, list[Sql]]:
    """The OVER clause, and what it partitions by."""
    only(window, "this", "partition_by", "order", "spec", "alias", "over")
    parts = {name: part for name, part in window.args.items() if part}
    if base := parts.get("alias"):
        named = compiler.scope.windows.get(base.name.lower())
        if named is None or named.args.get("alias"):
            raise errors.invalid(f"Define the window “{base.name[:100]}” in full, under WINDOW.")
        parts = {**named.args, **parts}
    partition = [compiler.sorted_by(key) for key in parts.get("partition_by") or ()]
    keys = parts["order"].expressions if parts.get("order") else []
    values = [compiler.sorted_by(key.this) for key in keys]
    order = [sort_key(compiler.scope, *each) for each in zip(keys, values, strict=True)]
    clauses = [
        f"PARTITION BY {', '.join(map(str, partition))}" if partition else "",
        f"ORDER BY {', '.join(map(str, order))}" if order else "",
        _frame(compiler, parts["spec"], values) if parts.get("spec") else "",
    ]
    return f" OVER ({' '.join(filter(None, clauses))})", partition


def _frame(compiler: Compiler, frame: exp.Expr, order: list[Sql]) -> str:
    only(frame, "kind", "start", "start_side", "end", "end_side", "exclude")
    compiler.scope.may_fail()

    def offset(node: exp.Expr) -> str:
        value = compiler.compile(node)
        if not value.is_fixed:
            raise errors.invalid(f"The ends of “{as_written(frame)}” must be constants.")
        for key in order if spell("kind") == "RANGE" else ():
            if opaque.require_value(key).kind not in types.NUMBERS:
                hint = "ORDER BY julianday(day), and give the range in days."
                compiler.context.require_postgresql("a RANGE of dates", hint)
        return value.text

    def spell(*names: str) -> str:
        words = []
        for part in filter(None, map(frame.args.get, names)):
            word = part.name if isinstance(part, exp.Var) else part
            if isinstance(word, str) and word.upper() not in _FRAME_WORDS:
                raise errors.not_allowed(f"“{as_written(frame)}”")
            words.append(word.upper() if isinstance(word, str) else offset(word))
        return " ".join(words)

    end = spell("end", "end_side") or "CURRENT ROW"
    exclude = f" EXCLUDE {spell('exclude')}" if frame.args.get("exclude") else ""
    return f"{spell('kind')} BETWEEN {spell('start', 'start_side')} AND {end}{exclude}"
