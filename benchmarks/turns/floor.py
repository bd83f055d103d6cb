"""The floor: a bare ASGI relay, with no Django and no database."""

import json
import os
from functools import cache

import aiohttp

ROWS = json.dumps({"rows": [{"id": number} for number in range(20)]})


@cache
def _session():
    return aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0))


async def application(scope, receive, send):
    question = json.loads((await receive())["body"])["message"]
    await send({"type": "http.response.start", "status": 200, "headers": []})
    messages = [{"role": "user", "content": question}]
    url = f"{os.environ['COPILOT_BASE_URL']}/chat/completions"
    for _step in range(2):
        async with _session().post(url, json={"messages": messages}) as response:
            async for piece in response.content.iter_any():
                piece = piece.replace(b"[DONE]", b"")
                await send({"type": "http.response.body", "body": piece, "more_body": True})
        messages += [{"role": "assistant"}, {"role": "tool", "content": ROWS}]
    await send({"type": "http.response.body", "body": b"data: [DONE]\n\n"})
