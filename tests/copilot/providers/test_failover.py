from datetime import timedelta
from io import StringIO

import pytest
from django.core.cache import cache
from django.core.management import CommandError, call_command
from django.utils import timezone

from copilot.preferences.models import Cooldown, Failover
from copilot.providers import retry
from copilot.testing import Answer
from tests.copilot.providers.asking import CHAT, CONFIG, chat, codes, ledger
from tests.support.fake_providers import (
    Call,
    Drop,
    End,
    Gate,
    HttpError,
    Pause,
    Raw,
    StreamError,
    Think,
    json_reply,
)

pytestmark = pytest.mark.django_db(transaction=True)
A, B, C = POOL = ["x/a:free", "x/b:free", "x/c:free"]
PAID = "x/paid"


@pytest.fixture
def fake(fake_vendors, settings):
    settings.OPENROUTER_API_KEY = "site-key"
    settings.COPILOT_MODEL = "free-rotate"
    settings.COPILOT_FREE_MODELS = POOL
    return fake_vendors


@pytest.fixture(autouse=True)
def _short_pauses(monkeypatch):
    monkeypatch.setattr(retry, "_FIRST_PAUSE_S", 0.01)


def asked(fake):
    return [request.body["model"] for request in fake.requests]


def failovers():
    return list(Failover.objects.order_by("pk").values_list("from_model", "to_model", "reason"))


def test_a_passing_failure_is_retried_and_each_attempt_is_counted(fake_provider, api, ana):
    fake_provider.queue(HttpError(429), HttpError(503), "Here.")
    answer = chat(api(ana))
    assert (answer.text, codes(answer)) == ("Here.", [])
    assert ledger("outcome") == ["error", "error", "ok"]


@pytest.mark.parametrize(
    ("reply", "attempts", "code"),
    [
        (HttpError(500), 2, "provider_unavailable"),
        (HttpError(401), 1, "provider_auth"),
        (HttpError(429, headers={"Retry-After": "120"}), 1, "provider_rate_limit"),
        (HttpError(429, headers={"Retry-After": "14"}), 1, "provider_rate_limit"),
    ],
    ids=["bounded", "hopeless", "a long wait", "past the deadline"],
)
def test_retrying_stops(fake_provider, api, ana, settings, reply, attempts, code):
    settings.COPILOT_PROVIDER_RETRIES = 1
    settings.COPILOT_REQUEST_DEADLINE_MS = 14_000
    fake_provider.answer = reply
    assert codes(chat(api(ana))) == [code]
    assert len(fake_provider.requests) == len(ledger("pk")) == attempts


def test_stopping_a_turn_hangs_up_on_the_provider(fake_provider, api, ana):
    client = api(ana)
    fake_provider.queue(["So far", gate := Gate(), "and more"])
    response = client.post(CHAT, {"message": "Hi", "conversationId": "one"})
    gate.wait_until_reached()
    client.post("/embed/v1/conversations/one/stop")
    fake_provider.wait_for_hang_up()
    assert b"and more" not in response.getvalue()


@pytest.mark.parametrize(
    ("failure", "reason"),
    [
        (HttpError(404), "provider_not_found"),
        (HttpError(429), "provider_rate_limit"),
        ([StreamError()], "provider_unavailable"),
        ([Think(), End()], "provider_interrupted"),
        ([Drop()], "provider_interrupted"),
        ([], "provider_empty"),
    ],
)
def test_rotation_moves_on_and_later_turns_avoid_the_model(fake, api, ana, bruno, failure, reason):
    fake.queue(failure, Call("shop__list_customer"), "From B.", "From B again.")
    answer = chat(api(ana, tenant="east"))
    assert (answer.text, codes(answer, "warning")) == ("From B.", ["model_failover"])
    assert chat(api(bruno)).text == "From B again."
    assert asked(fake) == ledger("model") == [A, B, B, B]
    assert failovers() == [(A, B, reason)]
    stored = Failover.objects.get()
    turn_id = answer.data("message_end")[0]["turnId"]
    assert (stored.user, stored.tenant, stored.turn_id) == (ana, "east", turn_id)

    Cooldown.objects.update(until=timezone.now() - timedelta(seconds=1))
    fake.queue("A is back.")
    chat(api(bruno))
    assert asked(fake)[-1] == A


