"""Compiling an expression by its rule, and keeping track of what its value is made of."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from sqlglot import exp

from mcp_tools.sql import errors, types
from mcp_tools.sql.compiler import opaque
from mcp_tools.sql.compiler.casts import NESTED
from mcp_tools.sql.compiler.constants import adapt
from mcp_tools.sql.compiler.context import Context
from mcp_tools.sql.compiler.nodes import chain, refused
from mcp_tools.sql.compiler.scopes import Scope
from mcp_tools.sql.compiler.values import GROUP, NOTHING, Lineage, Relation, Source, Sql
from mcp_tools.sql.parsing import as_written


@dataclass
class Compiler:
    """Compiles the expressions of one SELECT."""

    scope: Scope
    rules: Mapping[type[exp.Expr], Callable[..., Sql]]
    compile_query: Callable[[exp.Expr, Scope], Relation]
    # By a condition's `id`: the sources whose rows are of no use unless they meet it.
    required: dict[int, Sequence[Source]] = field(default_factory=dict)
    optional: Source | None = None  # while compiling the ON of a LEFT JOIN
    # By a call's `id`: the column that stands for a series that was selected without a FROM.
    series: dict[int, Sql] = field(default_factory=dict)
    operands: list[Sql] = field(default_factory=list)  # of the node that is being compiled

    @property
    def context(self) -> Context:
        return self.scope.context

    def compile(self, node: exp.Expr) -> Sql:
        """An expression whose value the database is to work with."""
        return opaque.require_value(self.as_is(node))

    def shown(self, node: exp.Expr) -> Sql:
        """One that may be a mask, since it only becomes a part of what is shown."""
        return opaque.require_showable(self.as_is(node))

    def sorted_by(self, node: exp.Expr) -> Sql:
        return opaque.require_comparable(self.as_is(node))

    def as_is(self, node: exp.Expr) -> Sql:
        """One that is only handed on, and so may be anything."""
        rule = self.rules.get(type(node))
        if rule is None:
            raise refused(node)
        self.context.count_nodes()
        siblings, self.operands = self.operands, []
        result = self._traced(rule(self, node))
        self.operands = siblings
        siblings.append(result)
        if not (result.is_constant or result.source):
            self.context.texts += result.kind in ("text", "json", "array")
            if not result.is_safe:
                self._note_risk(result)
        return result

    def filter(
        self, node: exp.Expr, sources: Sequence[Source], optional: Source | None = None
    ) -> str:
        """A WHERE or an ON, which only those rows of these sources pass that meet all of it."""
        self.required = {id(part): sources for part in chain(node, exp.And)}
        self.optional = optional
        text = self.compile(node).text
        self.required, self.optional = {}, None
        return text

    def listing(self, nodes: Iterable[exp.Expr]) -> str:
        return ", ".join(self.compile(node).text for node in nodes)

    def subquery(self, node: exp.Expr, *, is_final: bool = False) -> Relation:
        return self.compile_query(node, Scope(self.context, self.scope, is_final=is_final))

    def whole_number(self, node: exp.Expr) -> int:
        value = adapt(self.context, self.compile(node), types.INTEGER).value
        if not isinstance(value, int) or not 0 <= value < 2**63:
            raise errors.invalid(f"“{as_written(node)}” must be a constant whole number.")
        return value

    def _traced(self, result: Sql) -> Sql:
        if result.lineage is not NOTHING or result.is_constant:
            return result
        lineage = Lineage.of(self.operands)
        self.scope.note_meeting(lineage)
        return replace(
            result, lineage=Lineage(lineage.reads) if result.kind == "boolean" else lineage
        )

    def _note_risk(self, result: Sql) -> None:
        if result.is_fixed:
            # Left to the query, it might fail only on reaching a row, which may be a hidden one.
            self.context.trials[result.text] = None
            if result.kind in NESTED:  # nothing can be promised of what is done with it
                self.scope.may_fail()
        elif self.scope.is_final and result.lineage.reads == {GROUP}:
            self.context.may_fail_late = True
        else:
            self.scope.may_fail()
