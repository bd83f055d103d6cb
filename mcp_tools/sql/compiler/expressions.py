"""The allow-list of expressions: a node is accepted if and only if `_RULES` has its class."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from decimal import Decimal

from sqlglot import exp

from mcp_tools.sql import errors, types
from mcp_tools.sql.compiler import calls, casts, conditions, operators
from mcp_tools.sql.compiler.constants import adapt, constant, from_json, number, parameter
from mcp_tools.sql.compiler.context import Context, Sql
from mcp_tools.sql.compiler.functions import json_path
from mcp_tools.sql.compiler.names import Relation, Scope, Source
from mcp_tools.sql.compiler.nodes import as_written, only, refused


@dataclass
class Expressions:
    """Compiles the expressions of one SELECT."""

    scope: Scope
    compile_query: Callable[[exp.Expr, Scope], Relation]
    # By a condition's `id`: the sources whose rows are of no use unless they meet it.
    required: dict[int, Sequence[Source]] = field(default_factory=dict)
    # By a call's `id`: the column that stands for a series that was selected without a FROM.
    series: dict[int, Sql] = field(default_factory=dict)

    @property
    def context(self) -> Context:
        return self.scope.context

    def compile(self, node: exp.Expr) -> Sql:
        rule = _RULES.get(type(node))
        if rule is None:
            raise refused(node)
        self.context.count_node()
        result = rule(self, node)
        if not (result.is_constant or type(node) in _HARMLESS):
            self.scope.may_fail()
        self.context.texts += result.kind in ("text", "json") and not (
            result.is_constant or result.source
        )
        return result

    def filter(self, node: exp.Expr, sources: Sequence[Source]) -> str:
        """A WHERE or an ON, which only those rows of these sources pass that meet all of it."""
        self.required = {id(part): sources for part in _chain(node, exp.And)}
        text = self.compile(node).text
        self.required = {}
        return text

    def listing(self, nodes: Iterable[exp.Expr]) -> str:
        return ", ".join(self.compile(node).text for node in nodes)

    def subquery(self, node: exp.Expr) -> Relation:
        return self.compile_query(node, self.scope)

    def whole_number(self, node: exp.Expr) -> int:
        value = adapt(self.context, self.compile(node), types.INTEGER).value
        if not isinstance(value, int) or not 0 <= value < 2**63:
            raise errors.invalid(f"“{as_written(node)}” must be a constant whole number.")
        return value


def _chain(node: exp.Expr, kind: type[exp.Expr]) -> list[exp.Expr]:
    """The operands of `a AND b AND c`, found without recursion, as there may be hundreds."""
    operands, waiting = [], [node]
    while waiting:
        node = waiting.pop()
        if type(node) is kind:
            waiting += [node.expression, node.this]
        elif isinstance(node, exp.Paren):
            waiting.append(node.this)
        else:
            operands.append(node)
    return operands


def _column(compiler: Expressions, node: exp.Column) -> Sql:
    scope = compiler.scope
    if node.is_star:
        raise errors.not_allowed("A whole row", "Name its columns.")
    found = scope.lookup(node)
    if found is None:
        raise scope.unknown_column(node.name, node.table)
    if isinstance(found, Sql):
        return found
    aliases, scope.aliases = scope.aliases, {}  # an alias is not defined in terms of another
    result = compiler.compile(found)
    scope.aliases = aliases
    return result


def _literal(compiler: Expressions, node: exp.Expr) -> Sql:
    is_number = isinstance(node, exp.Literal) and not node.is_string
    if "\0" in node.name:
        raise errors.not_allowed("A NUL character")
    return constant(compiler.context, number(node.name) if is_number else node.name)


def _parameter(compiler: Expressions, node: exp.Expr) -> Sql:
    if not node.this:
        raise errors.not_allowed("A parameter without a name", "Write :name.")
    return from_json(compiler.context, parameter(compiler.context, node.name))


def _connective(compiler: Expressions, node: exp.Expr) -> Sql:
    operands = [compiler.compile(operand).text for operand in _chain(node, type(node))]
    return Sql(f"({f' {node.key.upper()} '.join(operands)})", types.BOOLEAN)


def _negative(compiler: Expressions, node: exp.Expr) -> Sql:
    value = casts.as_number(compiler.context, compiler.compile(node.this))
    if isinstance(value.value, int | float | Decimal):
        return constant(compiler.context, -value.value)
    return operators.arithmetic(compiler.context, "*", value, constant(compiler.context, -1))


def _arithmetic(compiler: Expressions, node: exp.Expr) -> Sql:
    operator = {"add": "+", "sub": "-", "mul": "*", "div": "/", "mod": "%"}[node.key]
    left, right = compiler.compile(node.this), compiler.compile(node.expression)
    return operators.arithmetic(compiler.context, operator, left, right)


def _concatenation(compiler: Expressions, node: exp.Expr) -> Sql:
    parts = [compiler.compile(part) for part in _chain(node, exp.DPipe)]
    return operators.concatenate(compiler.context, parts)


def _case(compiler: Expressions, node: exp.Expr) -> Sql:
    branches = node.args["ifs"]
    tests = [compiler.compile(branch.this) for branch in branches]
    subject = ""
    if node.this:
        value, tests = operators.comparable(compiler.scope, compiler.compile(node.this), tests)
        subject = f" {value}"
    results = [branch.args["true"] for branch in branches] + [
        node.args.get("default") or exp.Null()
    ]
    values, kind = casts.alike(compiler.context, [compiler.compile(result) for result in results])
    whens = "".join(
        f" WHEN {test} THEN {value}" for test, value in zip(tests, values, strict=False)
    )
    return Sql(f"CASE{subject}{whens} ELSE {values[-1]} END", kind)


def _cast(compiler: Expressions, node: exp.Expr) -> Sql:
    only(node, "this", "to")
    kind = casts.named_type(node.args["to"])
    return casts.cast(compiler.context, compiler.compile(node.this), kind)


def _interval(compiler: Expressions, node: exp.Expr) -> Sql:
    amount = compiler.compile(node.this)
    unit = constant(compiler.context, f" {node.text('unit')}")
    return casts.cast(
        compiler.context, operators.concatenate(compiler.context, [amount, unit]), types.INTERVAL
    )


def _at_time_zone(compiler: Expressions, node: exp.Expr) -> Sql:
    zone = str(compiler.context.zone)
    if compiler.compile(node.args["zone"]).value != zone:
        raise errors.not_allowed("AT TIME ZONE", f"Every time is in the user's zone, {zone}.")
    return compiler.compile(node.this)


def _scalar_query(compiler: Expressions, node: exp.Expr) -> Sql:
    relation = compiler.subquery(node)
    if len(relation.outputs) != 1:
        raise errors.invalid("A sub-query that stands for a value must have one column.")
    return Sql(f"({relation.text})", relation.outputs[0].type)


def _json(compiler: Expressions, node: exp.Expr) -> Sql:
    path = node.expression
    steps = path.expressions[1:] if isinstance(path, exp.JSONPath) else [path]
    keys = [
        step.this if isinstance(step, exp.JSONPathPart) else compiler.compile(step).value
        for step in steps
    ]
    if not all(isinstance(key, str | int) for key in keys):
        raise errors.invalid("A JSON key must be constant text or a number.")
    document, unquoted = compiler.compile(node.this), isinstance(node, exp.JSONExtractScalar)
    if len(keys) == 1 and str(keys[0]).startswith("$."):
        keys = keys[0].split(".")[1:]
    return json_path(compiler.context, document, keys, unquoted=unquoted)


def _collate(compiler: Expressions, node: exp.Expr) -> Sql:
    if not (compiler.context.is_sqlite and node.expression.name.lower() == "nocase"):
        raise errors.not_allowed("COLLATE", "Use lower().")
    return Sql(f"({compiler.compile(node.this)} COLLATE NOCASE)", types.TEXT)


def _trim(compiler: Expressions, node: exp.Expr) -> Sql:
    name = {"LEADING": "ltrim", "TRAILING": "rtrim"}.get(str(node.args.get("position")), "trim")
    return calls.apply(compiler, name, [part for part in (node.this, node.expression) if part])


def _as_call(name: str, *parts: str) -> Callable[[Expressions, exp.Expr], Sql]:
    """A function with a syntax of its own."""

    def rule(compiler: Expressions, node: exp.Expr) -> Sql:
        only(node, *parts)
        return calls.apply(compiler, name, [node.args[p] for p in parts if node.args.get(p)])

    return rule


_CALLS = (exp.Anonymous, exp.Filter, exp.GroupConcat, exp.Window, exp.WithinGroup)
_COMPARISONS = (*conditions.OPERATORS, exp.NullSafeEQ, exp.NullSafeNEQ)
# These cannot fail on any row, or say so themselves where they can.
_HARMLESS = {
    *(*_CALLS, *_COMPARISONS, exp.Between, exp.In, exp.Is, exp.Like, exp.ILike),
    *(exp.And, exp.Or, exp.Not, exp.Column, exp.Exists, exp.Extract, exp.Paren),
}
_RULES: dict[type[exp.Expr], Callable[..., Sql]] = {
    exp.Column: _column,
    exp.Paren: lambda c, node: c.compile(node.this),
    exp.Subquery: _scalar_query,
    exp.Exists: lambda c, node: Sql(f"(EXISTS ({c.subquery(node.this).text}))", types.BOOLEAN),
    **dict.fromkeys([exp.Literal, exp.RawString, exp.ByteString, exp.National], _literal),
    exp.Null: lambda c, node: constant(c.context, None),
    exp.Boolean: lambda c, node: constant(c.context, bool(node.this)),
    exp.Placeholder: _parameter,
    **dict.fromkeys([exp.And, exp.Or], _connective),
    exp.Not: lambda c, node: Sql(f"(NOT {c.compile(node.this)})", types.BOOLEAN),
    **dict.fromkeys(_COMPARISONS, conditions.compare),
    exp.Between: conditions.between,
    exp.In: conditions.is_in,
    exp.Is: conditions.is_,
    **dict.fromkeys([exp.Like, exp.ILike, exp.Escape], conditions.like),
    **dict.fromkeys([exp.RegexpLike, exp.RegexpILike], conditions.matches),
    **dict.fromkeys([exp.Add, exp.Sub, exp.Mul, exp.Div, exp.Mod], _arithmetic),
    exp.Neg: _negative,
    exp.DPipe: _concatenation,
    exp.Case: _case,
    exp.Cast: _cast,
    exp.Collate: _collate,
    **dict.fromkeys(_CALLS, calls.call),
    exp.If: _as_call("if", "this", "true", "false"),
    exp.Pow: _as_call("power", "this", "expression"),
    exp.StrPosition: _as_call("instr", "this", "substr"),
    exp.Substring: _as_call("substr", "this", "start", "length"),
    exp.Trim: _trim,
    exp.CurrentDate: _as_call("today"),
    exp.CurrentTime: _as_call("time"),
    **dict.fromkeys([exp.CurrentTimestamp, exp.Localtimestamp], _as_call("now")),
    exp.Extract: calls.extract,
    exp.Interval: _interval,
    exp.AtTimeZone: _at_time_zone,
    **dict.fromkeys([exp.JSONExtract, exp.JSONExtractScalar], _json),
}
