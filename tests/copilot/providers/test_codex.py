import json
import time
from io import StringIO

import jwt
import pytest
from django.core.management import call_command

from copilot.preferences.models import ProviderConfig
from copilot.secrets import unseal
from copilot.testing import Answer
from tests.copilot.providers.asking import CHAT, CONFIG, chat, codes, ledger, refusal
from tests.support.fake_providers import Call, Gate, HttpError, json_reply

pytestmark = pytest.mark.django_db(transaction=True)


def token(**claims):
    return jwt.encode(claims, "not checked by anyone in these tests")


FRESH, EXPIRED = token(exp=time.time() + 86_400), token(exp=1)
RENEWED = json_reply({"access_token": FRESH, "refresh_token": "second", "id_token": None})


def auth_json(access_token):
    identity = token(**{"https://api.openai.com/auth": {"chatgpt_account_id": "account-1"}})
    tokens = {"id_token": identity, "access_token": access_token, "refresh_token": "first"}
    return json.dumps({"OPENAI_API_KEY": "sk-other", "tokens": tokens}, indent=2)


def connect(client, pasted):
    return client.put(CONFIG, {"provider": "codex", "apiKey": pasted, "consent": True})


def stored():
    row = ProviderConfig.objects.get()
    return json.loads(unseal(row.sealed_key, row.secret_context()))


@pytest.fixture
def fake(fake_vendors, settings):
    settings.COPILOT_CODEX_EXPERIMENTAL = True
    return fake_vendors


def test_without_its_flag_it_is_absent_and_refused(fake, api, ana, settings):
    client = api(ana)
    assert connect(client, auth_json(FRESH)).status_code == 200
    settings.COPILOT_CODEX_EXPERIMENTAL = False
    assert "codex" not in [one["id"] for one in client.get(CONFIG).json()["providers"]]
    assert connect(client, auth_json(FRESH)).status_code == 403
    assert refusal(client) == (403, "provider_not_allowed")


def test_only_the_tokens_are_kept_and_used(fake, api, ana):
    client = api(ana)
    connect(client, auth_json(FRESH))
    assert stored() == {"access_token": FRESH, "refresh_token": "first", "account_id": "account-1"}
    fake.queue(Call("shop__list_customer"), "None.")
    assert chat(client).text == "None."
    assert {(r.key, r.headers["chatgpt-account-id"]) for r in fake.requests} == {
        (FRESH, "account-1")
    }
    assert ledger("provider", "key_owner") == [("codex", "user")] * 2


@pytest.mark.parametrize(
    "pasted", ["sk-secret", '{"OPENAI_API_KEY": "sk-secret"}', '{"tokens": {}}']
)
def test_anything_but_a_login_is_refused(fake, api, ana, pasted):
    response = connect(api(ana), pasted)
    assert (response.status_code, response.json()["error"]) == (400, "invalid_key")
    assert not ProviderConfig.objects.exists()


def test_two_turns_at_once_refresh_a_login_once(fake, api, ana):
    client, gate = api(ana), Gate()
    connect(client, auth_json(EXPIRED))
    fake.answer = lambda request: [gate, RENEWED] if request.api == "token" else "Hi."
    turns = [client.post(CHAT, {"message": "Hi", "conversationId": name}) for name in "ab"]
    gate.wait_until_reached()
    gate.open()
    assert [Answer.from_response(turn).text for turn in turns] == ["Hi.", "Hi."]
    assert [r.body["refresh_token"] for r in fake.requests if r.api == "token"] == ["first"]
    assert stored()["refresh_token"] == "second"


def test_a_stopped_turn_still_saves_the_new_login(fake, api, ana):
    client, gate = api(ana), Gate()
    connect(client, auth_json(EXPIRED))
    fake.queue([gate, RENEWED])
    turn = client.post(CHAT, {"message": "Hi", "conversationId": "a"})
    gate.wait_until_reached()
    client.post("/embed/v1/conversations/a/stop")
    turn.getvalue()
    gate.open()
    fake.wait_for(lambda: ProviderConfig.objects.get().locked_until is None)
    assert stored()["refresh_token"] == "second"


def test_a_refused_token_is_refreshed_and_an_ended_login_is_reported(fake, api, ana):
    client = api(ana)
    connect(client, auth_json("opaque"))
    fake.queue(HttpError(401), RENEWED, "Hi.", HttpError(401), HttpError(401, "reused"))
    assert chat(client).text == "Hi."
    assert codes(chat(client)) == ["codex_signed_out"]


def test_a_login_can_be_verified_from_its_file(fake, tmp_path):
    (path := tmp_path / "auth.json").write_text(auth_json(FRESH))
    fake.queue("I have no tools.")
    call_command("copilot_verify_models", "--codex", path, stdout=(printed := StringIO()))
    assert printed.getvalue().startswith("text only  codex")
