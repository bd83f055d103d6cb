"""The allow-list of expressions: a node is accepted if and only if `RULES` has its class."""

from collections.abc import Callable
from dataclasses import replace
from decimal import Decimal

from sqlglot import exp

from mcp_tools.sql import errors, types
from mcp_tools.sql.compiler import calls, casts, conditions, dates, hints, money, opaque, operators
from mcp_tools.sql.compiler.aggregates import collects
from mcp_tools.sql.compiler.base import Compiler
from mcp_tools.sql.compiler.conditions import condition
from mcp_tools.sql.compiler.constants import constant, from_json, number, parameter
from mcp_tools.sql.compiler.nodes import chain, is_call_of, only, refused
from mcp_tools.sql.compiler.values import ANYTHING, Lineage, Relation, Sql
from mcp_tools.sql.parsing import as_written, is_standard_cast
from mcp_tools.sql.types import BOOLEAN, INTEGER, JSON, TEXT, Type

_ARITHMETIC: dict[type[exp.Expr], str] = {
    exp.Add: "+",
    exp.Sub: "-",
    exp.Mul: "*",
    exp.Div: "/",
    exp.Mod: "%",
}
# Operators that are written as they came: the SQL, the type, and the one vendor that has it.
_OPERATORS: dict[type[exp.Expr], tuple[str, Type, str]] = {
    exp.BitwiseAnd: ("&", INTEGER, ""),
    exp.BitwiseOr: ("|", INTEGER, ""),
    exp.JSONExtract: ("->", JSON, ""),
    exp.JSONExtractScalar: ("->>", TEXT, ""),
    exp.Glob: ("GLOB", BOOLEAN, "sqlite"),
    exp.JSONBExtract: ("#>", JSON, "postgresql"),
    exp.JSONBExtractScalar: ("#>>", TEXT, "postgresql"),
    exp.JSONBContainsTopKey: ("?", BOOLEAN, "postgresql"),
    exp.JSONBContainsAnyTopKeys: ("?|", BOOLEAN, "postgresql"),
    exp.JSONBContainsAllTopKeys: ("?&", BOOLEAN, "postgresql"),
    exp.ArrayContainsAll: ("@>", BOOLEAN, "postgresql"),
    exp.ArrayContainedBy: ("<@", BOOLEAN, "postgresql"),
    exp.ArrayOverlaps: ("&&", BOOLEAN, "postgresql"),
    exp.Overlaps: ("OVERLAPS", BOOLEAN, "postgresql"),
    # On SQLite these would run in Python, where no time limit can stop them.
    exp.RegexpLike: ("~", BOOLEAN, "postgresql"),
    exp.RegexpILike: ("~*", BOOLEAN, "postgresql"),
    exp.SimilarTo: ("SIMILAR TO", BOOLEAN, "postgresql"),
}
_INTERVAL_PARTS = ("years", "months", "weeks", "days", "hours", "mins", "secs")


def _column(compiler: Compiler, node: exp.Column) -> Sql:
    scope = compiler.scope
    if node.is_star:
        raise errors.not_allowed("A whole row", "Name its columns.")
    found = scope.lookup(node)
    if found is None:
        raise scope.unknown_column(node.name, node.table)
    if isinstance(found, Sql):
        return found
    aliases, scope.aliases = scope.aliases, {}  # an alias is not defined in terms of another
    result = compiler.as_is(found)
    scope.aliases = aliases
    return result


def _literal(compiler: Compiler, node: exp.Expr) -> Sql:
    is_number = isinstance(node, exp.Literal) and not node.is_string
    if "\0" in node.name:
        raise errors.not_allowed("A NUL character")
    return constant(compiler.context, number(node.name) if is_number else node.name)


def _parameter(compiler: Compiler, node: exp.Expr) -> Sql:
    if not node.this:
        raise errors.not_allowed("A parameter without a name", "Write :name.")
    return from_json(compiler.context, parameter(compiler.context, node.name))


def _connective(compiler: Compiler, node: exp.Expr) -> Sql:
    operands = [compiler.compile(operand) for operand in chain(node, type(node))]
    pins = [operand.lineage.pins for operand in operands if isinstance(node, exp.And)]
    result = condition(f" {node.key.upper()} ".join(map(str, operands)))
    return result.traced(Lineage(Lineage.of(operands).reads), pins=frozenset().union(*pins))