@pytest.mark.parametrize(
    ("setting", "hanging"),
    [
        ("COPILOT_FREE_FIRST_TOKEN_MS", [Gate(), HttpError(500)]),
        ("COPILOT_FREE_FIRST_TOKEN_MS", [Raw(b": OPENROUTER PROCESSING\n\n"), Pause(0.02)] * 5000),
        ("COPILOT_FREE_STALL_MS", [Think(), Gate()]),
    ],
    ids=["no headers", "only comments", "a stall while thinking"],
)
def test_rotation_does_not_wait_for_a_model_that_hangs(fake, api, ana, settings, setting, hanging):
    setattr(settings, setting, 200)
    fake.answer = lambda request: hanging if request.body["model"] == A else "Here."
    chat(api(ana))
    assert failovers()[0] == (A, B, "provider_timeout")


@pytest.mark.parametrize("model", ["free-rotate", PAID])
def test_two_attempts_answers_are_never_joined(fake, api, ana, settings, model):
    settings.COPILOT_MODEL, settings.COPILOT_PROVIDER_RETRIES = model, 2
    fake.queue(["Half", gate := Gate(), Drop()], "Whole.")
    response = api(ana).post(CHAT, {"message": "Hi"})
    next(chunk for chunk in response.streaming_content if b"Half" in chunk)
    gate.open()
    rest = Answer.from_response(response)
    assert (rest.text, codes(rest)) == ("", ["provider_interrupted"])
    assert ledger("outcome") == ["error"]


def test_rotation_ends_when_every_model_has_failed(fake, api, ana):
    fake.answer = HttpError(503)
    assert codes(chat(api(ana))) == ["free_models_busy"]
    assert [row[:2] for row in failovers()] == [(A, B), (B, C), (C, "")]


def test_rotation_ends_at_the_accounts_daily_cap(fake, api, ana):
    fake.answer = HttpError(429, "Rate limit exceeded: free-models-per-day")
    assert (codes(chat(api(ana))), asked(fake)) == (["provider_daily_limit"], [A])


def test_one_users_key_or_words_cool_no_model_for_others(fake, api, ana, bruno):
    own = api(ana)
    own.put(CONFIG, {"provider": "openrouter", "apiKey": "anas-key"})
    fake.queue(HttpError(429), "B", HttpError(403, "Your input was flagged"), "B", "A")
    for client in (own, api(bruno), api(bruno)):
        chat(client)
    assert asked(fake) == [A, B, A, B, A]


@pytest.mark.parametrize("spent", [HttpError(402), HttpError(403, "Key limit exceeded")])
def test_a_paid_model_with_no_credit_falls_back(fake, api, ana, settings, spent):
    settings.COPILOT_MODEL, settings.COPILOT_FREE_FALLBACK = PAID, True
    fake.queue(spent, Call("shop__list_customer"), "For free.")
    answer = chat(api(ana))
    assert (answer.text, codes(answer, "warning")) == ("For free.", ["free_fallback"])
    assert ledger("model", "is_free") == [(PAID, False), (A, True), (A, True)]
    assert failovers() == [(PAID, A, "provider_credit")]


def test_falling_back_takes_one_of_the_days_free_turns(fake, api, ana, shop, settings):
    settings.COPILOT_MODEL, settings.COPILOT_FREE_FALLBACK = PAID, True
    settings.COPILOT_FREE_DAILY_LIMIT = 1
    client, gate = api(ana), Gate()
    fake.answer = lambda request: [gate, HttpError(402)] if request.body["model"] == PAID else "Hi."
    turns = [client.post(CHAT, {"message": "Hi", "conversationId": name}) for name in "ab"]
    gate.wait_until_reached(times=2)
    gate.open()
    assert sorted(codes(Answer.from_response(turn)) for turn in turns) == [[], ["quota_exceeded"]]
    assert asked(fake) == [PAID, PAID, A]

    fake.queue("There is credit again.")
    assert codes(chat(client)) == []


