"""The three clouds, through their real SDKs and credential chains, against fakes on loopback."""

import socket
from contextlib import aclosing
from decimal import Decimal
from uuid import uuid4

import pytest

from copilot.agent.events import TextDelta
from copilot.agent.messages import UserMessage
from copilot.agent.model import ModelRequest
from copilot.preferences.effective import Effective
from copilot.preferences.models import Preferences, ProviderConfig, ProviderFailure
from copilot.preferences.routes import server_endpoint
from copilot.providers.wire import clouds
from copilot.providers.wire.remote import RemoteModel
from mcp_tools.runtime import wait_for
from tests.copilot.providers.asking import CHAT, CONFIG, ask, chat, codes, ledger, refusal
from tests.support.fake_providers import Call, Gate, HttpError, StreamError, Think, Tokens
from tests.support.fake_providers import clouds as fakes
from usage.models import ModelPrice, QuotaRule

turns = pytest.mark.django_db(transaction=True)
CLAUDE = "eu.anthropic.claude-haiku-4-5-20251001-v1:0"
MODELS = [
    ("azure", "gpt-6-luna"),
    ("bedrock", CLAUDE),
    ("vertex", "claude-haiku-4-5@20251001"),
    ("vertex", "gemini-3.5-flash"),
]


@pytest.fixture(scope="module")
def server():
    with fakes.FakeClouds() as server:
        yield server


@pytest.fixture
def cloud(server, settings, monkeypatch, tmp_path):
    """A site that has an identity at every cloud, and has chosen none of them."""
    server.reset()
    (account := tmp_path / "account.json").write_text(server.service_account())
    for name, value in {
        "AZURE_OPENAI_ENDPOINT": f"{server.origin}/",
        "AZURE_TOKEN_CREDENTIALS": "ManagedIdentityCredential",
        "IDENTITY_ENDPOINT": f"{server.origin}/identity",
        "IDENTITY_HEADER": fakes.IDENTITY_SECRET,
        "AWS_REGION": fakes.AWS_REGION,
        "AWS_ACCESS_KEY_ID": fakes.AWS_KEY_ID,
        "AWS_SECRET_ACCESS_KEY": fakes.AWS_SECRET,
        "AWS_SESSION_TOKEN": fakes.AWS_SESSION,
        "ANTHROPIC_BEDROCK_BASE_URL": server.origin,
        "GOOGLE_APPLICATION_CREDENTIALS": str(account),
        "GOOGLE_CLOUD_PROJECT": fakes.PROJECT,
        "GOOGLE_CLOUD_LOCATION": fakes.LOCATION,
        "ANTHROPIC_VERTEX_BASE_URL": f"{server.origin}/v1",
    }.items():
        monkeypatch.setenv(name, value)
    settings.COPILOT_PROVIDER_RETRIES = 0
    # Clients are kept with their tokens. A header of its own gives each test new ones.
    providers = ("azure", "bedrock", "vertex")
    settings.COPILOT_PROVIDER_HEADERS = [f"{name}=X-Test: {uuid4()}" for name in providers]

    elsewhere, look_up = [], socket.getaddrinfo

    def loopback_only(host, *args, **kwargs):
        if host not in ("127.0.0.1", "localhost"):
            elsewhere.append(host)
            raise socket.gaierror(host)
        return look_up(host, *args, **kwargs)

    monkeypatch.setattr(socket, "getaddrinfo", loopback_only)
    yield server
    assert elsewhere == []


def use(settings, provider, model):
    settings.COPILOT_PROVIDER, settings.COPILOT_MODEL = provider, model
    return RemoteModel(server_endpoint(Effective([])))


@turns
@pytest.mark.parametrize(
    ("provider", "model", "dollars_a_million"),
    [(*pair, price) for pair, price in zip(MODELS, ["0.10", "1.10", "1", "1.50"], strict=True)],
)
def test_a_turn_runs_on_the_sites_identity_and_is_priced(
    cloud, settings, api, ana, shop, provider, model, dollars_a_million
):
    use(settings, provider, model)
    query = Call("query_db", {"sql": "SELECT 1 AS one"})
    cloud.queue([Think(), query, Tokens(10_000, 0)], ["It is ", "one.", Tokens(10_000, 0)])
    answer = chat(api(ana))
    assert (cloud.refused, codes(answer), answer.text) == ([], [], "It is one.")
    first, second = cloud.model_requests
    assert first.model.removeprefix("google/") == model
    assert "x-test" in first.headers
    assert len(cloud.requests) == 2 + (provider != "bedrock")  # one token serves both
    if "claude" in model:
        assert second.messages[1]["content"][0]["type"] == "thinking"
        assert "cache_control" in second.messages[-1]["content"][-1]
    cost = Decimal(dollars_a_million) / 100
    assert ledger("provider", "key_owner", "cost") == [(provider, "server", cost)] * 2