def _negative(compiler: Compiler, node: exp.Expr) -> Sql:
    value = casts.as_number(compiler.context, compiler.compile(node.this))
    if isinstance(value.value, int | Decimal):
        return constant(compiler.context, value.value * -1)
    if value.kind == "duration":
        return operators.arithmetic(compiler.context, "*", value, constant(compiler.context, -1))
    return Sql(f"(-{value})", value.type, is_safe=compiler.context.is_sqlite)


def _arithmetic(compiler: Compiler, node: exp.Expr) -> Sql:
    context, operator = compiler.context, _ARITHMETIC[type(node)]
    left, right = compiler.compile(node.this), compiler.compile(node.expression)
    result = operators.arithmetic(context, operator, left, right)
    days = [side.expressions for side in node.iter_expressions() if is_call_of("julianday", side)]
    if context.is_sqlite and operator == "-" and list(map(len, days)) == [1, 1]:
        later, earlier = (compiler.compile(moment) for [moment] in days)
        if later.kind == earlier.kind == "datetime":  # by the wall clock it may be an hour out
            text = f"({dates.difference(context, later, earlier)} / 86400e6)"
            result = Sql(text, types.FLOAT, is_safe=True)
    if result.is_constant or (operator in "+-" and left.kind in types.NUMBERS):
        return result
    # A product has one term, with a value for each combination of its factors' rows.
    lineage = Lineage.of([left, right])
    compiler.scope.note_meeting(lineage)
    if operator == "/" and left.lineage.currencies and right.lineage.currencies:
        lineage = replace(lineage, currencies=frozenset())
    return result.traced(lineage, addends=lineage.as_one_term)


def _operator(compiler: Compiler, node: exp.Expr) -> Sql:
    only(node, "this", "expression")
    context, (operator, kind, vendor) = compiler.context, _OPERATORS[type(node)]
    if vendor not in ("", context.vendor):
        hint = "Use LIKE." if kind == BOOLEAN and "~" in operator else hints.instead_of(node.key)
        raise errors.not_allowed(f"The operator {operator}", hint)
    left, right = compiler.compile(node.this), compiler.compile(node.expression)
    if operator.startswith("->") and left.kind == "text" and not context.is_sqlite:
        left = casts.cast(context, left, JSON)
    if operator == "->>" and context.is_sqlite:
        kind = types.UNKNOWN  # a number stays a number there
    return Sql(f"({left} {operator} {right})", kind)


def _concatenation(compiler: Compiler, node: exp.Expr) -> Sql:
    parts = [compiler.shown(part) for part in chain(node, exp.DPipe, unwrap=False)]
    return operators.concatenate(compiler.context, parts)


def _case(compiler: Compiler, node: exp.Expr) -> Sql:
    branches, subject = node.args.get("ifs") or [node], ""
    tests = whens = [compiler.compile(branch.this) for branch in branches]
    if isinstance(node, exp.Case) and node.this:
        given = compiler.compile(node.this)
        value, whens = operators.comparable(compiler.scope, given, tests)
        reads, subject = Lineage.of([given, *tests]).reads, f" {value}"
        pins = [frozenset([(given.key, w.key)] if w.is_constant else []) for w in whens]
        tests = [condition("").traced(Lineage(reads), pins=each) for each in pins]
    results = [
        money.where(test, compiler.shown(branch.args["true"]))
        for test, branch in zip(tests, branches, strict=True)
    ]
    results.append(compiler.shown(node.args.get("default") or node.args.get("false") or exp.Null()))
    compiler.operands = [*tests, *results]
    values, kind = casts.alike(compiler.context, results)
    text = "".join(f" WHEN {when} THEN {value}" for when, value in zip(whens, values, strict=False))
    is_safe = casts.mix_safely(compiler.context, values)
    return Sql(f"CASE{subject}{text} ELSE {values[-1]} END", kind, is_safe=is_safe)


def _function(compiler: Compiler, node: exp.Expr) -> Sql:
    if is_call_of("array", node):
        return _array_of_query(compiler, node)
    if not is_call_of("iif", node) and not is_call_of("if", node):
        return calls.call(compiler, node)
    if len(node.expressions) != 3:
        raise errors.invalid("iif takes a condition and two values.")
    test, then, otherwise = (argument.copy() for argument in node.expressions)
    return _case(compiler, exp.If(this=test, true=then, false=otherwise))


