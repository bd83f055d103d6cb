import asyncio
import json
import os
import subprocess
from importlib.metadata import version
from pathlib import Path

import pytest
from django.conf import settings
from django.core.cache import cache

import mcp_tools
from copilot.agent.events import TextDelta
from copilot.conversations.models import Conversation, Turn
from copilot.testing import call, scripted_model
from tests.support.services import require_program, unavailable
from tests.support.writing import fresh

# A server that starts first takes the database for one in memory, and shares one connection.
pytestmark = pytest.mark.usefixtures("django_db_setup")


def drive(script, package, *arguments):
    node = require_program("node")
    if not (settings.BASE_DIR / "node_modules" / package).exists():
        unavailable(f"{package} is not installed (npm install)")
    command = [node, Path(__file__).with_name(script), *arguments]
    environment = os.environ | {"COPILOTKIT_TELEMETRY_DISABLED": "true"}
    done = subprocess.run(command, capture_output=True, text=True, env=environment, timeout=100)
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout)


def test_the_official_client_completes_a_turn_and_an_approval(live_server, ana, shop):
    url, token = f"{live_server.url}/api/copilot", mcp_tools.issue_token(ana)
    with scripted_model(call("shop.update_invoice", id=shop.draft.pk, total=7), "Approve it?"):
        seen = drive("official_client.mjs", "@ag-ui/client", url, token)
    assert [outcome["type"] for outcome in seen["outcomes"]] == ["interrupt", "success"]
    assert "Approve it?" in [message.get("content") for message in seen["messages"]]
    assert fresh(shop.draft).total == 7


async def without_end(request):
    yield TextDelta("Thinking")
    while True:
        await asyncio.sleep(0.05)
        yield TextDelta(".")  # a WSGI server learns of a closed stream only when it writes


@pytest.mark.parametrize("mode", ["runtime", "agent"])
def test_copilotkit_connects_regenerates_edits_stops_and_suggests(live_server, ana, shop, mode):
    cache.clear()
    url, token = f"{live_server.url}/api/copilot", mcp_tools.issue_token(ana)
    written = json.dumps({"questions": ["Who owes most?", "What is overdue?", "A third?"]})
    with scripted_model("One.", "Two.", "Again.", "Anew.", without_end, written) as model:
        seen = drive("copilotkit.mjs", "@copilotkit/core", url, token, mode)

    told = [[message.text for message in request.messages] for request in model.requests]
    assert told[2] == ["First", "One.", "Second"]
    assert told[4] == ["First", "One.", "Edited", "Anew.", "Slow"] == seen["texts"][:5]
    assert Turn.objects.get(message="Slow").status == "stopped"
    assert seen["suggestions"] == ["Who owes most?", "What is overdue?"]
    assert "About invoices" in told[5][0] and "Edited" in told[5][0] and "Anew." not in told[5][0]
    assert (Conversation.objects.count(), Turn.objects.count(), seen["errors"]) == (1, 5, [])
    if mode == "runtime":
        assert seen["version"] == version("django-embedded-copilot")
        assert seen["reloaded"] == seen["texts"]
