"""`query_metrics` answers as if the database held only what the user may see."""

from collections import Counter

import pytest
from django.db import connection

from tests.mcp_tools.one_policy.calls import generate
from tests.mcp_tools.one_policy.questions import Questions
from tests.mcp_tools.one_policy.test_manifests import SEEDS, outcome_of
from tests.mcp_tools.one_policy.world import TENANTS, compare, differences, populate, sight_of_a_rep
from tests.shop import mcp_manifest
from tests.shop.models import Invoice


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("tenant", TENANTS)
def test_hidden_data_makes_no_difference(ana, bruno, tenant, seed, record_property):
    populate(seed, [ana, bruno])
    calls = [*generate(Questions(f"{seed} {tenant}"), 150), ("find_models", {})]
    answers, found = compare(sight_of_a_rep(ana, tenant), calls)
    counts = {"same": len(answers) - len(found), "different": len(found)}
    record_property("counts", (f"One policy, {connection.vendor}", counts))
    assert not found
    crashes = [call for call, got in zip(calls, answers, strict=True) if "tool_failed" in str(got)]
    assert not crashes
    outcomes = Counter(map(outcome_of, answers))
    assert outcomes["rows"] >= 30 and len(outcomes) >= 4, outcomes


def test_it_notices_a_missing_scope(ana, bruno, monkeypatch):
    populate(0, [ana, bruno])
    everything = Invoice.objects.all()
    monkeypatch.setattr(mcp_manifest.InvoiceTools, "get_queryset", lambda *_: everything)
    assert differences(sight_of_a_rep(ana, ""), generate(Questions(0), 40))
