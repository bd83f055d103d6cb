"""A real llama.cpp server with a small window. Its model is too small for its answers to matter."""

import re
import shutil

import pytest

from copilot.agent.messages import AssistantMessage, UserMessage
from copilot.preferences.models import ProviderFailure
from copilot.providers import windows
from copilot.providers.endpoint import Endpoint
from copilot.providers.retry import Retrying
from copilot.providers.wire.remote import RemoteModel
from tests.copilot.providers.asking import ask, chat, codes, ledger
from tests.support.llama_cpp import llama_server

pytestmark = pytest.mark.real_model
WINDOW = 2048


@pytest.fixture(scope="module")
def url(request, tmp_path_factory):
    if "real_model" not in request.config.option.markexpr:
        pytest.skip("it downloads a model: run `make test-model`")
    if not (program := shutil.which("llama-server")):
        pytest.skip("llama-server is not installed")
    with llama_server(program, tmp_path_factory.mktemp("llama"), WINDOW) as url:
        yield url


@pytest.fixture
def site(url, settings, transactional_db, shop):
    settings.COPILOT_BASE_URL, settings.COPILOT_MODEL = url, "smol"
    settings.COPILOT_MAX_TOKENS, settings.COPILOT_REQUEST_DEADLINE_MS = 16, 900_000
    return settings


def test_a_long_conversation_is_fitted_and_answered(url):
    endpoint = Endpoint("openai_compatible", "long-talk", url)
    talk = [
        UserMessage("List the invoices. " + "INV-2041: 1,290.50; " * 200),
        AssistantMessage("Those are all of them."),
        UserMessage("What is the capital of France? Answer in one sentence."),
    ]
    outcome = ask(Retrying(RemoteModel(endpoint), windows.Fitter(endpoint)), talk, tools=())
    assert "Paris" in outcome.message.text
    assert (outcome.warnings, windows.learned(endpoint)) == (["history_left_out"], WINDOW)


def test_a_turn_is_answered_and_counted(site, api, ana):
    answer = chat(api(ana), "Say hello.")
    ((outcome, prompt, is_estimate),) = ledger("outcome", "prompt_tokens", "is_estimate")
    assert (codes(answer), outcome, is_estimate) == ([], "ok", False)
    assert answer.text.strip()
    assert 100 < prompt < WINDOW


def test_a_question_that_cannot_fit_names_the_window_that_it_needs(site, api, ana):
    (error,) = chat(api(ana), "INV-2041: 1,290.50; " * 600).data("error")
    held, needed = map(int, re.findall(r"\d+", error["message"]))
    counted = int(re.search(r"\((\d+) tokens\)", ProviderFailure.objects.get().detail)[1])
    assert (error["code"], held, ledger("prompt_tokens")) == ("provider_context", WINDOW, [0])
    assert counted < needed < 3 * counted
