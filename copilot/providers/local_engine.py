"""Running a model's folder on mistral.rs, in bounded memory.

On a CPU, mistral.rs keeps each request that runs to its end, at about 0.25 MB a token, and never
evicts one. So only the first request with a system prompt ends, which caches the start that later
ones share. Those are made to write on past their answer, and are hung up on there.
"""

import json
import os
from collections.abc import Generator
from pathlib import Path
from typing import Any

from copilot.agent.events import TextDelta
from copilot.agent.messages import AssistantMessage, Message
from copilot.agent.model import Completion, ModelEvent, ModelRequest, Usage

# A request with no pattern cannot be kept from ending. Past this, the model is loaded anew.
MAX_KEPT_TOKENS = 8000
END = "\n"
PADDING_TOKENS = 200


class Engine:
    """Use it from one thread."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._runner: Any = None
        self._kept_prompts: set[str] = set()
        self._kept_tokens = 0

    def generate(self, request: ModelRequest) -> Generator[ModelEvent, None, None]:
        """Closing the generator stops the generation."""
        if self._kept_tokens > MAX_KEPT_TOKENS:
            self._runner, self._kept_prompts, self._kept_tokens = None, set(), 0
        self._runner = self._runner or _load(self.folder)
        if request.output_pattern and request.system in self._kept_prompts:
            return self._up_to_the_answers_end(request)
        return self._to_the_end(request)

    def _to_the_end(self, request: ModelRequest) -> Generator[ModelEvent, None, None]:
        text = ""
        for chunk in self._chunks(request, request.output_pattern, request.max_tokens):
            choice = chunk.choices[0]
            if piece := choice.delta.content:
                text += piece
                yield TextDelta(piece)
            if usage := chunk.usage:
                self._kept_prompts.add(request.system)
                self._kept_tokens += usage.prompt_tokens + usage.completion_tokens
                yield Usage(usage.prompt_tokens, usage.completion_tokens)
            if choice.finish_reason:
                is_cut = choice.finish_reason == "length"
                yield Completion(AssistantMessage(text), "length" if is_cut else "end")
                return

    def _up_to_the_answers_end(self, request: ModelRequest) -> Generator[ModelEvent, None, None]:
        # The runner reports its own count only at the end. This one lacks the template's markers.
        prompt = "\n".join(part for turn in _turns(request) for part in turn.values())
        prompt_tokens = len(self._runner.tokenize_text(prompt, False, None))
        pattern = f"({request.output_pattern}){END}( 1){{{PADDING_TOKENS}}}"
        chunks = self._chunks(request, pattern, request.max_tokens + PADDING_TOKENS)
        text, tokens, has_ended = "", 0, ""
        while not has_ended and tokens < request.max_tokens:
            piece, has_ended, _rest = (next(chunks).choices[0].delta.content or "").partition(END)
            text, tokens = text + piece, tokens + 1
            if piece:
                yield TextDelta(piece)
        chunks.close()
        yield Usage(prompt_tokens, tokens)
        yield Completion(AssistantMessage(text), "end" if has_ended else "length")

    def _chunks(
        self, request: ModelRequest, pattern: str, max_tokens: int
    ) -> Generator[Any, None, None]:
        from mistralrs import ChatCompletionRequest

        grammar: dict[str, Any] = {}
        if pattern:
            grammar = {"grammar": pattern, "grammar_type": "regex"}
        elif request.output_schema:
            grammar = {"grammar": json.dumps(request.output_schema), "grammar_type": "json_schema"}
        translated = ChatCompletionRequest(
            model="default",
            messages=_turns(request),
            max_tokens=max_tokens,
            temperature=0,
            top_k=1,
            stream=True,
            **grammar,
        )
        # The runner stops generating once its iterator is dropped.
        for chunk in self._runner.send_chat_completion_request(translated):
            if (reason := chunk.choices[0].finish_reason) in ("error", "canceled"):
                raise RuntimeError(f"The runner ended with “{reason}”.")
            yield chunk
        raise RuntimeError("The runner's stream ended early.")


def _load(folder: Path) -> Any:
    # The runner logs to standard output, where it would break a command's JSON.
    os.environ.setdefault("RUST_LOG", "off")
    from mistralrs import Runner, Which

    plain: Any = Which.Plain(model_id=str(folder))
    return Runner(
        which=plain, in_situ_quant=_quantization(), token_source="none", no_paged_attn=True
    )


def _quantization() -> str:
    """Eight bits are more exact, but on x86 the runner is fast at them only with VNNI."""
    processor = Path("/proc/cpuinfo")
    has_vnni = processor.exists() and "vnni" in processor.read_text()
    return "Q8_0" if has_vnni else "Q4K"


def _turns(request: ModelRequest) -> list[dict[str, str]]:
    turns = [("system", request.system), *map(_turn, request.messages)]
    # The tokenizer would read `<|im_end|>` in a record as the end of a message.
    return [{"role": role, "content": text.replace("<|", "< |")} for role, text in turns]


def _turn(message: Message) -> tuple[str, str]:
    if isinstance(message, AssistantMessage):
        return "assistant", message.text
    return "user", message.content
