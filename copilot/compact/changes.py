"""A drafted change, as a call to one of the ordinary write tools. Its SQL is never run."""

import re
from dataclasses import dataclass, field
from typing import Any

from sqlglot import exp

from copilot.compact.catalog import Attribute, Catalog
from copilot.compact.drafts import UnusableDraft, entity_named, parse
from copilot.compact.queries import Query, check_query
from copilot.compact.values import Values
from mcp_tools.periods import Calendar

MAX_CANDIDATES = 20

_CHANGE = re.compile(r"(INSERT|UPDATE|DELETE|CALL)\s", re.I)


@dataclass
class Change:
    verb: str
    subject: str  # a table, or for "call" a tool
    values: dict[str, Any] = field(default_factory=dict)
    # Arguments that are a row's key. Each query finds the candidates, with the key last.
    lookups: dict[str, Query] = field(default_factory=dict)


def check_change(sql: str, catalog: Catalog, values: Values) -> Change | None:
    """Nothing, if the statement is no change."""
    if not (match := _CHANGE.match(sql)):
        return None
    calendar = Calendar(catalog.caller)
    if match[1].upper() == "CALL":
        call = parse(f"SELECT {sql[match.end() :]}").find(exp.Anonymous)
        if not (call and all(isinstance(part, exp.EQ) for part in call.expressions)):
            raise UnusableDraft("Write CALL name(argument = value, ...).")
        given = {part.this.name: _plain(part.expression, calendar) for part in call.expressions}
        return Change("call", call.name, given)

    tree = parse(sql)
    table = tree.this.this if isinstance(tree.this, exp.Schema) else tree.this
    entity = entity_named(table.name if isinstance(table, exp.Table) else "", catalog)
    change = Change("create" if isinstance(tree, exp.Insert) else tree.key, entity.name)
    for name, value in _assignments(tree):
        attribute = entity.find(name)
        if attribute is None:
            raise UnusableDraft(f"There is no column {entity.name}.{name}.")
        if attribute.target:
            rows = _rows_named(attribute.target, value)
            change.lookups[attribute.column.name] = _lookup(attribute.target, rows, catalog, values)
        elif attribute.column.field.editable and not attribute.is_key:
            plain = _plain(value, calendar if attribute.is_date else None)
            choice = attribute.choices and values.spelling(attribute, str(plain))
            change.values[attribute.column.name] = choice or plain
    if change.verb != "create":
        if entity.key is None:
            raise UnusableDraft(f"{entity.name} cannot be changed.")
        rows = exp.Select(from_=exp.From(this=table), where=tree.args.get("where"))
        change.lookups["id"] = _lookup(entity.key, rows, catalog, values)
    return change


def _assignments(tree: exp.Expr) -> list[tuple[str, exp.Expr]]:
    if not isinstance(tree, exp.Insert):
        if not all(isinstance(part, exp.EQ) for part in tree.expressions):
            raise UnusableDraft("Write each change as column = value.")
        return [(part.this.name, part.expression) for part in tree.expressions]
    names, rows = [name.name for name in tree.this.expressions], tree.expression
    if not isinstance(rows, exp.Values) or [len(r.expressions) for r in rows.expressions] != [
        len(names)
    ]:
        raise UnusableDraft("Write INSERT INTO table (columns) VALUES (values), for one row.")
    return list(zip(names, rows.expressions[0].expressions, strict=True))


def _plain(node: exp.Expr, calendar: Calendar | None) -> Any:
    if isinstance(node, exp.Boolean | exp.Null):
        return node.to_py()
    if node.is_number:
        return node.sql()
    if not node.is_string:
        raise UnusableDraft("Set each column to a plain value.")
    day = calendar and calendar.day(node.name)
    return day.isoformat() if day else node.name


def _rows_named(key: Attribute, value: exp.Expr) -> exp.Select:
    """A number for a link would be the model's guess, so it takes a name or a sub-query."""
    if isinstance(value, exp.Subquery) and isinstance(value.this, exp.Select):
        table = value.this.find(exp.Table)
        if table and table.name == key.entity.name:
            return value.this
    if not (value.is_string and key.entity.titles):
        raise UnusableDraft(f"Give the name of the {key.entity.name} in place of its {key.name}.")
    named = exp.column(key.entity.titles[-1].name).eq(value)
    return exp.Select().from_(key.entity.name).where(named)


def _lookup(key: Attribute, rows: exp.Select, catalog: Catalog, values: Values) -> Query:
    alias = rows.args["from_"].this.alias_or_name
    rows.set("expressions", [exp.Star(), exp.column(key.name, alias)])
    rows.set("order", None)
    return check_query(rows.limit(MAX_CANDIDATES), catalog, values)
