"""Fitting requests into the context window of a self-hosted server.

The operator states the window, or a server gives it away: by refusing a request, or, like Ollama,
when asked. What was learned is kept in the process for a while, since a server can be restarted.
"""

import json
import re
import time
from dataclasses import replace
from math import ceil

from django.utils.translation import get_language
from django.utils.translation import gettext as _

from copilot.agent.events import Notice
from copilot.agent.messages import AssistantMessage, Message, UserMessage
from copilot.agent.model import ModelRequest
from copilot.agent.trimming import size_of, trimmed
from copilot.providers.endpoint import Endpoint
from copilot.providers.errors import ProviderError

MEMORY_SECONDS = 600
MIN_REPLY_TOKENS = 256
TOKENS_PER_MESSAGE = 8  # a chat template's own
TOKENS_PER_IMAGE = 1000
MARGIN = 1.1  # since the estimate may be low
# By how much the estimate grows when a server refuses a request that was thought to fit.
CORRECTION = 1.25
# The size that an error asks for leaves room for a wrong estimate, and for the next step.
HEADROOM = 1.5
_SLACK = 8  # tokens that a server keeps for itself when it cuts a prompt

# About what a tokenizer makes one token of. Digits and signs count for much more than letters.
_SIGNS = r"[!-/:-@\[-`{-~]{1,2}|[^ ]"
_ENGLISH_TOKEN = re.compile(r"[a-zA-Z]{1,7}|" + _SIGNS)
# A vocabulary has few whole words of any other language.
_OTHER_TOKEN = re.compile(r"[a-zA-Z]{1,4}|" + _SIGNS)
_ACCENTED = re.compile(r"[À-ÖØ-öø-ɏ]")

_learned: dict[tuple[str, str], tuple[int, float]] = {}


def window_of(endpoint: Endpoint) -> int:
    """In tokens, or 0 if it is not known."""
    return min(filter(None, [endpoint.context_tokens, learned(endpoint)]), default=0)


def learned(endpoint: Endpoint) -> int:
    tokens, until = _learned.get((endpoint.base_url, endpoint.model), (0, 0))
    return tokens if time.monotonic() < until else 0


def learn(endpoint: Endpoint, tokens: int) -> None:
    now = time.monotonic()
    for lapsed in [key for key, (_tokens, until) in _learned.items() if until < now]:
        del _learned[lapsed]
    _learned[endpoint.base_url, endpoint.model] = (tokens, now + MEMORY_SECONDS)


def forget(endpoint: Endpoint) -> None:
    _learned.pop((endpoint.base_url, endpoint.model), None)


def estimate(request: ModelRequest) -> int:
    """The tokens of a prompt, for a tokenizer that is not known."""
    tools = json.dumps([vars(tool) for tool in request.tools], ensure_ascii=False)
    instructions = len(_ENGLISH_TOKEN.findall(request.system + tools))
    return instructions + sum(map(_tokens_of, request.messages))


def needed_for(request: ModelRequest) -> int:
    return ceil(estimate(request) * MARGIN) + min(request.max_tokens, MIN_REPLY_TOKENS)


def was_cut(endpoint: Endpoint, request: ModelRequest, counted: int) -> bool:
    """Whether the tokens that a server has counted show that it read only a part of the prompt."""
    if window := learned(endpoint):
        return counted >= window - _SLACK
    if counted < 2000:
        return False
    # Windows are powers of two, and a prompt that was cut fills one exactly.
    is_round = min(abs(counted - 2**power) for power in range(11, 18)) <= _SLACK
    return is_round and counted < 0.7 * estimate(request)


def _task_of(request: ModelRequest) -> tuple[Message, ...]:
    """A request for a structured answer is one task. Only the examples before it can be spared."""
    if not request.output_schema:
        return ()
    has_preamble = [isinstance(m, UserMessage) and bool(m.preamble) for m in request.messages]
    return request.messages[has_preamble.index(True) if any(has_preamble) else 0 :]


def _tokens(text: str) -> int:
    is_english = (get_language() or "en").startswith("en") and not _ACCENTED.search(text)
    return len((_ENGLISH_TOKEN if is_english else _OTHER_TOKEN).findall(text))


def _tokens_of(message: Message) -> int:
    if isinstance(message, AssistantMessage):
        text = "".join([message.text, *(call.name + call.arguments for call in message.calls)])
        return _tokens(text) + TOKENS_PER_MESSAGE * (1 + len(message.calls))
    images = len(message.images) if isinstance(message, UserMessage) else 0
    return _tokens(message.content) + TOKENS_PER_MESSAGE + images * TOKENS_PER_IMAGE


class Fitter:
    """For one turn, so that one user's unusual text changes nobody else's estimates."""

    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self._scale = MARGIN  # the server's tokens for each estimated one
        self._fitted_to = 0
        self._has_warned = False

    def fit(self, request: ModelRequest) -> tuple[ModelRequest, Notice | None]:
        """Leave out the oldest steps and shorten the reply, or raise with the size it needs."""
        window = self._fitted_to = window_of(self._endpoint)
        if not window:
            return request, None
        # Old steps give way to a reply of a useful length, and not only to the shortest one.
        room = window - min(request.max_tokens, max(MIN_REPLY_TOKENS, window // 8))
        fitted, prompt = request, self._count(request)
        while prompt > room:
            chars = sum(map(size_of, fitted.messages))
            messages = trimmed(fitted.messages, chars - (prompt - room))
            messages = max(messages, _task_of(request), key=len)
            if len(messages) == len(fitted.messages):
                break
            fitted = replace(fitted, messages=messages)
            prompt = self._count(fitted)
        needed = prompt + min(request.max_tokens, MIN_REPLY_TOKENS)
        if needed > window:
            forget(self._endpoint)  # whoever reads the message may now enlarge the window
            raise _too_small(window, needed)

        notice = None
        if fitted is not request and not self._has_warned:
            self._has_warned = True
            message = _("The model has no room for the whole conversation, so it saw only the end.")
            notice = Notice("history_left_out", message)
        return replace(fitted, max_tokens=min(request.max_tokens, window - prompt)), notice

    def correct(self, sent: ModelRequest, error: ProviderError) -> None:
        """Take in what a refusal says of the window and of the prompt's real size."""
        learn(self._endpoint, error.window)
        # vLLM's count is only a lower bound, so it never makes the estimate smaller.
        self._scale = max(self._scale, error.prompt_tokens / estimate(sent))
        if 0 < self._fitted_to <= error.window:
            self._scale *= CORRECTION

    def explain(self, sent: ModelRequest, error: ProviderError) -> ProviderError:
        """For a request that cannot be made again."""
        needed = max(self._count(sent), error.window) + MIN_REPLY_TOKENS
        return _too_small(error.window, needed, error.status)

    def _count(self, request: ModelRequest) -> int:
        return ceil(estimate(request) * self._scale)


def _too_small(window: int, needed: int, status: int | None = None) -> ProviderError:
    error = ProviderError("provider_context", status)
    error.message = _(
        "The model's context window holds %(window)d tokens, which is too few for this request. "
        "Raise it to at least %(needed)d on the model's server, or make requests smaller with "
        "COPILOT_PROFILE=compact."
    ) % {"window": window, "needed": ceil(needed * HEADROOM / 1024) * 1024}
    error.args = (error.message,)
    return error
