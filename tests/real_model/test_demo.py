"""The demo with no key: the real model answers a rep, under Daphne."""

import json
from types import SimpleNamespace
from urllib.request import ProxyHandler, Request, build_opener

import pytest

from copilot.testing import Answer

pytestmark = pytest.mark.real_model


def test_a_rep_gets_her_own_overdue_invoices(new_site):
    site = new_site(COPILOT_PROVIDER="local", COPILOT_REQUEST_DEADLINE_MS=900_000)
    server = site.serve()
    request = Request(
        f"{server.url}/embed/v1/chat",
        json.dumps({"message": "Which of my invoices are overdue?"}).encode(),
        {"Authorization": f"Bearer {site.token('ana')}", "Content-Type": "application/json"},
    )
    with build_opener(ProxyHandler({})).open(request, timeout=900) as response:
        answer = Answer.from_response(SimpleNamespace(getvalue=response.read))

    overdue = site.python(
        "rows = Invoice.objects.filter(status='overdue', customer__rep__user__username='ana');"
        "print(*rows.values_list('number', flat=True))"
    ).split()
    assert answer.data("error") == answer.data("warning") == []
    [table] = answer.blocks
    assert sorted(row[0] for row in table["rows"]) == sorted(overdue) != []
    assert answer.data("usage")[0]["completion"] > 0
