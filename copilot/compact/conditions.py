"""Holding a draft's filters to the question: none invented, none misspelt and none forgotten."""

import re

from django.conf import settings
from sqlglot import exp

from copilot.compact import cues
from copilot.compact.catalog import Attribute, Catalog
from copilot.compact.drafts import attribute_of, attributes_in, column, conjuncts, parse, root_of
from copilot.compact.mentions import Mention
from copilot.compact.reading import Reading
from copilot.compact.words import COMMON, fold, split, stems

MAX_LISTED_VALUES = 4
MAX_NAME_WORDS = 6
_PERIOD_CUES = {cues.BEFORE: exp.LT, cues.UNTIL: exp.LTE, cues.AFTER: exp.GT, cues.SINCE: exp.GTE}


def condition_for(group: list[Mention], reading: Reading) -> exp.Expr:
    """The filter for the likeliest meaning of some words."""
    attribute = group[0].attribute
    values = list(dict.fromkeys(m.value for m in group if m.attribute is attribute))
    if len(values) > MAX_LISTED_VALUES or not (group[0].is_whole or _is_name(group[0])):
        typed = split(reading.question)
        return column(attribute).like(f"%{'%'.join(typed[i] for i in sorted(group[0].positions))}%")
    return column(attribute).isin(*values) if values[1:] else column(attribute).eq(values[0])


def mend_conditions(select: exp.Select, reading: Reading, spent: tuple[str, ...] = ()) -> None:
    """`spent` are values that the statement uses outside its filters."""
    mender = _Mender(reading)
    for part in reversed(list(select.find_all(exp.Select))):  # mending copies what is inside
        if where := part.args.pop("where", None):
            part.where(mender.mend(where.this), copy=False)
    literals = [*spent, *(n.name for n in select.find_all(exp.Literal) if n.is_string)]
    for condition in mender.forgotten(select, literals):
        select.where(condition, copy=False)
    if reading.earlier:
        _carry_over(select, parse(reading.earlier.draft), reading.catalog)
    if not reading.says(cues.BOTH):
        _merge_alternatives(select, reading)


