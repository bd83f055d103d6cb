"""Connect to a site's MCP server with OAuth, and print the tools of the user who signs in.

    python examples/oauth_client.py http://127.0.0.1:8000/mcp

It opens the site's consent page in a browser, and prints the link in case none opens.
The site must have `localhost` in MCP_TOOLS_OAUTH_HOSTS.
"""

import asyncio
import sys

import httpx2
from mcp import Client
from mcp.client.oauth import BrowserAuth
from mcp.client.streamable_http import streamable_http_client


async def main(url: str) -> None:
    async with (
        httpx2.AsyncClient(auth=BrowserAuth("Example client"), timeout=60) as http,
        Client(streamable_http_client(url, http_client=http)) as client,
    ):
        for tool in (await client.list_tools()).tools:
            print(tool.name)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    asyncio.run(main(sys.argv[1]))
