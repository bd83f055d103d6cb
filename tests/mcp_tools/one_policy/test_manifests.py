"""What a user reads is what they would get if the database held only what they may see."""

from collections import Counter

import pytest
from django.db import connection

from mcp_tools.sql import scoping
from mcp_tools.tables import columns
from tests.mcp_tools.one_policy.analyses import Analyses
from tests.mcp_tools.one_policy.calls import Queries, Reads, generate
from tests.mcp_tools.one_policy.world import (
    TENANTS,
    compare,
    differences,
    populate,
    sight_of_a_rep,
)
from tests.shop import mcp_manifest
from tests.shop.models import Invoice
from tests.support.generated import SEEDS

GENERATORS = {"sql": Queries, "analyses": Analyses, "reads": lambda seed, sight: Reads(seed)}


@pytest.fixture
def sight(ana, bruno):
    populate(0, [ana, bruno])
    return sight_of_a_rep(ana, "")


def outcome_of(answer):
    return answer.get("error") or ("rows" if answer.get("rows", True) else "empty")


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("tenant", TENANTS)
@pytest.mark.parametrize("entrance", GENERATORS)
def test_hidden_data_makes_no_difference(ana, bruno, entrance, tenant, seed, record_property):
    populate(seed, [ana, bruno])
    sight = sight_of_a_rep(ana, tenant)
    calls = generate(GENERATORS[entrance](f"{seed} {tenant}", sight), 150)
    answers, found = compare(sight, [*calls, ("db_schema", {})])
    counts = {"same": len(answers) - len(found), "different": len(found)}
    record_property("counts", (f"One policy, {connection.vendor}", counts))
    assert not found
    outcomes = Counter(map(outcome_of, answers))
    assert outcomes["rows"] >= 35 and outcomes["empty"] and len(outcomes) >= 4, outcomes
    crashes = [each for each in zip(calls, answers, strict=False) if "tool_failed" in str(each[1])]
    assert not crashes


@pytest.mark.parametrize("seed", SEEDS)
def test_no_way_of_joining_keys_drops_a_scope(sight, seed):
    queries = Queries(seed, sight)
    assert not differences(sight, [queries.call(queries.tied) for _ in range(80)])


def test_it_notices_scopes_that_rely_on_each_other(sight, monkeypatch):
    monkeypatch.setattr(scoping.BoundSql, "_leads_to", lambda *arguments: False)
    queries = Queries(0, sight)
    assert differences(sight, [queries.call(queries.tied) for _ in range(80)])


def test_it_notices_a_missing_fence(sight, monkeypatch):
    monkeypatch.setattr(scoping, "FENCES", dict.fromkeys(scoping.FENCES, ""))
    queries = Queries(0, sight)
    found = differences(sight, [("query_db", {"sql": queries.probe()}) for _ in range(25)])
    assert any(real.get("error") == "query_failed" for _call, real, _expected in found)


@pytest.mark.parametrize("entrance", GENERATORS)
def test_it_notices_a_missing_scope(sight, monkeypatch, entrance):
    everything = Invoice.objects.all()
    monkeypatch.setattr(mcp_manifest.InvoiceTools, "get_queryset", lambda *_: everything)
    assert differences(sight, generate(GENERATORS[entrance](0, sight), 40))


@pytest.mark.parametrize("entrance", ["sql", "reads"])
def test_it_notices_a_missing_mask(sight, monkeypatch, entrance):
    monkeypatch.setattr(columns, "mask", lambda value, is_text: value)
    generator = GENERATORS[entrance](0, sight)
    shape = [generator.whole_rows] if entrance == "sql" else []
    assert differences(sight, [generator.call(*shape) for _ in range(40)])