def _cast(compiler: Compiler, node: exp.Expr) -> Sql:
    only(node, "this", "to")
    context, value = compiler.context, compiler.compile(node.this)
    return casts.written_cast(context, value, node.args["to"], is_standard=is_standard_cast(node))


def _interval(compiler: Compiler, node: exp.Expr) -> Sql:
    context, amount, unit = compiler.context, compiler.compile(node.this), node.args.get("unit")
    if unit and not isinstance(unit, exp.Var):
        raise errors.not_allowed(f"“{as_written(node)}”", "Write it as in INTERVAL '1.5 days'.")
    if unit:
        amount = operators.concatenate(context, [amount, constant(context, f" {unit.name}")])
    return dates.interval(context, amount)


def _at_time_zone(compiler: Compiler, node: exp.Expr) -> Sql:
    context = compiler.context
    moment, zone = compiler.compile(node.this), compiler.compile(node.args["zone"])
    if not context.is_sqlite:
        return Sql(f"({moment} AT TIME ZONE {zone})", types.DATETIME)
    if zone.value != str(context.zone):
        hint = f"Every time is in the user's zone, {context.zone}."
        context.require_postgresql("AT TIME ZONE", hint)
    return moment


def _now(compiler: Compiler, node: exp.Expr) -> Sql:
    only(node)
    context = compiler.context
    if isinstance(node, exp.CurrentDate):
        return constant(context, context.now.date())
    now = context.now.replace(microsecond=0) if context.is_sqlite else context.now
    if isinstance(node, exp.CurrentTime | exp.Localtime):
        return constant(context, now.time())
    moment = constant(context, now)
    if isinstance(node, exp.Localtimestamp) and not context.is_sqlite:
        return Sql(f"CAST({moment} AS timestamp)", types.DATETIME, is_safe=True)
    return moment


def _scalar_query(compiler: Compiler, node: exp.Expr) -> Sql:
    scope, read = compiler.scope, len(compiler.scope.bare)
    relation = compiler.subquery(node, is_final=scope.is_late)
    if len(relation.outputs) != 1:
        raise errors.invalid("A sub-query that stands for a value must have one column.")
    is_safe = relation.has_one_row or compiler.context.is_sqlite
    value = replace(_value_of(relation, f"({relation.text})"), is_safe=is_safe)
    # It belongs to the rows whose columns it reads, and a join repeats it along with them.
    return value.traced(value.lineage, addends=Lineage.of(scope.bare[read:]).as_one_term)


def _value_of(relation: Relation, text: str) -> Sql:
    [output] = relation.outputs
    return Sql(text, output.type, lineage=relation.lineage_of(output))


def _exists(compiler: Compiler, node: exp.Expr) -> Sql:
    only(node, "this")
    text = f"EXISTS ({compiler.subquery(node.this).text})"
    return condition(text).traced(Lineage(frozenset([ANYTHING])))


def _row(compiler: Compiler, node: exp.Expr) -> Sql:
    values = [compiler.compile(value) for value in node.expressions]
    if any(value.kind in ("datetime", "uuid") for value in values):
        compiler.context.require_postgresql("a row of times or UUIDs", "Compare each by itself.")
    compiler.context.texts += len(values)
    # Comparing rows converts their parts, whose types the comparison does not see.
    return Sql(f"({', '.join(map(str, values))})", types.ROW, is_safe=compiler.context.is_sqlite)


def _array(compiler: Compiler, node: exp.Expr) -> Sql:
    only(node, "expressions")
    context = compiler.context
    context.require_postgresql("an array", "Use IN or VALUES.")
    values = [compiler.shown(value) for value in node.expressions]
    context.texts += sum(not value.is_constant for value in values)
    array = Sql(f"ARRAY[{', '.join(map(str, values))}]", types.ARRAY)
    if not values:
        return replace(array, is_safe=True)  # it has a type only inside its cast
    return array if all(value.is_constant for value in values) else casts.bounded(context, array)


def _array_of_query(compiler: Compiler, node: exp.Expr) -> Sql:
    context = compiler.context
    context.require_postgresql("an array", hints.instead_of("array"))
    relations = [compiler.subquery(query) for query in node.expressions]
    if len(relations) != 1 or len(relations[0].outputs) != 1:
        raise errors.invalid("ARRAY(…) takes a sub-query with one column.")
    [relation], alias = relations, context.alias("elements")
    element = opaque.require_showable(_value_of(relation, relation.outputs[0].sql_name))
    if element.lineage.currencies:
        raise errors.not_allowed("An array of amounts of money", "Select them as rows.")
    text = f"SELECT {element} FROM ({relation.text}) AS {alias} WHERE {collects(context, element)}"
    return Sql(f"ARRAY({text})", types.ARRAY, lineage=element.lineage)


