"""With the local provider, a question finds an example of the same meaning in any language."""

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
