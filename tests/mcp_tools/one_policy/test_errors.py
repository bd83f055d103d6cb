"""An error must not tell a hidden row from an absent one.

A planner may try a condition on rows that the scope has yet to remove. The comparison is with an
absent row, and not with a copy of the database, so that both queries have the same plan.
"""

from random import Random

import pytest
from django.db import connection

from mcp_tools.sql import scoping
from tests.mcp_tools.one_policy.world import answers, populate, sight_of_a_rep
from tests.shop.models import Invoice, Note
from tests.support.generated import SEEDS

ABSENT = 999
COLUMNS = {
    Note: {"id": "t.id", "text": "t.text", "moment": "to_timestamp(t.id)"},
    Invoice: {"id": "t.id", "text": "t.number", "moment": "t.created_at"},
}
# Each fails on every row that it is tried on.
FAILING = {
    "postgresql": [
        *("{id} / 0 > 0", "{id} % ({id} - {id}) > 0", "{id} + 9223372036854775807 > 0"),
        *("({id} + 40000)::smallint > 0", "{id}::numeric(1, 1) > 0", "({id} + 1) ^ 10000 > 0"),
        *("ln({id} - {id}) > 0", "sqrt(-{id}) > 0", "width_bucket({id}, 0, 0, 1) > 0"),
        *("({text} || 'x')::int > 0", "{text}::date > '2026-01-01'", "{text}::boolean"),
        *("{text}::interval > '1 day'", "{text}::jsonb ? 'a'", "{id} = ANY({text}::int[])"),
        *("'a' = ANY({text}::text[])", "cardinality(ARRAY[ARRAY[{id}], ARRAY[1, 2]]) > 0"),
        *("{text} ~ '('", "{text} !~* '['", "{text} SIMILAR TO '('", "'a' ~ ({text} || '(')"),
        *("regexp_replace({text}, '(', '') = ''", "regexp_count({text}, 'a', 0) > 0"),
        *("regexp_match({text}, 'a', 'g') IS NULL", "regexp_like({text}, '(')"),
        *(r"{text} LIKE '%\'", r"{text} ILIKE ANY (ARRAY['%\'])", "{text} LIKE '%!' ESCAPE '!'"),
        *("substr({text}, 1, -1) = ''", "split_part({text}, 'a', 0) = ''"),
        *("to_date({text}, 'MM-DD') IS NULL", "make_date({id}::int, 13, 1) IS NULL"),
        *("to_timestamp({id} * 1e18) IS NULL", "now() AT TIME ZONE ({text} || '!/?') IS NULL"),
        *("{moment} AT TIME ZONE 'Nowhere' IS NULL", "date_trunc('eon', {moment}) IS NULL"),
        *("{moment} + INTERVAL '300000 years' > now()", "{moment}::date + 2147483647 IS NULL"),
        "extract(hour FROM {moment}::date) > 0",
        "{id} = (SELECT n FROM generate_series({id}, {id} + 1) n)",
        "EXISTS (SELECT 1 FROM generate_series(1, 2, {id} - {id}))",
        "0 < ALL (SELECT part::int FROM unnest(ARRAY[{text}]) part)",
    ],
    "sqlite": [
        "abs({id} - {id} - 9223372036854775807 - 1) > 0",
        *("{text} ->> 'a' IS NULL", "json_extract({text}, '$.a') IS NULL"),
        *("json_array_length({text}) > 0", "{text} LIKE 'a' ESCAPE {text}"),
        "(SELECT ntile({id} - {id}) OVER ()) > 0",
        "(SELECT sum(9223372036854775807) FROM shop_product WHERE {id} > 0) > 0",
    ],
}
# Each place where a planner could try a condition before the scope has removed the row.
PLACES = [
    "SELECT t.id FROM {table} t WHERE t.id = {number} AND {failing}",
    "SELECT count(*) FROM {table} t WHERE CASE WHEN t.id = {number} THEN {failing} END",
    "SELECT t.id FROM {table} t WHERE t.id <> {number} OR {failing} ORDER BY 1",
    "SELECT count(*) FROM shop_tag g JOIN {table} t ON t.id = {number} AND {failing}",
    "SELECT count(*) FROM shop_tag g LEFT JOIN {table} t ON t.id = {number} AND {failing}",
    "SELECT id FROM (SELECT t.id, {failing} AS ok FROM {table} t) s WHERE id = {number} AND ok",
    "SELECT count(*) FROM shop_tag WHERE NOT EXISTS "
    "(SELECT 1 FROM {table} t WHERE t.id = {number} AND {failing})",
    "SELECT t.id FROM {table} t WHERE t.id = {number} ORDER BY {failing}",
    "SELECT count(*) FILTER (WHERE {failing}) FROM {table} t WHERE t.id = {number}",
    "SELECT DISTINCT {failing} FROM {table} t WHERE t.id = {number}",
]
POSTGRESQL_PLACES = [
    "SELECT count(*) FROM {table} t, unnest(ARRAY[{failing}]) u WHERE t.id = {number}",
    "SELECT count(*) FROM {table} t, LATERAL (SELECT 1 WHERE {failing}) u WHERE t.id = {number}",
    "SELECT count(*) FROM {table} t WHERE t.id = {number} GROUP BY ROLLUP (({failing}))",
    "SELECT DISTINCT ON (({failing})) t.id FROM {table} t WHERE t.id = {number}",
    "SELECT unnest(ARRAY[{failing}]) FROM {table} t WHERE t.id = {number}",
]


def telling_queries(seed, users):
    """The number of queries tried, and those that answer otherwise for a hidden row."""
    populate(seed, users)
    sight, pick = sight_of_a_rep(users[0], ""), Random(seed).choice
    hidden = {model: sight.hidden(model) for model in COLUMNS}
    places = PLACES + (POSTGRESQL_PLACES if connection.vendor == "postgresql" else [])
    pairs = [
        [
            place.format(table=model._meta.db_table, number=n, failing=failing.format(**columns))
            for n in (pick(hidden[model]), ABSENT)
        ]
        for failing in FAILING[connection.vendor]
        for model, columns in COLUMNS.items()
        for place in (places[0], pick(places))
    ]
    both = [answers(sight, [("query_db", {"sql": sql}) for sql in pair]) for pair in pairs]
    assert "tool_failed" not in str(both)
    found = [(pair[0], *got) for pair, got in zip(pairs, both, strict=True) if _differ(*got)]
    return len(pairs), found


def _differ(hidden, absent):
    """Messages are left out, since one may quote the query and with it the row's number."""
    return any(hidden.get(key) != absent.get(key) for key in ("error", "rows"))


@pytest.mark.parametrize("seed", SEEDS)
def test_a_hidden_row_answers_as_an_absent_one(ana, bruno, seed, record_property):
    count, found = telling_queries(seed, [ana, bruno])
    counts = {"same": count - len(found), "different": len(found)}
    record_property("counts", (f"One policy, {connection.vendor}", counts))
    assert not found


def test_it_notices_a_missing_fence(ana, bruno, monkeypatch):
    monkeypatch.setattr(scoping, "FENCES", dict.fromkeys(scoping.FENCES, ""))
    assert telling_queries(0, [ana, bruno])[1]
