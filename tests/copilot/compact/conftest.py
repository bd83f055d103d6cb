import json

import pytest

from copilot.testing import ask, scripted_model


@pytest.fixture
def drafted(transactional_db, shop, ana):
    """`drafted(question, *replies)` runs a compact turn in which the model gives those replies."""

    def run(question, *replies, user=ana, **plan):
        texts = [json.dumps({"sql": r} if isinstance(r, str) else r) for r in replies]
        with scripted_model(*texts, profile="compact", **plan) as model:
            answer = ask(user, question)
        answer.requests = model.requests
        answer.tools = [step["tool"] for step in answer.data("tool_use_end")]
        answer.rows = next((r["rows"] for r in reversed(answer.results) if "types" in r), None)
        assert answer.data("error") == []
        return answer

    return run
