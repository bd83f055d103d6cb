"""Generated questions give what a plain evaluation of their definition gives.

`COPILOT_TEST_SEEDS=50` makes it a long run.
"""

import os
from collections import defaultdict
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from fractions import Fraction
from itertools import chain
from random import Random
from zoneinfo import ZoneInfo

import pytest

from mcp_tools.testing import call_tool, caller_for
from tests.mcp_tools.metrics import evaluation, world
from tests.mcp_tools.metrics.evaluation import aggregate, bucket, cell, counted, passes
from tests.mcp_tools.metrics.questions import random_question

SEEDS = int(os.environ.get("COPILOT_TEST_SEEDS", "1"))
QUESTIONS = 25


@pytest.mark.parametrize("seed", range(SEEDS))
@pytest.mark.parametrize("policy", world.POLICIES)
def test_questions_mean_what_their_definition_says(settings, ana, bruno, policy, seed):
    settings.MCP_TOOLS_FISCAL_YEAR_FIRST_MONTH = 11
    settings.MCP_TOOLS_MAX_ROWS = 100_000
    random = Random(f"{policy} {seed}")
    world.populate(random, [ana, ana, bruno])
    visible = {user: world.visible_rows(policy, user) for user in (ana, bruno)}
    with world.exposed(policy):
        for _ in range(QUESTIONS):
            user, zone = random.choice([ana, bruno]), ZoneInfo(random.choice(world.ZONES))
            question = random_question(random)
            print(user, zone, question.as_json())
            Comparison(caller_for(user, time_zone=zone), visible[user], question).check(random)


