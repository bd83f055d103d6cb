"""Schemathesis, with our description, against a server of this test's on loopback.

COPILOT_TEST_FUZZ holds more of its options, for a longer run: `-n 50 --seed 2`.
"""

import os
import select
import shlex
import socket
import subprocess
import sys
from pathlib import Path

import httpx2
import pytest

from copilot.blocks.shapes import EXAMPLE_SPEC
from tests.openapi.test_description import FILE

VENDORS = ("anthropic", "openai", "google", "openrouter", "codex")
ENVIRONMENT = {
    "SCHEMATHESIS_HOOKS": str(Path(__file__).with_name("hooks.py")),
    "NO_PROXY": "127.0.0.1",
    "no_proxy": "127.0.0.1",
}
CHECKS = (
    "not_a_server_error,status_code_conformance,"
    "content_type_conformance,response_schema_conformance"
)


@pytest.fixture(scope="module")
def served(new_module_site, fake_provider_server):
    fake = fake_provider_server
    site = new_module_site(
        **fake.settings,
        COPILOT_PROVIDER_URLS=",".join(f"{name}={fake.origin}/{name}" for name in VENDORS),
        COPILOT_ALLOWED_PROVIDERS="anthropic,openai,google,openrouter,openai_compatible",
        COPILOT_GATEWAY_ENABLED=True,
        MCP_TOOLS_OAUTH_HOSTS="localhost",
        COPILOT_PROVIDER_RETRIES=0,
        COPILOT_TURNS_PER_MINUTE=100_000,
    )
    # The demo's dashboard and widgets have the lowest ids, which are the ones most often tried.
    token = site.python(
        "import mcp_tools; admin = User.objects.get(username='admin');"
        "Dashboard.objects.update(user=admin); Widget.objects.update(user=admin);"
        "print(mcp_tools.issue_token(admin, scopes=['read', 'write', 'approve', 'admin']))"
    )
    server = site.serve(
        DJANGO_SETTINGS_MODULE="tests.openapi.sealed_settings",
        FAKE_PROVIDER_PORT=httpx2.URL(fake.origin).port,
    )
    headers = {"Authorization": f"Bearer {token}"}
    with httpx2.Client(base_url=server.url, headers=headers, trust_env=False, timeout=60) as client:
        yield server, client


def test_the_server_cannot_connect_even_where_the_address_guard_would_let_it(served):
    _server, client = served
    with socket.create_server(("127.0.0.1", 0)) as listener:
        body = {"name": "Bait", "url": f"http://weather.example:{listener.getsockname()[1]}/mcp"}
        answer = client.post("/api/admin/copilot/mcp-servers", json=body).json()
        assert answer["error"] == "It could not be reached."
        assert select.select([listener], [], [], 0)[0] == []


@pytest.mark.timeout(1800)
def test_no_request_makes_the_server_fail(served, fake_provider_server, tmp_path):
    server, client = served
    fake_provider_server.reset()
    fake_provider_server.answer = lambda request: "Hello."
    # Something for the routes with an id to find.
    for path, body in {
        "chat": {"message": "Hello", "conversationId": "1"},
        "favorites": {"title": "Mine", "block": EXAMPLE_SPEC},
        "dashboards/1/widgets": EXAMPLE_SPEC,
    }.items():
        client.post(f"/embed/v1/{path}", json=body).raise_for_status()

    run = subprocess.run(
        [
            *(sys.executable, "-m", "schemathesis.cli", "run", FILE, f"--url={server.url}"),
            f"--header=Authorization: {client.headers['Authorization']}",
            *(f"--checks={CHECKS}", "--phases=examples,fuzzing", "--max-examples=5", "--seed=1"),
            *("--max-redirects=0", "--suppress-health-check=all", "--warnings=off", "--no-shrink"),
            *shlex.split(os.environ.get("COPILOT_TEST_FUZZ", "")),
        ],
        cwd=tmp_path,
        env=os.environ | ENVIRONMENT,
        capture_output=True,
        text=True,
    )
    print(run.stdout, run.stderr)
    assert run.returncode == 0
    # A stream has answered 200 before it can fail.
    assert "Traceback" not in server.log()