class _Mender:
    def __init__(self, reading: Reading) -> None:
        self.reading, self.catalog = reading, reading.catalog
        # What the earlier draft and the glossary say is as good as what the question says.
        given = [reading.earlier.draft if reading.earlier else "", *reading.glossary.values()]
        self.given = " ".join(given)

    def mend(self, node: exp.Expr) -> exp.Expr | None:
        """The condition as it should be, or nothing if the question gives no ground for it."""
        if isinstance(node, exp.Connector):
            parts = [part for side in (node.left, node.right) if (part := self.mend(side))]
            join = exp.and_ if isinstance(node, exp.And) else exp.or_
            return join(*parts) if parts else None
        if isinstance(node, exp.Paren | exp.Not):
            inner = self.mend(node.this)
            return exp.not_(inner) if inner and isinstance(node, exp.Not) else inner
        attribute = attribute_of(node.this, self.catalog)
        if attribute is None or node.find(exp.Select):
            return node
        if other := attribute_of(node.args.get("expression"), self.catalog):
            return None if attribute.is_key or other.is_key or other is attribute else node
        literals = list(node.find_all(exp.Literal))
        if isinstance(node, exp.Is):
            return node if self._may_be_empty(attribute) else None
        if not literals:
            return node
        if attribute.is_date:
            return self._date(node, attribute, literals)
        if all(literal.is_number for literal in literals):
            return self._number(node, attribute, literals)
        return self._text(node, attribute, literals)

    def forgotten(self, select: exp.Select, literals: list[str]) -> list[exp.Expr]:
        reading = self.reading
        root = root_of(select, self.catalog)
        used = {root, *(a.entity for a in attributes_in(select, self.catalog)), *reading.entities}
        found = []
        for group in reading.mentions:
            if any(self._means(literal, group) for literal in literals):
                continue
            best = group[0]
            is_sure = best.is_whole and best.attribute.entity in used
            if is_sure or _is_name(best) or self._is_capitalised(best):
                condition = condition_for(group, reading)
                found.append(exp.not_(condition) if self._is_negated(best) else condition)
        has_period = any(name in literals for name in reading.periods)
        is_number = {n.name for n in select.find_all(exp.Literal)} & set(reading.periods)
        lacks_period = len(reading.periods) == 1 and not (has_period or is_number)
        if lacks_period and (date := reading.date_of(root)):
            found.append(self._in_period(date))
        return found

    def _may_be_empty(self, attribute: Attribute) -> bool:
        reading = self.reading
        if lacking := reading.entities_after(cues.NEGATION):
            return (attribute.target or attribute).entity in lacking
        is_cued = reading.says(cues.NEGATION) or bool(reading.unexplained)
        return is_cued or attribute in reading.attributes

    def _date(
        self, node: exp.Expr, attribute: Attribute, literals: list[exp.Literal]
    ) -> exp.Expr | None:
        reading = self.reading
        if len(reading.periods) == 1:
            named = [a for a in reading.named_dates if a.entity is attribute.entity]
            return self._in_period(named[0] if named and attribute not in named else attribute)
        is_now = all(n.name == "today" for n in literals) and not isinstance(node, exp.EQ)
        is_given = all(f"'{n.name}'" in self.given for n in literals)
        has_ground = reading.periods or reading.numbers or is_given
        is_about_now = reading.unexplained or reading.says(cues.COMPARING)
        return node if has_ground or (is_now and is_about_now) else None

    def _number(
        self, node: exp.Expr, attribute: Attribute, literals: list[exp.Literal]
    ) -> exp.Expr | None:
        reading = self.reading
        known = {float(n) for n in (*reading.numbers, *re.findall(r"\d+(?:\.\d+)?", self.given))}
        if all(float(literal.name) in known for literal in literals):
            return node
        if attribute.is_key:
            related = attribute.column.field.related_model
            is_user = related and related._meta.label == settings.AUTH_USER_MODEL
            return (
                column(attribute).eq(reading.user_id)
                if is_user and reading.says(cues.MINE)
                else None
            )
        if len(literals) == len(reading.numbers) == 1 and not reading.periods:
            literals[0].replace(exp.Literal.number(reading.numbers[0]))
            return node
        is_zero = all(float(literal.name) == 0 for literal in literals)
        is_meant = reading.unexplained or reading.says(cues.NEGATION)
        return node if (is_zero or attribute.choices) and is_meant else None

    def _text(
        self, node: exp.Expr, attribute: Attribute, literals: list[exp.Literal]
    ) -> exp.Expr | None:
        options = []
        for literal in literals:
            text = literal.name
            groups = [group for group in self.reading.mentions if self._means(text, group)]
            is_like = isinstance(node, exp.Like)
            if groups and not (is_like and any(m.attribute is attribute for m in groups[0])):
                own = [m for m in groups[0] if m.attribute is attribute]
                is_as_good = own and own[0].coverage == groups[0][0].coverage
                options.append(condition_for(own if is_as_good else groups[0], self.reading))
            elif self._has_ground(text, attribute):
                if not isinstance(node, exp.EQ | exp.NEQ | exp.In):
                    return node
                options.append(column(attribute).eq(text))
        if not options:
            return None
        either = exp.or_(*options)
        return exp.not_(either) if isinstance(node, exp.NEQ) or node.args.get("negate") else either

    def _has_ground(self, text: str, attribute: Attribute) -> bool:
        reading, words = self.reading, set(stems(text))
        if f"'{text}'" in self.given:
            return True
        if text in reading.stored.get(attribute, ()):
            # Only the model can know that "finished" means 'done', or "French" 'France'.
            alike = [w for w in reading.unexplained if attribute.choices or w[0] == fold(text)[:1]]
            return bool(alike) or words <= set(reading.words)
        is_a_table = any(stems(text) in entity.phrases for entity in reading.entities)
        is_quoted = re.search(rf"['\"“]{re.escape(text.strip('%'))}['\"”]", reading.question)
        is_telling = bool(words - COMMON or is_quoted) or reading.says(cues.SPELLING)
        return words <= set(reading.words) and is_telling and not is_a_table

    def _means(self, text: str, group: list[Mention]) -> bool:
        words = set(stems(text))
        typed = {self.reading.words[i] for i in group[0].positions}
        return bool(words) and (words == typed or any(set(stems(m.value)) == words for m in group))

    def _is_capitalised(self, mention: Mention) -> bool:
        typed = split(self.reading.question)
        return any(i and typed[i][0].isupper() for i in mention.positions)

    def _is_negated(self, mention: Mention) -> bool:
        start = min(mention.positions)
        before = split(self.reading.text.replace("n't", " not"))[max(start - 3, 0) : start]
        return bool(cues.NEGATION.search(" ".join(before)))

    def _in_period(self, date: Attribute) -> exp.Expr:
        kind = next((k for cue, k in _PERIOD_CUES.items() if self.reading.says(cue)), exp.EQ)
        return kind(this=column(date), expression=exp.Literal.string(self.reading.periods[0]))


def _is_name(mention: Mention) -> bool:
    is_prose = len(split(mention.value)) > MAX_NAME_WORDS or mention.value.endswith(".")
    return mention.attribute in mention.attribute.entity.titles and not is_prose


def _carry_over(select: exp.Select, earlier: exp.Expr, catalog: Catalog) -> None:
    """A follow-up keeps the earlier filters, but for those on a column that it filters anew."""
    old = conjuncts(earlier.args.get("where"))
    new = [part for part in conjuncts(select.args.pop("where", None)) if part not in old]
    renewed = {attribute for part in new for attribute in attributes_in(part, catalog)}
    kept = [part for part in old if renewed.isdisjoint(attributes_in(part, catalog))]
    select.where(*kept, *new, copy=False)


def _merge_alternatives(select: exp.Select, reading: Reading) -> None:
    """A row's column has one value, so `a = 'x' AND a = 'y'` must have meant either."""
    alternatives: dict[object, list[exp.Expr]] = {}
    for part in dict.fromkeys(conjuncts(select.args.pop("where", None))):
        attribute = attribute_of(part.this, reading.catalog) if isinstance(part, exp.EQ) else None
        alternatives.setdefault(attribute or part, []).append(part)
    for parts in alternatives.values():
        select.where(exp.or_(*parts), copy=False)
