"""Whether `query_db` gave the database's own rows. It allows only `is_same` and `with_help`."""

import math
from collections import defaultdict
from datetime import date, datetime, timedelta
from decimal import Decimal
from uuid import UUID

from django.utils.dateparse import parse_duration

from mcp_tools.testing import call_tool, caller_for
from tests.mcp_tools.differential.raw import ZONE, Failed, raw_database

OUTCOMES = ["same", "refused", "refused on purpose", "database failed", "different", "crashed"]


def compare(user, queries):
    """For each outcome, its queries with what there is to say about each."""
    caller = caller_for(user, time_zone=ZONE)
    outcomes = defaultdict(list)
    with raw_database() as raw_rows:
        for query in queries:
            answer = call_tool(caller, "query_db", {"sql": query.sql, "params": query.params})
            outcome, remark = judge(query, answer.result, raw_rows)
            outcomes[outcome].append(f"{remark}\n    {query.sql} {query.params or ''}")
    return outcomes


def judge(query, answer, raw_rows):
    if answer.get("error") == "tool_failed":
        return "crashed", ""
    try:
        expected = raw_rows(query.plain_sql)
    except Failed as error:
        return "database failed", str(error).splitlines()[0]
    if "error" in answer:
        return "refused on purpose" if query.repeats_rows else "refused", answer["message"]
    if len(expected) != len(answer["rows"]):
        return "different", f"{len(answer['rows'])} rows for the database's {len(expected)}"
    for raw, row in zip(expected, answer["rows"], strict=True):
        if len(raw) != len(row) or not all(map(is_same, raw, row, answer["types"])):
            return "different", f"{row} for the database's {raw}"
    return "same", ""


def is_same(raw, value, kind):
    """`raw` is the driver's value, and `value` is JSON from a column of the type `kind`."""
    if raw is None or value is None:
        return raw is value
    try:
        return _is_same(raw, value, kind)
    except (ArithmeticError, TypeError, ValueError):
        return False


def _is_same(raw, value, kind):
    match raw:
        case bool():
            return raw is value
        case int() | Decimal():
            # SQLite's booleans are integers. JSON has decimals and huge integers as text.
            return raw == _number(value, kind)
        case float():
            # A sum of floats depends on the order of its terms, which is the planner's choice.
            return math.isclose(raw, _number(value, kind), rel_tol=1e-12, abs_tol=1e-12)
        case datetime() if raw.tzinfo:
            return raw.astimezone(ZONE).isoformat() == value
        case datetime():
            return raw == datetime.fromisoformat(value).replace(tzinfo=None)
        case str() if kind == "datetime":  # SQLite's times are text, with no offset.
            return raw == str(datetime.fromisoformat(value).replace(tzinfo=None))
        case timedelta():
            return raw == _duration(value)
        case date() | UUID():
            return str(raw) == value
        case list():
            items = zip(raw, value, strict=True)
            return isinstance(value, list) and all(is_same(*each, "array") for each in items)
    return raw == value


def _number(value, kind):
    if isinstance(value, str) and kind == "text":
        raise TypeError
    return Decimal(repr(value) if isinstance(value, float) else value)


def _duration(value):
    return parse_duration(value) if isinstance(value, str) else timedelta(seconds=value)
