"""Plant keys, have the provider echo them in every kind of failure, and look everywhere."""

import logging
from io import StringIO

import pytest
from django.core.management import CommandError, call_command
from django.db import connection

from copilot.preferences.models import Preferences
from tests.copilot.providers.asking import CHAT, CONFIG
from tests.support.fake_providers import Drop, End, HttpError, Raw, StreamError, json_reply

pytestmark = pytest.mark.django_db(transaction=True)
MARK = "PLANTED"
FAILURES = [
    *(
        lambda echo, status=status: HttpError(status, echo)
        for status in (307, 400, 401, 402, 403, 404, 429, 500)
    ),
    lambda echo: HttpError(400, body=[{"error": {"message": echo, "code": echo, "type": echo}}]),
    lambda echo: json_reply({"error": {"message": echo}}),
    lambda echo: [StreamError(echo)],
    lambda echo: ["Half", StreamError(echo, 401)],
    lambda echo: Raw(f"event: error\ndata: {echo}\n\n".encode()),
    lambda echo: [Raw(f'data: {{"{echo}'.encode()), Drop()],
    lambda echo: [End()],
]


def every_row():
    with connection.cursor() as cursor:
        for table in connection.introspection.table_names():
            cursor.execute(f"SELECT * FROM {connection.ops.quote_name(table)}")
            yield from cursor.fetchall()


@pytest.mark.parametrize(
    ("provider", "owner"),
    [("anthropic", "user"), ("openai", "admin"), ("google", "user"), ("openrouter", "setting")],
)
def test_no_failure_lets_a_key_out(
    fake_vendors, api, ana, root, client, settings, caplog, provider, owner
):
    caplog.set_level(logging.DEBUG)
    for name in ("openai", "anthropic", "httpx2", "copilot"):
        caplog.set_level(logging.DEBUG, name)
    fake, user, key = fake_vendors, api(ana), f"sk-{MARK}-{owner}"
    client.force_login(root)
    settings.COPILOT_PROVIDER, settings.COPILOT_FREE_MODELS = provider, ["x/a:free"]
    settings.COPILOT_MODEL = "free-rotate" if provider == "openrouter" else None
    settings.COPILOT_API_KEY = key if owner == "setting" else f"sk-{MARK}-unused"
    form = {f"{provider}_key": key} if owner == "admin" else {}
    choice = {"provider": provider, "apiKey": key if owner == "user" else None}
    responses = [
        client.post("/admin/copilot/preferences/add/", {**form, "max_steps": "not a number"}),
        client.post("/admin/copilot/preferences/add/", form, follow=True),
        user.put(CONFIG, {**choice, "apiKey": f"{key} with spaces"}),
        user.put(CONFIG, {**choice, "apiKey": [key]}),
        user.put(CONFIG, choice),
    ]
    seen = [response.getvalue() for response in responses]

    for failure in FAILURES:
        fake.queue(lambda request, failure=failure: failure(f"Incorrect key: {request.key}"))
        seen.append(user.post(CHAT, {"message": "Hi", "conversationId": "one"}).getvalue())
        assert b'"type":"error"' in seen[-1].replace(b" ", b"")
    assert [request.key for request in fake.requests] == [key] * len(FAILURES)

    fake.answer = lambda request: HttpError(401, request.key)
    with pytest.raises(CommandError) as failed:
        call_command("copilot_verify_models", "--user", "ana", stdout=(printed := StringIO()))
    responses = [
        client.post("/admin/copilot/preferences/test/", follow=True),
        client.get(f"/admin/copilot/preferences/{Preferences.objects.get().pk}/change/"),
        user.get(CONFIG),
        user.get("/embed/v1/conversations/one"),
    ]
    assert [response.status_code for response in responses] == [200] * 4
    assert "provider_auth" in caplog.text
    places = {
        "a response": [*seen, *(response.content for response in responses)],
        "a row": list(every_row()),
        "the log": [caplog.text, *(vars(record) for record in caplog.records)],
        "the model's input": [request.body for request in fake.requests],
        "the command's output": [printed.getvalue(), failed.value],
    }
    assert [place for place, content in places.items() if MARK in str(content)] == []
