"""Where the database accepts a query, `query_db` gives that database's rows, or refuses."""

import re
from dataclasses import replace

import pytest
from django.db import connection

from tests.mcp_tools.differential.comparing import OUTCOMES, compare
from tests.mcp_tools.differential.queries import Queries
from tests.mcp_tools.differential.raw import populate
from tests.support.generated import SEEDS

COUNT = 300


def generate(seed, count):
    queries = Queries(seed, connection.vendor)
    return [queries.query() for _ in range(count)]


@pytest.mark.parametrize("seed", SEEDS)
def test_query_db_gives_the_databases_rows(root, seed, record_property):
    populate(seed, root)
    outcomes = compare(root, generate(seed, COUNT))
    counts = {outcome: len(outcomes[outcome]) for outcome in OUTCOMES}
    record_property("counts", (f"Differential, {connection.vendor}", counts))
    # Refusing everything would be never wrong, and so would queries that no database accepts.
    most = {"different": 0, "crashed": 0, "refused": COUNT * 0.04, "database failed": COUNT * 0.02}
    faults = [
        f"{outcome}: {remark}"
        for outcome, limit in most.items()
        if counts[outcome] > limit
        for remark in sorted(outcomes[outcome])
    ]
    if faults:
        pytest.fail("\n".join(faults), pytrace=False)


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        (r"NULLS FIRST|NULLS LAST", ""),
        (r" / ", " * 1.0 / "),
        (r"\bi\.total\b", "round(i.total, 1)"),
        (r"\bi\.status\b", "upper(i.status)"),
    ],
    ids=["order of nulls", "division", "rounding", "letter case"],
)
def test_it_notices_a_query_that_is_given_another_meaning(root, right, wrong):
    populate(0, root)
    touched = [query for query in generate(0, COUNT) if re.search(right, query.sql)]

    def is_noticed(query):
        changed = replace(query, sql=re.sub(right, wrong, query.sql))
        return compare(root, [changed])["different"] and compare(root, [query])["same"]

    assert any(map(is_noticed, touched))
