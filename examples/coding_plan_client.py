"""Ask a question with the agent loop on the client's side, as the coding plan allows.

    COPILOT_TOKEN=mcp_... python examples/coding_plan_client.py https://app.example "Who owes most?"

The model's replies stream straight from the gateway. Tools run in the app, as the token's user.
It needs nothing but the standard library.
"""

import json
import os
import sys
from collections.abc import Iterator
from http.client import HTTPResponse
from typing import Any
from urllib.error import HTTPError, URLError
from urllib.request import Request, urlopen

MAX_STEPS = 8
SYSTEM = "Answer the user's question about their data. Use the tools, and invent nothing."


def send(url: str, token: str, body: Any = None) -> HTTPResponse:
    headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
    data = None if body is None else json.dumps(body).encode()
    response: HTTPResponse = urlopen(Request(url, data, headers), timeout=120)
    return response


def events(response: HTTPResponse) -> Iterator[dict[str, Any]]:
    return (json.loads(line[6:]) for line in response if line.startswith(b"data: {"))


def ask_model(app: str, token: str, call: dict[str, Any]) -> dict[str, Any]:
    # A pass lasts minutes. A longer-lived client would keep it for `expires_in` seconds.
    gateway = json.load(send(f"{app}/embed/v1/token", token))
    for event in events(send(gateway["agent_endpoint"], gateway["token"], call)):
        if event["type"] == "text_delta":
            print(event["data"]["text"], end="", flush=True)
        elif event["type"] == "error":
            sys.exit(event["data"]["message"])
        elif event["type"] == "completion":
            return dict(event["data"]["message"])
    sys.exit("The answer broke off.")


def run_tool(app: str, token: str, call: dict[str, Any]) -> dict[str, Any]:
    print(f"[{call['name']}]", file=sys.stderr)
    try:
        body = {"name": call["name"], "args": json.loads(call["arguments"])}
        outcome = json.load(send(f"{app}/embed/v1/tool-call", token, body))
    except (ValueError, HTTPError) as error:
        outcome = {"ok": False, "result": str(error)}
    result = {"content": json.dumps(outcome["result"]), "is_error": not outcome["ok"]}
    return {"role": "tool", "call_id": call["id"], "name": call["name"], **result}


def answer(app: str, token: str, question: str) -> None:
    tools = json.load(send(f"{app}/embed/v1/tools", token))["tools"]
    messages: list[dict[str, Any]] = [{"role": "user", "text": question}]
    for step in range(1, MAX_STEPS + 1):
        call = {"system": SYSTEM, "messages": messages, "tools": tools}
        reply = ask_model(app, token, {**call, "may_call_tools": step < MAX_STEPS})
        if not reply["calls"]:
            break
        messages += [reply, *(run_tool(app, token, one) for one in reply["calls"])]
    print()


if __name__ == "__main__":
    if len(sys.argv) != 3 or "COPILOT_TOKEN" not in os.environ:
        sys.exit(__doc__)
    try:
        answer(sys.argv[1].rstrip("/"), os.environ["COPILOT_TOKEN"], sys.argv[2])
    except HTTPError as refusal:
        sys.exit(f"{refusal.url} answered {refusal.code}: {refusal.read(500).decode()}")
    except URLError as failure:
        sys.exit(f"Could not connect: {failure.reason}")
