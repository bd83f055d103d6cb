"""A drafted change, as a call to one of the ordinary write tools. Its SQL is never run."""

import re
from dataclasses import dataclass, field
from typing import Any

from sqlglot import exp

from copilot.compact import periods
from copilot.compact.catalog import Attribute, Entity
from copilot.compact.columns import overview
from copilot.compact.conditions import condition_for, mend_conditions
from copilot.compact.drafts import UnusableDraft, column, entity_named, parse, resolve
from copilot.compact.queries import Query, finish
from copilot.compact.reading import Reading
from copilot.compact.words import stems
from mcp_tools.periods import DAY

MAX_CANDIDATES = 20

_STATEMENT = re.compile(r"\s*(INSERT INTO|UPDATE|DELETE FROM|CALL)\s+([\w-]+)(.*)", re.I | re.S)
_DICTATED = re.compile(r"(?::|\b(?:saying|that says|dizendo)(?: that| que)?:?)\s+(.+)", re.S)
_VERBS = {"insert into": "create", "update": "update", "delete from": "delete", "call": "call"}


@dataclass
class Change:
    verb: str
    subject: str  # a table, or for "call" a tool
    values: dict[str, Any] = field(default_factory=dict)
    # Arguments that are a row's key. Each query finds the candidates, with the key first.
    lookups: dict[str, tuple[Entity, Query]] = field(default_factory=dict)


def read_change(sql: str, reading: Reading) -> Change | None:
    """Nothing, if the statement is no change."""
    match = _STATEMENT.match(sql)
    if match is None:
        return None
    change = Change(_VERBS[match[1].lower()], match[2])
    assigned, where = _clauses(match[3])
    if change.verb == "call":
        change.values = {name.name: _argument(value, reading) for name, value in assigned}
        return change

    entity = entity_named(change.subject, reading.catalog)
    change.subject = entity.name
    spent = []
    for name, value in assigned:
        attribute = entity.find(name.name) if name.table in ("", entity.name) else None
        if attribute and attribute.is_settable:
            change.values[attribute.column.name] = _value(attribute, value, reading)
            spent.append(value.name)
    if change.verb == "create":
        _take_dictation(change, entity, reading)
        _link(change, entity, reading)
    else:
        if change.verb == "update" and not change.values:
            raise UnusableDraft(f"Say which column of {entity.name} to set.")
        rows = exp.select("*").from_(entity.name).where(where)
        resolve(rows, reading.catalog)
        mend_conditions(rows, reading, tuple(spent))
        _spare_new_values(rows, spent)
        change.lookups["id"] = _candidates(entity, rows, reading)
    return change


def _clauses(text: str) -> tuple[list[tuple[exp.Column, exp.Expr]], exp.Expr | None]:
    """The assignments and the filter of whatever follows the statement's table."""
    if text.lstrip().startswith("("):
        tree = parse(f"INSERT INTO t {text}")
        names = [exp.column(name.name) for name in tree.this.expressions]
        row = tree.find(exp.Tuple)
        if row is None or len(row.expressions) != len(names):
            raise UnusableDraft("Give one value for each column.")
        return list(zip(names, row.expressions, strict=True)), None
    tree = parse(
        f"UPDATE t {text}" if re.match(r"\s*SET\b", text, re.I) else f"DELETE FROM t {text}"
    )
    pairs = [(part.this, part.expression) for part in tree.expressions]
    if not all(isinstance(name, exp.Column) and value for name, value in pairs):
        raise UnusableDraft("Write each change as column = value.")
    where = tree.args.get("where")
    return pairs, where.this if where else None


def _argument(node: exp.Expr, reading: Reading) -> Any:
    if isinstance(node, exp.Boolean | exp.Null):
        return node.to_py()
    if node.is_number:
        return node.sql()
    if not node.is_string:
        raise UnusableDraft("Set each column to a plain value.")
    return _day(node.name, reading) if node.name.isalpha() else node.name


def _value(attribute: Attribute, node: exp.Expr, reading: Reading) -> Any:
    if attribute.is_date and node.is_string:
        return _day(reading.periods[0] if len(reading.periods) == 1 else node.name, reading)
    return node.name if node.is_string else _argument(node, reading)


def _day(text: str, reading: Reading) -> str:
    span = periods.bounds(text, reading.calendar)
    return span[0].isoformat() if span and span[1] - span[0] == DAY else text


def _take_dictation(change: Change, entity: Entity, reading: Reading) -> None:
    """What follows a colon or "saying" is a new row's one text, word for word."""
    texts = [a for a in entity.attributes.values() if a.is_settable and a.is_text and not a.choices]
    if len(texts) == 1 and not reading.periods and (match := _DICTATED.search(reading.question)):
        change.values[texts[0].column.name] = match[1].strip('"“” ')


def _link(change: Change, entity: Entity, reading: Reading) -> None:
    """A new row belongs to the records that the message names."""
    for attribute in entity.attributes.values():
        target = attribute.target.entity if attribute.target else None
        for group in reading.mentions:
            named = [m for m in group if target and m.attribute in target.titles]
            if target and named:
                rows = exp.select("*").from_(target.name).where(condition_for(named, reading))
                found = _candidates(target, rows, reading, attribute.target)
                change.lookups.setdefault(attribute.column.name, found)


def _spare_new_values(rows: exp.Select, spent: list[str]) -> None:
    """A row does not have yet the value that it is to get."""
    new = {stems(value) for value in spent}
    for equality in list(rows.find_all(exp.EQ)):
        if stems(equality.expression.name) in new and isinstance(equality.parent, exp.And):
            both = equality.parent
            both.replace(both.right if both.left is equality else both.left)


def _candidates(
    entity: Entity, rows: exp.Select, reading: Reading, key: Attribute | None = None
) -> tuple[Entity, Query]:
    key = key or entity.key
    if key is None:
        raise UnusableDraft(f"{entity.name} cannot be changed.")
    rows.set("expressions", [column(a) for a in dict.fromkeys([key, *overview(entity)])])
    return entity, finish(rows.limit(MAX_CANDIDATES), reading, set())
