"""Running a GGUF file on llama.cpp, which keeps what it has read of a prompt for the next."""

import math
import os
import secrets
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

from copilot.agent.events import TextDelta
from copilot.agent.messages import AssistantMessage, Message
from copilot.agent.model import Completion, Fork, ModelEvent, ModelRequest, Usage

CONTEXT_TOKENS = 8192
BATCH_TOKENS = 128  # between two batches it notices that the user has hung up
KEPT_PROMPTS_MB = 1024
TOKENS_WEIGHED = 3
ENDS = [";\n", "\n\n", "\n--"]  # of a statement that may have several lines
MIN_FORK_PROBABILITY = 0.01


class Engine:
    """Use it from one thread."""

    def __init__(self, weights: Path) -> None:
        import xllamacpp

        params = xllamacpp.CommonParams()
        params.model.path = str(weights)
        params.n_ctx, params.n_batch, params.n_parallel = CONTEXT_TOKENS, BATCH_TOKENS, 1
        params.cache_ram_mib = KEPT_PROMPTS_MB
        params.verbosity = 0
        # On a processor, flash attention takes nearly twice as long to write after a long prompt.
        params.flash_attn_type = xllamacpp.llama_flash_attn_type(0)
        # The library always listens on a port of the loopback address. Nobody gets its key.
        params.api_keys, params.ui = [secrets.token_urlsafe()], False
        if hasattr(os, "sched_getaffinity"):
            # Its own count ignores a container's share, and threads that wait for a core spin.
            cores = min(len(os.sched_getaffinity(0)), max((os.cpu_count() or 1) // 2, 4))
            params.cpuparams.n_threads = params.cpuparams_batch.n_threads = cores
        self._server = xllamacpp.Server(params)

    def generate(
        self, request: ModelRequest, emit: Callable[[ModelEvent], None], hung_up: threading.Event
    ) -> None:
        chunks: list[dict[str, Any]] = []

        def take(chunk: dict[str, Any]) -> bool:
            chunks.append(chunk)
            if piece := _piece_of(chunk):
                emit(TextDelta(piece))
            return hung_up.is_set()

        server = self._server
        send = server.handle_completions if request.unfinished else server.handle_chat_completions
        send(_body(request), take)
        if hung_up.is_set():
            return
        choices = [choice for chunk in chunks for choice in chunk.get("choices", ())]
        if not (choices and choices[-1]["finish_reason"]):
            raise RuntimeError(f"llama.cpp ended with {chunks[-1:]}.")
        counts = chunks[-1]["timings"]
        # Users see their usage, and the count of cached tokens would tell them how far their
        # prompt equals another user's.
        emit(Usage(counts["cache_n"] + counts["prompt_n"], counts["predicted_n"]))
        message = AssistantMessage("".join(map(_piece_of, chunks)))
        is_cut = choices[-1]["finish_reason"] == "length"
        emit(Completion(message, "length" if is_cut else "end", _forks(choices)))


def _piece_of(chunk: dict[str, Any]) -> str:
    choices = chunk.get("choices", ())
    return "".join(
        each.get("text") or each.get("delta", {}).get("content") or "" for each in choices
    )


def _forks(choices: list[dict[str, Any]]) -> tuple[Fork, ...]:
    forks, written = [], b""
    for token in (
        t for choice in choices for t in (choice.get("logprobs") or {}).get("content", ())
    ):
        for other in token["top_logprobs"]:
            probability = math.exp(other["logprob"])
            if other["id"] != token["id"] and probability >= MIN_FORK_PROBABILITY:
                start = (written + bytes(other["bytes"])).decode(errors="ignore")
                forks.append(
                    Fork(
                        start,
                        probability,
                        is_whole=not other["bytes"] or start.rstrip().endswith(";"),
                    )
                )
        written += bytes(token["bytes"])
    return tuple(forks)


def _body(request: ModelRequest) -> dict[str, Any]:
    body = {
        "max_tokens": request.max_tokens,
        "temperature": 0,
        "stream": True,
        "return_progress": True,
    }
    if request.unfinished:
        return body | {
            "prompt": _plain(request.unfinished),
            "stop": ENDS,
            "n_probs": TOKENS_WEIGHED,
        }
    turns = [("system", request.system), *map(_turn, request.messages)]
    chat = {
        "messages": [{"role": role, "content": _plain(text)} for role, text in turns],
        "chat_template_kwargs": {"enable_thinking": False},
    }
    return body | chat | ({"json_schema": request.output_schema} if request.output_schema else {})


def _plain(text: str) -> str:
    """The tokenizer would read `<|end_of_text|>` in a record as the end of a message."""
    return text.replace("<|", "< |")


def _turn(message: Message) -> tuple[str, str]:
    if isinstance(message, AssistantMessage):
        return "assistant", message.text
    return "user", message.content
