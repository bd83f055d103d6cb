"""Servers with a small context window. Their errors are worded as the real ones are."""

import json
import re
from uuid import uuid4

import pytest
from django.utils import translation

from copilot.agent.messages import AssistantMessage, UserMessage
from copilot.agent.model import ModelRequest
from copilot.providers.endpoint import Endpoint
from copilot.providers.errors import ProviderError
from copilot.providers.retry import Retrying
from copilot.providers.windows import Fitter, needed_for
from copilot.providers.wire.remote import RemoteModel
from tests.copilot.providers.asking import ask, chat, codes, ledger
from tests.support.fake_providers import HttpError, Raw, Tokens, json_reply

SYSTEM = "Answer from the data. " * 100
QUESTION = UserMessage("And the last one?")
TALK = [
    *(UserMessage("Tell me more about it. " * 40), AssistantMessage("Here it is. " * 80)) * 10,
    QUESTION,
]


class Server:
    """Counts a token for every `chars` characters of the messages and tools."""

    def __init__(self, fake, window, chars=4):
        self.fake, self.window, self.chars = fake, window, chars
        self.model = f"model-{uuid4().hex}"  # so that nothing is known of it
        fake.answer = self.answer

    def count(self, request):
        return int(len(json.dumps([request.messages, request.body.get("tools")])) / self.chars)

    def connect(self, **more):
        endpoint = Endpoint("openai_compatible", self.model, self.fake.url, **more)
        return Retrying(RemoteModel(endpoint), Fitter(endpoint))

    @property
    def last(self):
        return [request for request in self.fake.requests if request.body][-1]


class Vllm(Server):
    def answer(self, request):
        asked = request.body["max_tokens"]
        if self.count(request) + asked <= self.window:
            return "Whole."
        return HttpError(
            400,
            f"This model's maximum context length is {self.window} tokens. However, you requested "
            f"{asked} output tokens and your prompt contains at least "
            f"{max(self.window + 1 - asked, 0)} input tokens.",
        )


class LlamaCpp(Server):
    def answer(self, request):
        if self.count(request) < self.window:
            return "Whole."
        sizes = {"n_prompt_tokens": self.count(request), "n_ctx": self.window}
        error = {"message": "the request exceeds the available context size", **sizes}
        return HttpError(400, body={"error": {"type": "exceed_context_size_error", **error}})


class Ollama(Server):
    def answer(self, request):
        if request.path == "/api/ps":
            loaded = [("other:latest", 99_000), (f"{self.model}:latest", self.window)]
            return json_reply({"models": [{"name": n, "context_length": c} for n, c in loaded]})
        text = "Whole." if self.count(request) < self.window else "From a part of the prompt."
        choices = [{"delta": {"content": text}}]
        return [Raw({"system_fingerprint": "fp_ollama", "choices": choices})]


SERVERS = [Vllm, LlamaCpp, Ollama]


@pytest.mark.parametrize(
    ("kind", "chars"), [*((kind, 4) for kind in SERVERS), (Vllm, 2.5), (LlamaCpp, 2)]
)
def test_the_window_is_learned_and_the_oldest_messages_give_way(fake_provider, kind, chars):
    server = kind(fake_provider, 2048, chars)
    outcome = ask(server.connect(), TALK, SYSTEM)
    assert (outcome.text, outcome.warnings) == ("Whole.", ["history_left_out"])
    first, *_rest, last = server.last.messages
    assert (first["content"], last["content"]) == (SYSTEM, QUESTION.text)


@pytest.mark.parametrize("kind", SERVERS)
def test_the_next_turn_fits_at_once(fake_provider, kind):
    server = kind(fake_provider, 2048)
    ask(server.connect(), TALK, SYSTEM)
    fake_provider.requests.clear()
    assert (ask(server.connect(), TALK, SYSTEM).text, len(fake_provider.requests)) == ("Whole.", 1)


@pytest.mark.parametrize("kind", SERVERS)
def test_the_size_that_is_needed_is_named_and_is_enough(fake_provider, kind):
    server = kind(fake_provider, 2048)
    outcome = ask(server.connect(), TALK, SYSTEM * 8)
    held, needed = map(int, re.findall(r"\d+", outcome.error.message))
    assert (outcome.text, outcome.error.code, held) == ("", "provider_context", 2048)
    assert needed <= 8192  # the system prompt has 4,400 tokens
    server.window = needed
    assert ask(server.connect(), TALK, SYSTEM * 8).text == "Whole."


def test_a_stated_window_needs_no_refusal(fake_provider):
    server = Vllm(fake_provider, 2048)
    assert ask(server.connect(context_tokens=2048), TALK, SYSTEM).text == "Whole."
    assert len(fake_provider.requests) == 1


@pytest.mark.parametrize(
    ("language", "sentence", "counted"),  # by the tokenizer of SmolLM2, for twenty of them
    [
        (
            "pt-br",
            "Quais clientes possuem faturas vencidas neste trimestre, "
            "e qual vendedor atende cada um deles? ",
            601,
        ),
        (
            "en",
            "Três clientes têm cobranças atrasadas, "
            "e nenhum pagamento foi recebido desde fevereiro. ",
            661,
        ),
    ],
)
def test_portuguese_is_not_taken_for_shorter_than_it_is(language, sentence, counted):
    with translation.override(language):
        assert counted <= needed_for(ModelRequest("", (UserMessage(sentence * 20),), 0)) < 800


def test_a_request_that_fits_is_left_alone(fake_provider):
    endpoint = Endpoint("openai_compatible", "roomy", fake_provider.url, context_tokens=32_768)
    request = ModelRequest(SYSTEM, tuple(TALK), 8192)
    assert Fitter(endpoint).fit(request) == (request, None)


def test_a_structured_task_loses_its_examples_and_nothing_else(fake_provider):
    task = (UserMessage("The tables. " * 300, "Today is Monday."), AssistantMessage("{}"), QUESTION)
    request = ModelRequest(SYSTEM, (*TALK[:-1], *task), 100, output_schema={"type": "object"})

    def fitted_to(window):
        endpoint = Endpoint("openai_compatible", "stated", fake_provider.url, context_tokens=window)
        return Fitter(endpoint).fit(request)[0]

    assert fitted_to(2048).messages == task
    with pytest.raises(ProviderError, match="holds 1024 tokens"):
        fitted_to(1024)


def test_a_prompt_that_was_cut_in_silence_shows_in_the_usage(fake_provider):
    server = LlamaCpp(fake_provider, 2048)
    fake_provider.queue(["From a part of the prompt.", Tokens(2048)])
    assert "holds 2048 tokens" in ask(server.connect(), TALK, SYSTEM).error.message
    assert ask(server.connect(), TALK, SYSTEM).text == "Whole."


def test_an_ollama_whose_list_is_out_of_reach_still_answers(fake_provider):
    server = Ollama(fake_provider, 2048)
    fake_provider.queue(server.answer, HttpError(404))
    assert ask(server.connect()).text == "Whole."


@pytest.mark.django_db(transaction=True)
def test_the_replys_limit_shrinks_to_what_the_window_leaves(fake_provider, settings, api, ana):
    server = Vllm(fake_provider, 12_000)
    settings.COPILOT_MODEL = server.model
    answer = chat(api(ana))
    assert (answer.text, codes(answer, "warning")) == ("Whole.", [])
    assert ledger("outcome", "prompt_tokens") == [("error", 0), ("ok", 100)]
