"""With the local provider, a question finds examples and tables by meaning, in any language."""

import pytest

from copilot.providers import local
from copilot.providers.plan import Billing
from copilot.testing import ask, scripted_model

pytestmark = pytest.mark.real_model


@pytest.mark.parametrize(
    ("question", "is_shown"),
    [("Wie viel ist noch unbezahlt?", True), ("Welche Produkte gibt es?", False)],
)
def test_an_example_in_another_language_is_found_by_its_meaning(
    transactional_db, shop, ana, question, is_shown
):
    billing = Billing("local", local.DEFAULT_MODEL)
    with scripted_model("HELLO", profile="compact", billing=billing) as model:
        ask(ana, question)
    assert ("How much is unpaid" in model.requests[0].unfinished) == is_shown


@pytest.mark.parametrize(
    ("question", "table"), [("Wie viele Kunden?", "customer"), ("notas de ayer", "note")]
)
def test_on_a_large_site_a_table_is_found_by_its_meaning(
    transactional_db, shop, ana, monkeypatch, question, table
):
    monkeypatch.setattr("copilot.compact.prompt.MAX_WHOLE_SCHEMA_CHARS", 100)
    billing = Billing("local", local.DEFAULT_MODEL)
    with scripted_model("HELLO", profile="compact", billing=billing) as model:
        ask(ana, question)
    assert f"Tables:\n{table}(" in model.requests[0].system
