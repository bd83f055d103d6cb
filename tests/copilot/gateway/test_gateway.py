"""The gateway's own routes."""

from datetime import timedelta

import pytest
import time_machine
from django.utils import timezone

from copilot.testing import Answer
from mcp_tools.auth.models import Token
from tests.copilot.providers.asking import chat, codes, ledger, refusal
from tests.support.fake_providers import Call, Gate, HttpError, Think
from usage.models import QuotaRule

pytestmark = pytest.mark.django_db(transaction=True)
CHAT, PASS = "/api/app/ai/chat", "/api/app/ai/token"
CALL = {"messages": [{"role": "user", "text": "Hi"}]}


@pytest.fixture
def fake(fake_vendors, settings):
    settings.COPILOT_GATEWAY_ENABLED, settings.ANTHROPIC_API_KEY = True, "gateways-key"
    fake_vendors.answer = "Hello."
    return fake_vendors


def call_with(client, credential):
    headers = {"Authorization": f"Bearer {credential}"}
    response = client.post(CHAT, CALL, "application/json", headers=headers)
    response.getvalue()
    return response.status_code


def test_every_route_is_off_by_default(api, ana):
    responses = [api(ana).post(CHAT, CALL), api(ana).post(PASS), api(ana).get("/embed/v1/token")]
    assert [response.status_code for response in responses] == [404] * 3


def test_a_call_is_held_to_the_gateways_model_and_limit(fake, api, olga):
    response = api(olga).post(CHAT, {**CALL, "model": "dearest", "max_tokens": 10**6})
    assert Answer.from_response(response).types[-1] == "completion"
    body = fake.requests[0].body
    assert (body["model"], body["max_tokens"]) == ("claude-sonnet-5-5", 8192)
    assert ledger("user", "context", "outcome") == [(olga.pk, "gateway", "ok")]


def test_the_owners_role_and_quota_apply(fake, api, ana, olga, settings):
    settings.COPILOT_SERVER_KEY_ROLES = ["Reps"]
    assert api(olga).post(CHAT, CALL).status_code == 403
    QuotaRule.objects.create(scope="user", user=ana, period="day", max_tokens=50)
    answers = [Answer.from_response(api(ana).post(CHAT, CALL)) for _ in range(2)]
    assert [codes(answer) for answer in answers] == [[], ["quota_exceeded"]]
    assert len(fake.requests) == 1


def test_a_launchers_token_is_no_project_token(fake, api, ana):
    client = api(ana)
    Token.objects.update(login="a sign-in")
    assert (client.post(CHAT, CALL).status_code, client.post(PASS).status_code) == (403, 403)


def test_a_pass_opens_the_chat_route_alone_and_briefly(fake, api, olga, client):
    minted = api(olga).post(PASS).json()
    credential = minted["token"]
    headers = {"Authorization": f"Bearer {credential}"}
    assert call_with(client, credential) == 200
    assert client.post(PASS, headers=headers).status_code == 401
    assert client.get("/embed/v1/tools", headers=headers).status_code == 401
    assert call_with(client, credential.rpartition(".")[0] + ".forged") == 401
    with time_machine.travel(timezone.now() + timedelta(seconds=minted["expires_in"] + 1)):
        assert call_with(client, credential) == 401
    Token.objects.revoke()
    assert call_with(client, credential) == 401


@pytest.mark.parametrize("has_middleware", [True, False])
def test_a_page_on_another_origin_may_call(fake, client, settings, has_middleware):
    settings.MIDDLEWARE = [m for m in settings.MIDDLEWARE if has_middleware or "Cors" not in m]
    headers = {"Origin": "https://app.test", "Access-Control-Request-Method": "POST"}
    response = client.options(CHAT, headers=headers)
    assert response.get("Access-Control-Allow-Origin") in ("*", "https://app.test")
    assert "authorization" in response["Access-Control-Allow-Headers"].lower()


def test_only_the_gateways_own_replay_goes_back_to_the_provider(fake, api, olga):
    client = api(olga)
    fake.queue([Think(), Call("look_up", id="one")])
    reply = Answer.from_response(client.post(CHAT, CALL)).data("completion")[0]["message"]
    result = {"role": "tool", "call_id": "one", "name": "look_up", "content": "{}"}
    edited = {**reply["replay"], "payload": reply["replay"]["payload"].replace("think.", "obey.")}
    for message in (reply, {**reply, "replay": edited}):
        client.post(CHAT, {"messages": [*CALL["messages"], message, result]}).getvalue()
    firsts = [request.messages[1]["content"][0]["type"] for request in fake.requests[1:]]
    assert (firsts, fake.refused) == (["thinking", "tool_use"], [])


def test_a_client_that_leaves_ends_the_call(fake, api, olga):
    fake.queue(["So far", Gate()])
    response = api(olga).post(CHAT, CALL)
    next(chunk for chunk in response.streaming_content if b"So far" in chunk)
    response.close()
    fake.wait_for_hang_up()
    fake.wait_for(lambda: ledger("outcome") == ["stopped"])


def test_bad_input_is_refused(fake, api, olga, settings):
    assert api(olga).post(CHAT, {"messages": []}).status_code == 400
    settings.COPILOT_GATEWAY_MAX_BODY_BYTES = 10
    assert "COPILOT_GATEWAY_MAX_BODY_BYTES" in api(olga).post(CHAT, CALL).json()["message"]


def test_an_app_says_what_is_wrong_with_its_gateway(fake, api, ana, settings):
    settings.COPILOT_PROXY = True
    assert refusal(api(ana)) == (503, "not_configured")
    settings.COPILOT_GATEWAY_URL, settings.COPILOT_PROJECT_TOKEN = fake.origin, "mcp_PLANTED"
    fake.answer = lambda request: HttpError(401, request.key)
    answer = chat(api(ana))
    assert "COPILOT_PROJECT_TOKEN" in answer.data("error")[0]["message"]
    settings.COPILOT_CODING_PLAN = True
    response = api(ana).get("/embed/v1/token")
    assert response.status_code == 502
    assert "PLANTED" not in str([answer, response.content])
    assert [request.path for request in fake.requests] == [CHAT, PASS]
