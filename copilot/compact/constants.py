"""Checking a draft's constants: a text must be a stored value, and a date a period."""

import re
from contextlib import suppress
from datetime import date
from time import strptime

from django.utils.translation import gettext as _
from sqlglot import exp

from copilot.compact.catalog import Attribute
from copilot.compact.drafts import UnusableDraft, attribute_of, column
from copilot.compact.values import Values
from mcp_tools.periods import DAY, Calendar, shift

BUCKETS: dict[type[exp.Expr], str] = {exp.Year: "year", exp.Month: "month", exp.Day: "day"}
_FORMATS = {"%Y": exp.Year, "%Y-%m": exp.Month, "%m": exp.Month, "%Y-%m-%d": exp.Day}
_FIXED = re.compile(r"([1-9]\d{3})(?:-q([1-4])|-(\d\d)(?:-(\d\d))?)?")
_QUARTER = re.compile(r"q([1-4])(?: (\d{4}))?", re.I)
_COUNTED = re.compile(r"(last|next)_(\d{1,3})_(day|week)s?")


def check_constants(tree: exp.Expr, values: Values, calendar: Calendar) -> None:
    """A comparison with a date becomes `>=` and `<`, which are right for a time as well."""
    _plain_dates(tree)
    for total in tree.find_all(exp.Sum, exp.Avg):
        if (attribute := attribute_of(total.this)) and values.has_only_words(attribute):
            raise UnusableDraft(f"{attribute} holds no numbers.")  # SQLite would give 0.
    tree.meta["has_year"] = bool(tree.find(exp.Year))
    for node in list(tree.find_all(exp.Predicate)):
        subject = node.this.this if isinstance(node.this, exp.Lower | exp.Upper) else node.this
        constants: list[exp.Expr] = [p for p in node.iter_expressions() if p is not node.this]
        is_bucket = type(subject) in BUCKETS
        attribute = attribute_of(subject.this if is_bucket else subject)
        if node.this in constants:
            raise UnusableDraft(f"{node.sql()} compares a thing with itself.")
        if node.this.is_string and any(map(attribute_of, constants)):
            raise UnusableDraft("Write the column first, and then the value.")
        if is_bucket and not all(isinstance(part, exp.Literal) for part in constants):
            raise UnusableDraft("Compare a date with a period, such as 'last month'.")
        if attribute and isinstance(node, exp.Is) and isinstance(node.expression, exp.Null):
            _blank_for_null(node, attribute)
        if not attribute or not all(
            isinstance(c, exp.Literal | exp.Placeholder) for c in constants
        ):
            continue
        if attribute.is_date:
            texts = [_dated(part.name.rstrip("%-"), subject, tree, calendar) for part in constants]
            days = [period(text, calendar) for text in texts]
            node.replace(_within(node, subject.this if is_bucket else subject, days))
        elif isinstance(node, exp.EQ | exp.NEQ | exp.In) and not node.find(exp.Placeholder):
            if holder := _holder(attribute, constants, values):
                attribute, subject = holder, column(subject.table, holder)
            node.set("this", subject)
            for constant in constants:
                constant.replace(_stored(attribute, constant, values))
        elif isinstance(node, exp.Like) and attribute.choices:
            # The reading names a choice by its label, which the column does not hold.
            pattern = node.expression
            parts = re.split("[%_]", pattern.name.lower())
            if not any(all(part in value.lower() for part in parts) for value in attribute.choices):
                pattern.replace(_stored(attribute, pattern, values))


def period(text: str, calendar: Calendar) -> tuple[str, str]:
    """The first day and the day after the last: `:a_name` where they move with the calendar."""
    name = "_".join(text.lower().split())
    if named := calendar.day(name):
        ahead = (named - calendar.today).days + 1
        after = f"days_ahead_{ahead}" if ahead >= 0 else f"days_ago_{-ahead}"
        return f":{name}", f":{name[:-4]}_after" if name.endswith("_end") else f":{after}"
    if calendar.period(name):
        return f":{name}_start", f":{name}_after"
    if match := _COUNTED.fullmatch(name):
        count = int(match[2]) * (7 if match[3] == "week" else 1)
        if match[1] == "next":
            return ":today", f":days_ahead_{count + 1}"
        return f":days_ago_{max(count - 1, 0)}", ":tomorrow"
    if match := _FIXED.fullmatch(name):
        year, quarter, month, day = (int(part or 0) for part in match.groups())
        unit = "day" if day else "month" if month else "quarter" if quarter else "year"
        with suppress(ValueError, OverflowError):
            first = date(year, month or max(quarter * 3 - 2, 1), day or 1)
            return first.isoformat(), shift(first, unit, 1).isoformat()
    raise UnusableDraft(f"'{text}' is no date. Write 'last month', '2024-03' or '2024-03-31'.")


def _dated(text: str, subject: exp.Expr, tree: exp.Expr, calendar: Calendar) -> str:
    """A month or quarter with no year is the latest, unless the draft has a year elsewhere."""
    if match := _QUARTER.fullmatch(text):
        is_ahead = int(match[1]) * 3 - 2 > calendar.today.month
        if match[2] or not tree.meta["has_year"]:
            return f"{match[2] or calendar.today.year - is_ahead}-q{match[1]}"
    with suppress(ValueError):
        return f"{date(*strptime(text, '%B %Y')[:3]):%Y-%m}"
    with suppress(ValueError):
        month = strptime(text, "%m" if isinstance(subject, exp.Month) else "%B").tm_mon
        if not tree.meta.get("has_year"):
            return f"{calendar.today.year - (month > calendar.today.month)}-{month:02}"
    return text