def _subscript(compiler: Compiler, node: exp.Expr) -> Sql:
    compiler.context.require_postgresql("a subscript", "Use -> and ->>.")
    value, index = compiler.compile(node.this), node.expressions[0] if node.expressions else None
    if index is None or len(node.expressions) > 1 or index.args.get("step"):
        raise refused(node)
    is_slice = isinstance(index, exp.Slice)
    ends = [index.this, index.expression] if is_slice else [index]
    subscript = ":".join(compiler.compile(end).text if end else "" for end in ends)
    # In brackets, `a[1][2]` would be an element of `a[1]`, and not one of `a`.
    array = value.text[1:-1] if isinstance(node.this, exp.Bracket) else f"({value})"
    kind = value.type if is_slice or value.kind == "json" else types.UNKNOWN
    return Sql(f"({array}[{subscript}])", kind)


def _named_argument(compiler: Compiler, node: exp.Expr) -> Sql:
    name = node.name.lower()
    if not is_call_of("make_interval", node.parent) or name not in _INTERVAL_PARTS:
        raise refused(node)
    return Sql(f"{name} => {compiler.compile(node.expression)}", types.UNKNOWN, is_safe=True)


def _trim(compiler: Compiler, node: exp.Expr) -> Sql:
    name = {"LEADING": "ltrim", "TRAILING": "rtrim"}.get(str(node.args.get("position")), "trim")
    return calls.apply(compiler, name, [part for part in (node.this, node.expression) if part])


def _as_call(name: str, *parts: str) -> Callable[[Compiler, exp.Expr], Sql]:
    """A function with a syntax of its own."""

    def rule(compiler: Compiler, node: exp.Expr) -> Sql:
        only(node, *parts)
        return calls.apply(compiler, name, [node.args[p] for p in parts if node.args.get(p)])

    return rule


_CLOCKS = (
    exp.CurrentDate,
    exp.CurrentTime,
    exp.CurrentTimestamp,
    exp.Localtime,
    exp.Localtimestamp,
)
RULES: dict[type[exp.Expr], Callable[..., Sql]] = {
    exp.Column: _column,
    exp.Paren: lambda c, node: c.as_is(node.this),
    exp.Subquery: _scalar_query,
    exp.Exists: _exists,
    **dict.fromkeys([exp.Literal, exp.RawString, exp.ByteString, exp.National], _literal),
    exp.Null: lambda c, node: constant(c.context, None),
    exp.Boolean: lambda c, node: constant(c.context, bool(node.this)),
    exp.Placeholder: _parameter,
    **dict.fromkeys([exp.And, exp.Or], _connective),
    exp.Not: lambda c, node: condition(f"NOT {c.compile(node.this)}"),
    **dict.fromkeys([*conditions.OPERATORS, exp.NullSafeEQ, exp.NullSafeNEQ], conditions.compare),
    exp.Between: conditions.between,
    exp.In: conditions.is_in,
    exp.Is: conditions.is_,
    **dict.fromkeys([exp.Like, exp.ILike, exp.Escape], conditions.like),
    **dict.fromkeys(_ARITHMETIC, _arithmetic),
    **dict.fromkeys(_OPERATORS, _operator),
    exp.Neg: _negative,
    exp.DPipe: _concatenation,
    **dict.fromkeys([exp.Case, exp.If], _case),
    exp.Cast: _cast,
    exp.Collate: lambda c, node: casts.collated(c.context, c.compile(node.this), node),
    exp.Tuple: _row,
    exp.Array: _array,
    exp.Bracket: _subscript,
    exp.Kwarg: _named_argument,
    exp.Anonymous: _function,
    **dict.fromkeys([exp.Filter, exp.GroupConcat, exp.Window, exp.WithinGroup], calls.call),
    exp.Pow: _as_call("power", "this", "expression"),
    exp.StrPosition: _as_call("instr", "this", "substr"),
    exp.Substring: _as_call("substring", "this", "start", "length"),
    exp.Trim: _trim,
    **dict.fromkeys(_CLOCKS, _now),
    exp.Extract: calls.extract,
    exp.Interval: _interval,
    exp.AtTimeZone: _at_time_zone,
}
