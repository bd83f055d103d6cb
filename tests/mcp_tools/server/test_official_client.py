"""The official client, against the runnable project under real servers."""

import asyncio
from contextlib import asynccontextmanager

import httpx2
import pytest
from mcp import Client
from mcp.client.streamable_http import streamable_http_client
from mcp_types import ElicitResult

from demo.seed.logins import PASSWORD


@pytest.fixture(scope="module")
def site(new_module_site):
    return new_module_site()


@pytest.fixture(scope="module")
def token(site):
    return site.token("ana")


@pytest.fixture(scope="module", params=["daphne", "gunicorn"])
def server(request, site):
    return site.serve(request.param)


@asynccontextmanager
async def connect(server, token, **options):
    headers = {"Authorization": f"Bearer {token}"}
    async with (
        httpx2.AsyncClient(headers=headers, timeout=60, trust_env=False) as http,
        Client(streamable_http_client(f"{server.url}/mcp", http_client=http), **options) as client,
    ):
        yield client


async def first_deal(client):
    assert "demo__update_deal" in [tool.name for tool in (await client.list_tools()).tools]
    customers = await client.call_tool("demo.list_customer", {"limit": 1})
    assert customers.structured_content["rows"][0]["email"].endswith("@***")
    (row,) = (await client.call_tool("demo.list_deal", {"limit": 1})).structured_content["rows"]
    return row


async def name_of(client, row):
    return (await client.call_tool("demo.get_deal", {"id": row["id"]})).structured_content["name"]


def test_the_new_revision_asks_through_the_protocol(server, token):
    name, questions = f"New {server.kind}", []

    async def approve(context, params):
        questions.append(params.message)
        return ElicitResult(action="accept", content={"approve": True})

    async def run():
        async with connect(server, token, elicitation_callback=approve) as client:
            assert client.protocol_version == "2026-07-28"
            row = await first_deal(client)
            done = await client.call_tool("demo.update_deal", {"id": row["id"], "name": name})
            assert done.structured_content["updated"]
            assert await name_of(client, row) == name

    asyncio.run(run())
    assert len(questions) == 1 and name in questions[0]


def test_the_old_revision_gives_a_link_for_the_signed_in_user(server, token):
    name = f"Old {server.kind}"

    async def approve_on_the_page(link):
        async with httpx2.AsyncClient(
            follow_redirects=True, timeout=60, trust_env=False
        ) as browser:

            async def submit(page, **fields):
                fields["csrfmiddlewaretoken"] = browser.cookies["csrftoken"]
                return await browser.post(page.url, data=fields)

            card = await submit(await browser.get(link), username="ana", password=PASSWORD)
            assert name in card.text
            assert "has been made" in (await submit(card, decision="approve")).text

    async def run():
        async with connect(server, token, mode="legacy") as client:
            assert client.protocol_version == "2025-11-25"
            row = await first_deal(client)
            asked = await client.call_tool("demo.update_deal", {"id": row["id"], "name": name})
            assert await name_of(client, row) == row["name"]
            await approve_on_the_page(asked.structured_content["approvalUrl"])
            assert await name_of(client, row) == name

    asyncio.run(run())
