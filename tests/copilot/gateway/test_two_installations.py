"""An app and a gateway, as real servers with a database each."""

import json
import subprocess
import sys

import httpx2
import pytest
from django.conf import settings

from tests.support.fake_providers import Call, Think

LOOK_UP = Call("demo__list_customer", {"search": "Acme", "fields": ["name"]})
LEDGER = """
SELECT username, context, key_owner, prompt_tokens
FROM copilot_usage_modelcall JOIN auth_user ON auth_user.id = user_id
"""


@pytest.fixture(scope="module")
def gateway(new_module_site, fake_provider_server):
    site = new_module_site(
        COPILOT_GATEWAY_ENABLED=True,
        ANTHROPIC_API_KEY="gateways-key",
        COPILOT_BASE_URL=fake_provider_server.origin,
    )
    site.server = site.serve()
    return site


@pytest.fixture(scope="module")
def app(new_module_site, gateway):
    site = new_module_site(
        COPILOT_GATEWAY_URL=gateway.server.url, COPILOT_PROJECT_TOKEN=gateway.token("bruno")
    )
    site.anas_token = site.token("ana")
    return site


@pytest.fixture
def fake(fake_provider_server):
    fake_provider_server.reset()
    return fake_provider_server


def script(fake, gateway):
    gateway.calls_before = len(gateway.rows(LEDGER))
    fake.queue([Think(), LOOK_UP], ["Acme is ", "yours."])


def assert_the_tool_ran_in_the_app_and_the_gateway_paid(fake, gateway):
    thought, result = (message["content"][0] for message in fake.requests[-1].messages[-2:])
    # Acme is Ana's. The gateway's Bruno could not have seen it.
    assert {"name": "Acme"} in json.loads(result["content"])["rows"]
    assert (thought["type"], fake.refused) == ("thinking", [])
    assert gateway.rows(LEDGER) == [("bruno", "gateway", "server", 100)] * (
        gateway.calls_before + 2
    )


def ask(server, token):
    headers = {"Authorization": f"Bearer {token}"}
    with httpx2.Client(headers=headers, timeout=60, trust_env=False) as http:
        lines = http.post(f"{server.url}/embed/v1/chat", json={"message": "Is Acme mine?"}).text
    events = [json.loads(line[6:]) for line in lines.split("\n") if line.startswith("data: {")]
    assert [event["data"] for event in events if event["type"] == "error"] == []
    return "".join(event["data"]["text"] for event in events if event["type"] == "text_delta")


def test_proxy_mode(app, gateway, fake):
    script(fake, gateway)
    assert ask(app.serve(COPILOT_PROXY=True), app.anas_token) == "Acme is yours."
    assert_the_tool_ran_in_the_app_and_the_gateway_paid(fake, gateway)
    assert app.rows(LEDGER)[-2:] == [("ana", "embed_chat", "gateway", 100)] * 2


def test_coding_plan_with_the_bundled_chat_and_with_the_example_client(app, gateway, fake):
    server = app.serve("gunicorn", COPILOT_CODING_PLAN=True, COPILOT_PROXY=True)
    script(fake, gateway)
    assert ask(server, app.anas_token) == "Acme is yours."
    assert_the_tool_ran_in_the_app_and_the_gateway_paid(fake, gateway)
    assert "POST /api/app/ai/token" in gateway.server.log()

    script(fake, gateway)
    client = subprocess.run(
        [sys.executable, "examples/coding_plan_client.py", server.url, "Is Acme mine?"],
        cwd=settings.BASE_DIR,
        env={"COPILOT_TOKEN": app.anas_token},
        capture_output=True,
        text=True,
    )
    assert (client.stdout, client.stderr) == ("Acme is yours.\n", "[demo__list_customer]\n")
    assert_the_tool_ran_in_the_app_and_the_gateway_paid(fake, gateway)
