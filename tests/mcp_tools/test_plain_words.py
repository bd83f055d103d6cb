import re
from pathlib import Path

import pytest
from django.conf import settings
from django.contrib.auth.models import User

from copilot.testing import Answer, call, scripted_model
from mcp_tools import Caller
from mcp_tools.plain_words import plain_message

PLAIN = "?wording=plain"
READER = Caller(User(), is_on_page=True)


@pytest.mark.parametrize(
    ("message", "plain"),
    [
        ("Up to 3 (COPILOT_MAX_IMAGES). Remove one.", "Up to 3. Remove one."),
        ("Past 5242880 bytes (MCP_TOOLS_MAX_BODY_BYTES).", "Past 5.0\xa0MB."),
        (
            "10.0.0.1 is private. List it in COPILOT_ALLOWED_PRIVATE_HOSTS.",
            "10.0.0.1 is private. Ask an administrator of this site for help.",
        ),
        ("No order (ORDER_ID) has 12 bytes.", "No order (ORDER_ID) has 12 bytes."),
    ],
)
def test_a_setting_is_taken_out_and_a_hosts_own_words_stay(message, plain):
    assert plain_message(READER, "any", message) == plain
    assert plain_message(Caller(User()), "any", message) == message
    assert plain_message(Caller(User(is_superuser=True), is_on_page=True), "", message) == message


def test_a_provider_that_will_not_answer_keeps_its_cause_and_gains_a_remedy():
    cause = "The model provider did not accept the API key."
    assert plain_message(READER, "provider_auth", cause) == (
        f"{cause} If you chose the provider yourself, check your settings. "
        "Otherwise ask an administrator of this site."
    )
    assert plain_message(Caller(User()), "provider_auth", cause) == cause


def test_no_message_that_is_given_a_setting_keeps_it_in_either_language():
    catalogs = Path(settings.BASE_DIR).glob("*/locale/pt_BR/LC_MESSAGES/django.po")
    lines = [line for path in catalogs for line in path.read_text(encoding="utf-8").splitlines()]
    messages = [line.partition(" ")[2].strip('"') for line in lines if "%(setting)s" in line]
    assert len(messages) > 40
    for message in messages:
        plain = plain_message(READER, "any", message.replace("%(setting)s", "COPILOT_LIMIT"))
        assert not re.search(r"COPILOT|\(\)", plain), message


@pytest.mark.django_db
def test_a_page_gets_a_sentence_and_a_program_and_the_log_get_the_detail(api, ana, caplog):
    client, body = api(ana), {"type": "table", "title": "x" * 201, "sql": "SELECT 1"}
    program = client.post("/embed/v1/widgets", body).json()
    assert "String should have at most" in program["message"]
    assert client.post(f"/embed/v1/widgets{PLAIN}", body).json() == {
        "error": "bad_request",
        "message": "That text is too long. Use at most 200 characters.",
    }
    assert program["message"] in caplog.text


@pytest.mark.django_db(transaction=True)
def test_a_turn_is_reworded_for_its_reader_and_not_for_the_model(api, ana, shop, settings, caplog):
    settings.COPILOT_MAX_TURN_BYTES = 2000
    client, body = api(ana), {"message": "Hi", "conversationId": "c"}
    with scripted_model(call("query_db", sql="SELECT nope FROM shop_invoice"), "x" * 3000) as model:
        answer = Answer.from_response(client.post(f"/embed/v1/chat{PLAIN}", body))
    [result], [error] = answer.results, answer.data("error")
    assert (result["error"], "nope" in result["message"]) == ("unknown_column", False)
    assert "nope" in model.requests[1].messages[-1].content
    assert error["message"] == "The answer is larger than 2.0\xa0KB. Ask for less."
    assert "COPILOT_MAX_TURN_BYTES" in caplog.text
    assert "COPILOT_MAX_TURN_BYTES" in client.get("/embed/v1/conversations/c").text
    assert "COPILOT_" not in client.get(f"/embed/v1/conversations/c{PLAIN}").text
