"""What a user reads is what they would get if the database held only what they may see.

`COPILOT_TEST_SEEDS=50` tries more than the one seed.
"""

import os
from collections import Counter

import pytest

from mcp_tools.policy import columns
from mcp_tools.sql import scoping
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

SEEDS = range(int(os.environ.get("COPILOT_TEST_SEEDS", "1")))
GENERATORS = {"sql": Queries, "reads": lambda seed, sight: Reads(seed)}


@pytest.fixture
def sight(ana, bruno):
    populate(0, [ana, bruno])
    return sight_of_a_rep(ana, "")


def outcome_of(answer):
    return answer.get("error") or ("rows" if answer.get("rows", True) else "empty")


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("tenant", TENANTS)
@pytest.mark.parametrize("entrance", GENERATORS)
def test_hidden_data_makes_no_difference(ana, bruno, entrance, tenant, seed):
    populate(seed, [ana, bruno])
    sight = sight_of_a_rep(ana, tenant)
    calls = generate(GENERATORS[entrance](f"{seed} {tenant}", sight), 150)
    answers, found = compare(sight, [*calls, ("db_schema", {})])
    assert not found
    outcomes = Counter(map(outcome_of, answers))
    assert outcomes["rows"] >= 35 and outcomes["empty"] and len(outcomes) >= 4, outcomes
    crashes = [each for each in zip(calls, answers, strict=False) if "tool_failed" in str(each[1])]
    assert not crashes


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


@pytest.mark.parametrize("entrance", GENERATORS)
def test_it_notices_a_missing_mask(sight, monkeypatch, entrance):
    monkeypatch.setattr(columns, "mask", lambda value, is_text: value)
    assert differences(sight, generate(GENERATORS[entrance](0, sight), 40))
