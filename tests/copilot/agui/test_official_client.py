import json
import subprocess
from pathlib import Path

from django.conf import settings

import mcp_tools
from copilot.testing import call, scripted_model
from tests.support.services import require_program, unavailable
from tests.support.writing import fresh


def test_the_official_client_completes_a_turn_and_an_approval(live_server, ana, shop):
    node = require_program("node")
    if not (settings.BASE_DIR / "node_modules/@ag-ui/client").exists():
        unavailable("@ag-ui/client is not installed (npm install)")
    script = Path(__file__).with_name("official_client.mjs")
    command = [node, script, f"{live_server.url}/api/copilot", mcp_tools.issue_token(ana)]
    with scripted_model(call("shop.update_invoice", id=shop.draft.pk, total=7), "Approve it?"):
        done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    seen = json.loads(done.stdout)
    assert [outcome["type"] for outcome in seen["outcomes"]] == ["interrupt", "success"]
    assert "Approve it?" in [message.get("content") for message in seen["messages"]]
    assert fresh(shop.draft).total == 7
