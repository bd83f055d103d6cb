import json
import subprocess
from pathlib import Path

from django.conf import settings

from tests.support.fake_providers import Call
from tests.support.services import require_program, unavailable

ACME_DEAL = "Deal.objects.filter(customer__name='Acme').earliest('pk')"


def test_the_official_client_completes_a_turn_and_an_approval(new_site, fake_provider):
    node = require_program("node")
    if not (settings.BASE_DIR / "node_modules/@ag-ui/client").exists():
        unavailable("@ag-ui/client is not installed (npm install)")
    site = new_site(**fake_provider.settings)
    deal = int(site.python(f"print({ACME_DEAL}.pk)"))
    fake_provider.queue(Call("demo__update_deal", {"id": deal, "name": "Renamed"}), "Approve it?")
    script = Path(__file__).with_name("official_client.mjs")
    command = [node, script, f"{site.serve().url}/api/copilot", site.token("ana")]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    seen = json.loads(done.stdout)
    assert [outcome["type"] for outcome in seen["outcomes"]] == ["interrupt", "success"]
    assert "Approve it?" in [message.get("content") for message in seen["messages"]]
    assert site.python(f"print({ACME_DEAL}.name)") == "Renamed"