class Comparison:
    def __init__(self, caller, visible, question):
        self.caller, self.question, self.zone = caller, question, caller.time_zone
        self.visible = visible
        joined = evaluation.left_join(visible, question.model, question.paths)
        joined = [row for row in joined if passes(row, question.filters)]
        self.eras = [self.during(joined, *days) for days in question.periods] or [joined]
        self.groups = defaultdict(lambda: [[] for _ in self.eras])
        if not question.by:
            self.groups[()] = [[] for _ in self.eras]
        for era, rows in enumerate(self.eras):
            for row in rows:
                self.groups[self.key(row, era)][era].append(row)
        self.groups = dict(self.groups)

    def during(self, rows, first, last):
        days = [evaluation.local_day(cell(row, *self.question.time), self.zone) for row in rows]
        return [row for row, day in zip(rows, days, strict=True) if day and first <= day <= last]

    def key(self, row, era):
        key = []
        for path, name, unit in self.question.by:
            value = bucket(cell(row, path, name or "id"), unit, self.zone)
            if unit and era:
                own = self.buckets(1, unit)
                start = self.question.periods[0][0]
                value = evaluation.buckets_from(start, own.index(value) + 1, unit, self.zone)[-1]
            key.append(plain(value))
        return tuple(key)

    def buckets(self, era, unit):
        if (era, unit) not in vars(self):
            first, last = self.question.periods[era]
            after = datetime(last.year, last.month, last.day, tzinfo=self.zone) + timedelta(days=1)
            found = [bucket(after.astimezone(UTC) - timedelta(seconds=1), unit, self.zone)]
            count = 1
            while found[0] not in (
                walked := evaluation.buckets_from(first, count, unit, self.zone)
            ):
                count *= 2
            vars(self)[era, unit] = walked[: walked.index(found[0]) + 1]
        return vars(self)[era, unit]

    def ask(self, **more):
        outcome = call_tool(self.caller, "query_metrics", self.question.as_json() | more)
        assert outcome.ok, outcome.result
        return outcome.result

    def figures(self, eras, key=None):
        """A period has no figure for a position that only the other one reaches."""
        reached = [True] * len(eras)
        for position, (_path, _name, unit) in enumerate(self.question.by if key else ()):
            if unit and self.question.compare:
                current = [plain(start) for start in self.buckets(0, unit)]
                reached[0] = key[position] in current
                reached[1] = key[position] not in current[len(self.buckets(1, unit)) :]
        return [
            aggregate(rows, measure) if is_reached else None
            for rows, is_reached in zip(eras, reached, strict=True)
            for measure in self.question.measures
        ]

    def check(self, random):
        question, result = self.question, self.ask()
        width, types = len(question.by), result["types"]
        assert_same(result["totals"].values(), types[width:], self.figures(self.eras))
        expected = self.with_empty_periods()
        if question.at_least is not None:
            first = {key: self.figures(eras, key)[0] for key, eras in expected.items()}
            expected = {k: e for k, e in expected.items() if (first[k] or 0) >= question.at_least}
        cells = []
        for group, row in zip(result["keys"], result["rows"], strict=True):
            if group == "other":
                key, eras = None, [[*chain(*each)] for each in zip(*expected.values(), strict=True)]
            else:
                key = tuple(map(parsed, group, self.key_types(types)))
                eras = expected.pop(key)
                self.check_labels(key, row)
            assert_same(row[width:], types[width:], self.figures(eras, key))
            cells.append((group, row, eras))
        self.check_what_is_left_out(result, expected)
        if cells:
            self.check_drilling(random, result, *random.choice(cells))

    def key_types(self, types):
        return [kind if name else "key" for kind, (_, name, _) in zip(types, self.question.by)]  # noqa: B905

    def with_empty_periods(self):
        groups = dict(self.groups)
        for position, (_path, _name, unit) in enumerate(self.question.by):
            if not unit:
                continue
            starts = sorted({key[position] for key in groups} - {None})
            if self.question.time:
                starts = sorted({*starts, *map(plain, self.buckets(0, unit))})
            if starts and unit != "hour":
                days = (starts[0] + timedelta(n) for n in range((starts[-1] - starts[0]).days + 1))
                starts = {bucket(day, unit, self.zone) for day in days}
            elif starts:
                hours = (starts[-1] - starts[0]) // timedelta(hours=1)
                starts = [starts[0] + timedelta(hours=n) for n in range(hours + 1)]
            for key in list(groups) if len(self.question.by) > 1 else [(None,)]:
                for start in starts:
                    filled = (*key[:position], start, *key[position + 1 :])
                    groups.setdefault(filled, [[] for _ in self.eras])
        return groups

    def check_labels(self, key, row):
        for (path, name, _unit), value, label in zip(self.question.by, key, row, strict=False):
            if name is None and value is not None:
                model = evaluation.model_at(self.question.model, path)
                [record] = [each for each in self.visible[model] if plain(each["id"]) == value]
                names = [record.get(each) for each in ("name", "number", "text")]
                assert label == next(filter(None, names), f"#{value}")

    def check_what_is_left_out(self, result, left_out):
        question = self.question
        assert ("other" in result["keys"]) == bool(question.other and left_out)
        if not left_out:
            return
        shown = [row[len(question.by)] for row in result["rows"][: question.limit]]
        assert len(shown) == question.limit
        values = [self.figures(eras, key)[0] for key, eras in left_out.items()]
        for value in values:
            assert value is None or Fraction(value) <= Fraction(shown[-1]) + Fraction(1, 10**6)

    def check_drilling(self, random, result, group, row, eras):
        measures, width = self.question.measures, len(self.question.by)
        index = random.randrange(len(row) - width)
        era, measure = index // len(measures), measures[index % len(measures)]
        name = result["columns"][width + index]
        if row[width + index] is None:
            return
        behind = self.ask(drill={"group": group, "measure": name})
        assert behind["totals"] == {name: row[width + index]}
        parts = [cells[-1] for cells in behind["rows"]]
        if measure.function in ("sum", "count", "distinct"):
            assert sum(map(Fraction, parts)) == Fraction(row[width + index])
        if measure.function != "distinct":
            records = {str(key) for key in counted(eras[era], measure)}
            assert {str(keys[0]) for keys in behind["keys"]} == records


def plain(value):
    if isinstance(value, Decimal | float | Fraction):
        return Fraction(value)
    return value if value is None or isinstance(value, int | date | str) else str(value)


def parsed(value, type):
    parse = {
        "date": date.fromisoformat,
        "datetime": lambda text: datetime.fromisoformat(text).astimezone(UTC),
        "decimal": Fraction,
        "float": Fraction,
    }.get(type)
    return parse(value) if parse and value is not None else value


def assert_same(cells, types, expected):
    """Exactly, but for a quotient that does not end, which has 14 digits."""
    for cell_, type, wanted in zip(cells, types, map(plain, expected), strict=True):
        value = parsed(cell_, type)
        if isinstance(wanted, Fraction) and value is not None and (wanted * 1000).denominator > 1:
            assert abs(value - wanted) <= abs(wanted) / 10**13
        else:
            assert value == wanted