@pytest.mark.parametrize(
    ("provider", "model", "variable", "key"),
    [
        (*MODELS[0], "AZURE_OPENAI_API_KEY", fakes.AZURE_KEY),
        (*MODELS[1], "AWS_BEARER_TOKEN_BEDROCK", fakes.BEDROCK_KEY),
        (*MODELS[2], "COPILOT_API_KEY", fakes.GOOGLE_TOKEN),
        ("vertex", "google/gemini-3.8-flash", "COPILOT_API_KEY", fakes.GOOGLE_TOKEN),
    ],
)
def test_a_key_takes_the_place_of_the_identity(cloud, settings, provider, model, variable, key):
    setattr(settings, variable, key)
    cloud.queue("Hi.")
    assert ask(use(settings, provider, model)).message.text == "Hi."
    assert [request.key for request in cloud.requests] == [key]


@pytest.mark.parametrize("path", ["", "/openai", "/openai/v1/"])
def test_azures_address_may_be_any_that_its_portal_shows(cloud, settings, path):
    settings.COPILOT_BASE_URL, settings.COPILOT_API_KEY = cloud.origin + path, fakes.AZURE_KEY
    cloud.queue("Hi.")
    assert ask(use(settings, *MODELS[0])).message.text == "Hi."
    assert cloud.requests[0].body["max_output_tokens"] == 500


@pytest.mark.parametrize(("provider", "model"), MODELS)
def test_a_refusal_is_one_attempt_and_keeps_its_words_but_no_token(
    cloud, settings, provider, model
):
    def echo(request):
        sent = cloud.model_requests[-1].headers
        token = sent.get("x-amz-security-token") or sent["authorization"].split()[1]
        id_header = {"azure": "apim-request-id", "bedrock": "x-amzn-RequestId"}
        headers = {id_header.get(provider, "x-request-id"): "req-7", "Retry-After": "3"}
        return HttpError(429, headers=headers, body={"message": f"Slow down, {token}"})

    cloud.queue(echo, HttpError(307, headers={"Location": f"{cloud.origin}/moved"}))
    error = ask(use(settings, provider, model)).error
    assert (error.code, error.retry_after, error.may_be_billed) == ("provider_rate_limit", 3, False)
    assert error.report == "Slow down, *** [req-7]"
    assert ask(use(settings, provider, model)).error.code == "provider_redirect"
    assert (len(cloud.model_requests), cloud.refused) == (2, [])


def test_an_exception_in_bedrocks_stream_is_sorted_and_billed(cloud, settings):
    cloud.queue(["Half", StreamError("Too many tokens, please wait.")])
    outcome = ask(use(settings, *MODELS[1]))
    assert (outcome.text, outcome.error.code) == ("Half", "provider_rate_limit")
    assert outcome.error.report == "Too many tokens, please wait. [r-1]"
    assert outcome.error.may_be_billed


@pytest.mark.parametrize(("provider", "model"), MODELS)
def test_text_arrives_while_the_model_is_writing_and_closing_hangs_up(
    cloud, settings, provider, model
):
    async def first_text(remote):
        async with aclosing(remote.stream(ModelRequest("", (UserMessage("Hi"),), 50))) as events:
            async for event in events:
                if isinstance(event, TextDelta):
                    return event.text

    cloud.queue(["First", Gate(), "never"])
    assert wait_for(first_text(use(settings, provider, model))) == "First"
    cloud.wait_for_hang_up()


@turns
@pytest.mark.parametrize(("provider", "model"), [MODELS[0], MODELS[2], MODELS[3]])
def test_credentials_that_fail_are_named_and_cost_nothing(
    cloud, settings, monkeypatch, api, ana, tmp_path, provider, model
):
    monkeypatch.setenv("AZURE_TOKEN_CREDENTIALS", "EnvironmentCredential")
    monkeypatch.setenv("GOOGLE_APPLICATION_CREDENTIALS", str(tmp_path / "missing.json"))
    use(settings, provider, model)
    assert codes(chat(api(ana))) == ["provider_credentials"]
    assert ProviderFailure.objects.get().detail
    assert (cloud.requests, ledger("prompt_tokens", "cost")) == ([], [(0, 0)])


@pytest.mark.parametrize(
    ("provider", "missing"),
    [
        ("azure", "COPILOT_MODEL, AZURE_OPENAI_ENDPOINT"),
        ("bedrock", "COPILOT_MODEL, AWS_REGION"),
        ("vertex", "GOOGLE_CLOUD_PROJECT, GOOGLE_CLOUD_LOCATION"),
    ],
)
def test_what_is_missing_is_named(settings, provider, missing):
    settings.COPILOT_PROVIDER = provider
    assert Effective([]).what_is_missing().endswith(f"Set {missing}.")


