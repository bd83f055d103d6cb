"""The standard turn's provider: one tool call, then 200 pieces of text.

The question is the pause between two pieces, in seconds.
"""

import asyncio
import json
import sys
import time

from aiohttp import web

PIECES = 200
TOOL = "demo__list_task"


def _frame(delta=None, finish_reason=None, **more):
    choices = [{"index": 0, "delta": delta or {}, "finish_reason": finish_reason}]
    chunk = {"id": "c", "object": "chat.completion.chunk", "created": 1, "model": "bench"}
    return f"data: {json.dumps({**chunk, 'choices': choices, **more})}\n\n".encode()


def _ending(reason):
    usage = {"prompt_tokens": 2000, "completion_tokens": PIECES, "total_tokens": 2000 + PIECES}
    return _frame(finish_reason=reason) + _frame(choices=[], usage=usage) + b"data: [DONE]\n\n"


FUNCTION = {"name": TOOL, "arguments": '{"limit": 20}'}
CALL = _frame({"tool_calls": [{"index": 0, "id": "1", "type": "function", "function": FUNCTION}]})
PIECE = _frame({"content": "word "})


async def complete(request):
    messages = (await request.json())["messages"]
    response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
    await response.prepare(request)
    if messages[-1]["role"] != "tool":
        await response.write_eof(CALL + _ending("tool_calls"))
        return response
    if len(json.loads(messages[-1]["content"])["rows"]) != 20:
        raise ValueError("The tool did not give 20 rows.")
    pace, started = float(messages[-3]["content"]), time.monotonic()
    for number in range(1, PIECES + 1):
        await response.write(PIECE)
        if pace:  # by the clock, so that a late piece does not delay the rest
            await asyncio.sleep(started + number * pace - time.monotonic())
    await response.write_eof(_ending("stop"))
    return response


if __name__ == "__main__":
    app = web.Application(client_max_size=2**24)
    app.router.add_post("/v1/chat/completions", complete)
    web.run_app(app, host="127.0.0.1", port=int(sys.argv[1]), backlog=4096, access_log=None)
