"""The official MCP SDK's client signs in to a site whose copilot is under a prefix."""

import asyncio
import queue
import runpy
from concurrent.futures import ThreadPoolExecutor

import httpx2
import pytest
from django.conf import settings
from mcp import Client
from mcp.client.oauth import BrowserAuth
from mcp.client.streamable_http import streamable_http_client
from playwright.sync_api import expect

from tests.browser.driver import Visitor


@pytest.fixture(scope="module")
def server(site):
    server = site.serve(DJANGO_SETTINGS_MODULE="tests.browser.settings_with_oauth")
    yield server
    server.kill()


async def count_customers(url, links):
    """Returns the count, and the access token after a refresh."""
    auth = BrowserAuth("Desk assistant", open_url=lambda link: asyncio.to_thread(links.put, link))
    async with (
        asyncio.timeout(100),
        httpx2.AsyncClient(auth=auth, timeout=60, trust_env=False) as http,
        Client(streamable_http_client(url, http_client=http)) as client,
    ):
        assert "demo__list_customer" in [tool.name for tool in (await client.list_tools()).tools]
        await auth.for_server(url).refresh()
        result = await client.call_tool("demo__list_customer", {"limit": 1})
        return result.structured_content["total"], await auth.for_server(url).get_access_token()


def reach_consent(page, links, client):
    client.add_done_callback(lambda done: links.put(None))
    page.goto(links.get() or client.result())
    page.get_by_label("Username").fill("ana")
    page.get_by_label("Password").fill("demo")
    page.get_by_label("Password").press("Enter")


def test_a_user_connects_the_official_client_and_disconnects_it(site, server, page):
    visitor, links, url = Visitor(page, server.url), queue.Queue(), f"{server.url}/copilot/mcp"
    visitor.origins.append("http://127.0.0.1:")  # the client's own listener
    # Playwright's event loop has this thread.
    with ThreadPoolExecutor() as pool:
        counted = pool.submit(asyncio.run, count_customers(url, links))
        reach_consent(page, links, counted)
        expect(page.get_by_role("heading", level=1)).to_contain_text("Connect “Desk assistant”")
        visitor.audit("oauth-consent")
        page.get_by_role("button", name="Allow").click()
        total, token = counted.result()
    [(expected,)] = site.rows(
        "SELECT count(*) FROM demo_customer JOIN demo_rep ON demo_rep.id = rep_id "
        "JOIN auth_user ON auth_user.id = user_id WHERE username = 'ana'"
    )
    assert total == expected > 0

    visitor.go("/admin/")
    chat = visitor.open_chat()
    chat.button("Settings").click()
    chat.frame.get_by_role("link", name="Connected apps").click()
    expect(page.get_by_role("listitem")).to_contain_text("Reads and proposes changes")
    visitor.audit("oauth-connections")
    page.get_by_role("button", name="Disconnect").click()
    expect(page.get_by_text("No app is connected")).to_be_visible()
    visitor.expect_error("400")
    visitor.go("/copilot/mcp/oauth/authorize?client_id=unknown")
    visitor.audit("oauth-refusal")
    headers = {"Authorization": f"Bearer {token}"}
    assert httpx2.post(url, headers=headers, trust_env=False).status_code == 401
    assert visitor.complaints() == []


def test_the_example_client_prints_the_users_tools(server, page, monkeypatch, capsys):
    links, example = queue.Queue(), str(settings.BASE_DIR / "examples" / "oauth_client.py")
    monkeypatch.setattr("webbrowser.open", links.put)
    main = runpy.run_path(example)["main"]
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadPoolExecutor() as pool:
        listed = pool.submit(asyncio.run, asyncio.wait_for(main(f"{server.url}/copilot/mcp"), 100))
        reach_consent(page, links, listed)
        page.get_by_role("button", name="Allow").click()
        listed.result()
    assert "demo__list_customer" in capsys.readouterr().out.splitlines()
    page.goto(f"{server.url}/copilot/mcp/oauth/connections")
    page.get_by_role("button", name="Disconnect").click()
    expect(page.get_by_text("No app is connected")).to_be_visible()