def test_a_missing_extra_is_named(cloud, settings, monkeypatch):
    monkeypatch.setattr(clouds, "is_installed", lambda *args, **kwargs: False)
    settings.COPILOT_PROVIDER = "vertex"
    assert "the extra “vertex”" in Effective([]).what_is_missing()


@pytest.mark.parametrize(
    ("provider", "variable", "place", "url"),
    [
        ("bedrock", "AWS_DEFAULT_REGION", "sa-east-1", "bedrock-runtime.sa-east-1.amazonaws.com"),
        ("vertex", "GOOGLE_CLOUD_LOCATION", "global", "aiplatform.googleapis.com/v1"),
        ("vertex", "GOOGLE_CLOUD_LOCATION", "eu", "aiplatform.eu.rep.googleapis.com/v1"),
        ("vertex", "GOOGLE_CLOUD_LOCATION", "us-east5", "us-east5-aiplatform.googleapis.com/v1"),
    ],
)
def test_the_address_is_that_of_the_region(settings, provider, variable, place, url):
    setattr(settings, variable, place)
    assert Effective([]).base_url(provider).value == f"https://{url}"


@turns
def test_a_cost_limit_waits_for_the_price_of_a_deployment(cloud, settings, api, ana):
    use(settings, "azure", "our-deployment")
    QuotaRule.objects.create(pooled=True, max_cost=Decimal("0.01"))
    assert codes(chat(api(ana))) == ["price_unknown"]
    ModelPrice.objects.create(provider="azure", model="our-deployment", prompt=2, completion=0)
    cloud.queue(["Hi.", Tokens(10_000, 0)])
    chat(api(ana))
    assert codes(chat(api(ana))) == ["quota_exceeded"]
    assert (ledger("cost"), len(cloud.model_requests)) == ([Decimal("0.02")], 1)


@turns
def test_no_user_reaches_a_cloud_that_the_operator_has_not_chosen(cloud, settings, api, ana):
    settings.ANTHROPIC_API_KEY, settings.COPILOT_ALLOW_OWN_SERVERS = "key", True
    user = api(ana)
    offered = {provider["id"] for provider in user.get(CONFIG).json()["providers"]}
    for provider, model in MODELS:
        response = user.put(CONFIG, {"provider": provider, "model": model, "consent": True})
        assert (response.json()["error"], provider in offered) == ("provider_not_allowed", False)
    ProviderConfig.objects.create(user=ana, provider="bedrock", model=CLAUDE, is_selected=True)
    assert (refusal(user), cloud.requests) == ((403, "provider_not_allowed"), [])


@turns
def test_a_user_cannot_steer_the_sites_cloud(cloud, settings, api, ana):
    use(settings, *MODELS[1])
    settings.COPILOT_ALLOW_OWN_SERVERS, settings.COPILOT_ALLOWED_PRIVATE_HOSTS = True, ["127.0.0.1"]
    user, own = api(ana), f"{cloud.origin}/own"
    for change, code in [({"baseUrl": own}, "invalid_url"), ({"apiKey": "mine"}, "invalid_key")]:
        assert user.put(CONFIG, {"provider": "bedrock", **change}).json()["error"] == code
    assert user.put(CONFIG, {"provider": "bedrock", "model": "dearer"}).json()["model"] == CLAUDE
    ProviderConfig.objects.update(model="dearer", base_url=own)
    cloud.queue("Hi.")
    assert chat(user).text == "Hi."
    assert [request.model for request in cloud.requests] == [CLAUDE]

    settings.COPILOT_SERVER_KEY_ROLES, settings.COPILOT_PROVIDER_HEADERS = ["Payers"], []
    assert user.post(CHAT, {"message": "Hi"}).json()["error"] == "role_required"


@turns
def test_only_the_sites_preferences_choose_a_cloud(cloud, client, root, api, ana):
    client.force_login(root)
    page, form = "/admin/copilot/preferences/", {"provider": "bedrock", "bedrock_model": CLAUDE}
    refused = client.post(f"{page}add/", {**form, "tenant": "east"})
    assert set(refused.context["adminform"].form.errors) == set(form)
    client.post(f"{page}test/", {**form, "tenant": "east"})
    assert (cloud.requests, Preferences.objects.count()) == ([], 0)
    client.post(f"{page}add/", form)
    cloud.queue("Hi.")
    assert chat(api(ana, tenant="east")).text == "Hi."
