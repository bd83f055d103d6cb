"""Proposing and deciding over HTTP, against a server that the test has started."""

import httpx2

from copilot.testing import Answer


def client_of(server, **headers):
    # gunicorn closes an idle connection after two seconds, which a request could run into.
    limits = httpx2.Limits(max_keepalive_connections=0)
    return httpx2.Client(
        base_url=server.url, headers=headers, limits=limits, trust_env=False, timeout=90
    )


def call_tool(client, name, /, **args):
    response = client.post("/embed/v1/tool-call", json={"name": name, "args": args})
    assert response.status_code == 200, response.text
    return response.json()["result"]


def approve(client, card, conversation="c"):
    """The `confirm_result`, or the body of a refusal."""
    body = {"confirm": {"id": card["id"], "approved": True}, "conversationId": conversation}
    response = client.post("/embed/v1/chat", json=body)
    if response.status_code != 200:
        return response.json()
    response.getvalue = response.read
    [result] = Answer.from_response(response).data("confirm_result")
    return result