def day_of(node: exp.Expr, calendar: Calendar) -> date | None:
    """The day of one of `period`'s bounds. For `<`, it is the last day that counts."""
    if not node.meta.get("is_day"):
        return None
    day = calendar.day(node.name) or date.fromisoformat(node.name)
    return day - DAY if isinstance(node.parent, exp.LT) else day


def _plain_dates(tree: exp.Expr) -> None:
    """Models also write dates with the functions of their favourite database."""
    node: exp.Expr
    for node in reversed(list(tree.find_all(exp.Func))):
        parts = list(node.iter_expressions())
        is_now = isinstance(node, exp.Date) and [part.name for part in parts] == ["now"]
        is_now |= isinstance(node, exp.Anonymous) and node.name.lower() in ("now", "curdate")
        if is_now or isinstance(node, exp.CurrentDate | exp.CurrentTimestamp):
            node.replace(exp.Literal.string("today"))
        elif isinstance(node, exp.Date) and not parts[1:] and _is_day_of_a_time(node):
            node.replace(exp.Day(this=node.this))
        elif (
            isinstance(node, exp.TsOrDsToTimestamp | exp.TsOrDsToDate | exp.Date) and not parts[1:]
        ):
            node.replace(node.this)
        elif isinstance(node, exp.TimeToStr) and (kind := _FORMATS.get(node.text("format"))):
            node.replace(kind(this=node.this))
    for node in reversed(list(tree.find_all(exp.Add, exp.Sub))):
        if node.this.is_string and node.expression.is_number:  # SQLite would take the text for 0.
            if node.this.name != "today":
                raise UnusableDraft("Compare a date with a period, such as 'last 30 days'.")
            way = "ahead" if isinstance(node, exp.Add) else "ago"
            node.replace(exp.Literal.string(f"days_{way}_{node.expression.sql()}"))
    for node in list(tree.find_all(*BUCKETS)):
        if (
            node.this.is_string
            and node.this.name == "today"
            and isinstance(node.parent, exp.Predicate)
        ):
            node.replace(exp.Literal.string(f"this {BUCKETS[type(node)]}"))
        elif not ((attribute := attribute_of(node.this)) and attribute.is_date):
            raise UnusableDraft(f"{node.this.sql()} is no date column.")


def _is_day_of_a_time(node: exp.Date) -> bool:
    """Where the times themselves would not do, as they make other groups and are never equal."""
    attribute = attribute_of(node.this)
    is_felt = isinstance(node.parent, exp.Select | exp.Group | exp.Ordered | exp.Distinct | exp.EQ)
    return is_felt and attribute is not None and attribute.column.type == "datetime"


def _blank_for_null(test: exp.Is, attribute: Attribute) -> None:
    """A text that cannot be null is missing when it is blank, unless its whole row is."""
    joins = test.root().find_all(exp.Join)
    is_optional = any(join.side and join.this.alias == test.this.text("table") for join in joins)
    if attribute.column.type == "text" and attribute.is_required and not is_optional:
        whole = test.parent if isinstance(test.parent, exp.Not) else test
        kind = exp.EQ if (whole is test) != bool(test.args.get("negate")) else exp.NEQ
        whole.replace(kind(this=test.this, expression=exp.Literal.string("")))


def _within(node: exp.Expr, subject: exp.Expr, periods: list[tuple[str, str]]) -> exp.Expr:
    def bound(kind: type[exp.Binary], day: str) -> exp.Expr:
        value = exp.Placeholder(this=day[1:]) if day[0] == ":" else exp.Literal.string(day)
        value.meta["is_day"] = True
        return kind(this=subject.copy(), expression=value)

    if not periods:
        raise UnusableDraft("Compare a date with a period.")
    (start, after), end = periods[0], periods[-1][1]
    if isinstance(node, exp.LT | exp.LTE):
        return bound(exp.LT, start if isinstance(node, exp.LT) else after)
    if isinstance(node, exp.GT | exp.GTE):
        return bound(exp.GTE, after if isinstance(node, exp.GT) else start)
    spans = [(start, end)] if isinstance(node, exp.Between) else periods
    both = [exp.and_(bound(exp.GTE, first), bound(exp.LT, last)) for first, last in spans]
    within = exp.paren(exp.or_(*both))
    is_negated = isinstance(node, exp.NEQ) or node.args.get("negate")
    return exp.Not(this=within) if is_negated else within


def _holder(attribute: Attribute, constants: list[exp.Expr], values: Values) -> Attribute | None:
    """The one column of the table that lists these values, if the draft's own lists none."""
    lists, texts = values.lists(attribute.entity), {constant.name for constant in constants}
    holders = [other for other, listed in lists.items() if texts <= set(listed)]
    is_astray = attribute.choices and not any(values.spelling(attribute, text) for text in texts)
    return holders[0] if is_astray and len(holders) == 1 else None


def _stored(attribute: Attribute, constant: exp.Expr, values: Values) -> exp.Expr:
    is_text = attribute.is_free_text or (attribute.choices and attribute.column.type == "text")
    if attribute.column.is_masked or not (is_text or constant.is_string):
        return constant
    if not (is_text or attribute.choices):
        if attribute.is_key and not any(map(str.isdigit, constant.name)):
            raise UnusableDraft(f"{attribute} is a key. Join its table and compare a name.")
        return constant
    if (spelling := values.spelling(attribute, constant.name)) is not None:
        return exp.Literal.string(spelling)
    known = f" It has {', '.join(attribute.choices)}." if attribute.choices else ""
    cause = _("I found no “%(value)s” under %(column)s in your %(records)s.")
    names = {"value": constant.name, "column": attribute.label, "records": attribute.entity.label}
    raise UnusableDraft(f"{attribute} has no value {constant.sql()}.{known}", cause % names)
