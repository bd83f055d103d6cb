"""The plain loop: an async view with session auth and a loop on the SDK, which stores nothing."""

import json
import os
from functools import cache

from django.http import HttpResponseForbidden, StreamingHttpResponse
from django.urls import path
from django.views.decorators.csrf import csrf_exempt
from openai import AsyncOpenAI

from benchmarks.turns.provider import TOOL
from demo.models import Task

TOOLS = [{"type": "function", "function": {"name": TOOL, "parameters": {"type": "object"}}}]


@cache
def _client():
    return AsyncOpenAI(
        base_url=os.environ["COPILOT_BASE_URL"], api_key="none", max_retries=0, timeout=600
    )


async def _turn(user, question):
    messages = [{"role": "user", "content": question}]
    while True:
        calls = []
        stream = await _client().chat.completions.create(
            model="bench", messages=messages, tools=TOOLS, stream=True
        )
        async for chunk in stream:
            for choice in chunk.choices:
                calls += [call.to_dict() for call in choice.delta.tool_calls or ()]
                if choice.delta.content:
                    yield f"data: {json.dumps({'text': choice.delta.content})}\n\n"
        if not calls:
            break
        messages.append({"role": "assistant", "tool_calls": calls})
        for call in calls:
            tasks = Task.objects.filter(customer__rep__user=user).values()
            limit = json.loads(call["function"]["arguments"])["limit"]
            result = json.dumps({"rows": [row async for row in tasks[:limit]]}, default=str)
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": result})
    yield "data: [DONE]\n\n"


@csrf_exempt
async def chat(request):
    user = await request.auser()
    if not user.is_authenticated:
        return HttpResponseForbidden()
    events = _turn(user, json.loads(request.body)["message"])
    return StreamingHttpResponse(events, content_type="text/event-stream")


urlpatterns = [path("embed/v1/chat", chat)]