def test_suggestions_take_none_of_them(fake, api, ana, settings):
    settings.COPILOT_MODEL, settings.COPILOT_FREE_FALLBACK = PAID, True
    settings.COPILOT_FREE_DAILY_LIMIT = 1
    cache.clear()
    fake.answer = HttpError(402)
    assert api(ana).post("/embed/v1/suggestions", {}).status_code == 200
    assert asked(fake) == [PAID]


MODERATED = {"error": {"metadata": {"reasons": ["x"], "flagged_input": "Key limit exceeded"}}}


@pytest.mark.parametrize(
    ("reply", "is_on", "own_key", "code"),
    [
        (HttpError(403, body=MODERATED), True, None, "provider_moderation"),
        (HttpError(403, "Not for you"), True, None, "provider_forbidden"),
        (HttpError(500), True, None, "provider_unavailable"),
        (HttpError(402), False, None, "provider_credit"),
        (HttpError(402), True, "anas-key", "provider_credit"),
    ],
)
def test_nothing_else_falls_back(fake, api, ana, settings, reply, is_on, own_key, code):
    settings.COPILOT_MODEL, settings.COPILOT_FREE_FALLBACK = PAID, is_on
    client = api(ana)
    client.put(CONFIG, {"provider": "openrouter", "apiKey": own_key})
    fake.answer = reply
    assert (codes(chat(client)), asked(fake), failovers()) == ([code], [PAID], [])


def listing(model, price="0", tools=True, **more):
    parameters = ["tools"] if tools else []
    prices = {"prompt": price, "completion": price}
    return {"id": model, "supported_parameters": parameters, "pricing": prices, **more}


def test_a_refresh_replaces_the_pool_and_prunes_the_catalogue(fake, api, ana, settings):
    settings.COPILOT_FREE_MODELS = []
    listed = [
        listing("new/one:free"),
        listing("no/tools:free", tools=False),
        listing("gone/by:free", expiration_date="2020-01-01"),
        listing("not/really:free", price="0.1"),
        listing("google/gemini-3.8-flash", price="0.1", name="Gemini 3.8 Flash"),
    ]
    fake.queue(json_reply({"data": listed}), json_reply({"data": []}), HttpError(500), "Hi.")
    call_command("copilot_refresh_models", stdout=StringIO())
    for _ in range(2):
        with pytest.raises(CommandError, match="nothing changed"):
            call_command("copilot_refresh_models")

    providers = {one["id"]: one for one in api(ana).get(CONFIG).json()["providers"]}
    groups = {
        g["label"]: [m["label"] for m in g["models"]] for g in providers["openrouter"]["groups"]
    }
    assert groups == {
        "Top picks": ["Gemini 3.8 Flash"],
        "Free": ["Free models, in rotation", "new/one:free"],
    }
    chat(api(ana))
    assert fake.requests[-1].body["model"] == "new/one:free"


def test_verification_gives_each_models_verdict(fake, settings):
    settings.COPILOT_PROVIDER, settings.ANTHROPIC_API_KEY = "openrouter", "another-key"
    uses_it = [Think(), Call("count_orders", {"status": "open"})], "Seven."
    fake.queue(*uses_it, "I cannot.", HttpError(404), *uses_it)
    with pytest.raises(CommandError, match="Models that failed: 1"):
        call_command("copilot_verify_models", stdout=(printed := StringIO()))
    assert [" ".join(line.split()) for line in printed.getvalue().splitlines()] == [
        f"tools openrouter {A}",
        f"text only openrouter {B}",
        f"error openrouter {C} The model provider does not know this model or this address. "
        "(HTTP 404)"
        " Something went wrong.",
        "tools anthropic claude-sonnet-5-5",
    ]
    assert ledger("context") == ["verify"] * 6
