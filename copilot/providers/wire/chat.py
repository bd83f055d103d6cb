"""Chat Completions, as Google, OpenRouter and self-hosted servers speak it."""

import json
from dataclasses import dataclass
from typing import Any, Literal
from uuid import uuid4

from django.utils.translation import gettext as _

from copilot.agent.events import Notice
from copilot.agent.messages import AssistantMessage, ToolCall, ToolResult, UserMessage
from copilot.agent.model import ModelRequest
from copilot.providers import windows
from copilot.providers.endpoint import Endpoint
from copilot.providers.errors import ProviderError, classify
from copilot.providers.open_objects import closed
from copilot.providers.schemas import adapt
from copilot.providers.wire.coded_calls import CodedCalls
from copilot.providers.wire.conversion import Prefix, data_url, wire_arguments, wire_name
from copilot.providers.wire.exchange import Exchange, Json
from copilot.providers.wire.written_calls import WrittenCalls

# Gemini adds its own reason to these, as in `content_filter: PROHIBITED_CONTENT`.
_STOPS: dict[str, Literal["length", "refusal"]] = {
    "length": "length",
    "model_length": "length",
    "content_filter": "refusal",
}
_BROKEN_CALLS = ("function_call_filter", "malformed_function_call")
_BROKEN_OFF = ("abort", "insufficient_system_resource")
# A user's own server may ignore the token limit, and its reply is read on everyone's event loop.
_MOST_CHARS_PER_TOKEN = 16
_MOST_CALLS = 256


@dataclass
class _Call:
    index: int | None
    id: str = ""
    name: str = ""
    arguments: str = ""
    extra: Json | None = None  # Gemini's signature


class ChatExchange(Exchange):
    path = "/chat/completions"

    def __init__(self, endpoint: Endpoint, request: ModelRequest, session: str) -> None:
        super().__init__(endpoint, request, session)
        self._calls: list[_Call] = []
        self._details: list[Json] = []
        self._reasoning = ""
        self._refused = False
        self._chars = 0
        self._prompt_tokens = 0
        # Text passes through each in turn.
        self._sieves: list[WrittenCalls | CodedCalls] = []
        if not request.output_schema:
            self._sieves = [WrittenCalls(), CodedCalls([tool.name for tool in self.tools])]

    def body(self) -> Json:
        request, vendor = self.request, self.endpoint.vendor
        messages = [{"role": "system", "content": request.system}] if request.system else []
        body: Json = {
            "model": self._model_id(),
            "messages": messages,
            "stream": True,
            "stream_options": {"include_usage": True},
            str(vendor.token_limit_field): request.max_tokens,
        }
        if self.tools and (request.may_call_tools or vendor.has_tool_choice):
            body["tools"] = [
                {
                    "type": "function",
                    "function": {
                        "name": tool.name,
                        "description": tool.description,
                        "parameters": tool.input_schema,
                    },
                }
                for tool in self.tools
            ]
            if not request.may_call_tools:
                body["tool_choice"] = "none"
        if schema := request.output_schema:
            held_to = closed(adapt(schema, "plain")) if self.endpoint.schemas == "plain" else schema
            named = {"name": "answer", "schema": held_to}
            body["response_format"] = {"type": "json_schema", "json_schema": named}
        if vendor.caches_by_session:
            body["session_id"] = self.session
            if self.endpoint.model.startswith("anthropic/"):
                body["cache_control"] = {"type": "ephemeral"}

        self._prefix = Prefix(body.get("tools"), messages)
        for message in request.messages:
            if isinstance(message, UserMessage):
                messages.append(_question(message))
            elif isinstance(message, ToolResult):
                result = {"tool_call_id": message.call_id, "content": message.content}
                messages.append({"role": "tool", **result})
            elif message.text or message.calls:
                messages.append(self._reply(message))
        return body

    def _model_id(self) -> str:
        model = self.endpoint.model
        needs_publisher = self.endpoint.provider == "vertex" and "/" not in model
        return f"google/{model}" if needs_publisher else model

    def _reply(self, message: AssistantMessage) -> Json:
        kept = self.kept_with(message)
        reply: Json = {"role": "assistant", "content": message.text or None}
        if "prefix" not in kept or kept["prefix"] == self._prefix.so_far():
            reply |= kept.get("fields", {})
        extras = kept.get("extras", {})
        if message.calls and not extras and (stand_in := self.endpoint.vendor.missing_signature):
            extras = {message.calls[0].id: {"google": {"thought_signature": stand_in}}}
        if message.calls:
            reply["tool_calls"] = [
                {
                    "id": call.id,
                    "type": "function",
                    "function": {"name": wire_name(call), "arguments": wire_arguments(call)},
                    **({"extra_content": extras[call.id]} if call.id in extras else {}),
                }
                for call in message.calls
            ]
        return reply

    def read(self, chunk: Json) -> None:
        if usage := chunk.get("usage"):
            self._read_usage(usage)
        if chunk.get("error"):
            raise classify(chunk["error"])
        for choice in chunk.get("choices") or ():
            self._read_delta(choice.get("delta") or {})
            if reason := choice.get("finish_reason"):
                if reason == "error":
                    raise classify(choice.get("error"))
                self.reason = reason
                self.stop = "refusal" if self._refused else _STOPS.get(_kind(reason), "end")

    def complete(self) -> None:
        """A bad ending is raised only now, since the usage comes after it."""
        kind = _kind(self.reason)
        if kind in _BROKEN_CALLS:
            error = ProviderError("provider_garbled", detail=self.reason)
            error.is_transient = True  # the next sample is usually well formed
            raise error
        if kind in _BROKEN_OFF or (":" in self.reason and kind not in _STOPS):
            raise ProviderError("provider_interrupted", detail=self.reason)
        endpoint, counted = self.endpoint, self._prompt_tokens
        if endpoint.is_self_hosted and windows.was_cut(endpoint, self.request, counted):
            detail = f"The server read only {counted} tokens of the prompt."
            error = ProviderError("provider_context", detail=detail)
            error.window = windows.learned(endpoint) or counted
            raise error
        super().complete()

    def _read_usage(self, usage: Json) -> None:
        self._prompt_tokens = int(usage.get("prompt_tokens") or 0)
        prompt = usage.get("prompt_tokens_details") or {}
        self.count(
            prompt=usage.get("prompt_tokens"),
            # Gemini leaves its reasoning out of the completion, but not out of the total.
            completion=max(
                usage.get("completion_tokens") or 0,
                (usage.get("total_tokens") or 0) - (usage.get("prompt_tokens") or 0),
            ),
            cached=prompt.get("cached_tokens"),
            cache_write=prompt.get("cache_write_tokens"),
            reasoning=(usage.get("completion_tokens_details") or {}).get("reasoning_tokens"),
            cost=usage.get("cost"),
        )

    def _read_delta(self, delta: Json) -> None:
        self.has_output = self.has_output or any(v for k, v in delta.items() if k != "role")
        if content := delta.get("content"):
            if not isinstance(content, str):  # Mistral sends parts, with its thinking among them
                content = "".join(part["text"] for part in content if part["type"] == "text")
            self._take_room(content)
            for sieve in self._sieves:
                content = sieve.feed(content)
            self.say(content)
        if refusal := delta.get("refusal"):
            self._refused = True
            self.say(str(refusal))
        self._reasoning += delta.get("reasoning_content") or ""
        for detail in delta.get("reasoning_details") or ():
            self._read_detail(detail)
        for piece in delta.get("tool_calls") or ():
            self._read_call(piece)

    def _read_detail(self, detail: Json) -> None:
        """A signature covers a block's whole text, which arrives in pieces."""
        last = self._details[-1] if self._details else {}
        field = {"reasoning.text": "text", "reasoning.summary": "summary"}.get(detail["type"])
        is_same_block = all(last.get(key) == detail.get(key) for key in ("type", "index"))
        if field and is_same_block and not last.get("signature"):
            whole = (last.get(field) or "") + (detail.get(field) or "")
            last |= {key: value for key, value in detail.items() if value} | {field: whole}
        else:
            self._details.append(dict(detail))

    def _read_call(self, piece: Json) -> None:
        index, call_id = piece.get("index"), piece.get("id") or ""
        function = piece.get("function") or {}
        name, arguments = function.get("name") or "", function.get("arguments") or ""
        arguments = arguments if isinstance(arguments, str) else json.dumps(arguments)
        self._take_room(f"{name}{arguments}")
        earlier = (
            call
            for call in reversed(self._calls)
            if index in (None, call.index) and (not call_id or call.id in ("", call_id))
        )
        call = next(earlier, None)
        # With no id to go by, or one id for all, a name after whole arguments starts a new call.
        if call is None or (name and call.name and _is_whole(call, name, bool(call_id))):
            self._calls.append(call := _Call(index))
        call.id = call.id or str(call_id)
        call.name = call.name or str(name)
        call.arguments += arguments
        call.extra = piece.get("extra_content") or call.extra

    def _take_room(self, output: str) -> None:
        self._chars += len(output)
        is_too_long = self._chars > self.request.max_tokens * _MOST_CHARS_PER_TOKEN
        if self.endpoint.public_only and (is_too_long or len(self._calls) > _MOST_CALLS):
            raise ProviderError("provider_garbled")

    def finish(self) -> tuple[list[ToolCall], Json]:
        self._take_written_calls()
        taken = {""}
        for call in self._calls:
            call.id = f"call_{uuid4().hex[:24]}" if call.id in taken else call.id
            taken.add(call.id)

        fields: Json = {"reasoning_details": self._details} if self._details else {}
        if self._reasoning and self._calls:  # DeepSeek wants it back beside its calls
            fields["reasoning_content"] = self._reasoning
        keep: Json = {"fields": fields} if fields else {}
        if any(str(detail.get("format")).startswith("anthropic") for detail in self._details):
            keep["prefix"] = self._prefix.so_far()
        if extras := {call.id: call.extra for call in self._calls if call.extra}:
            keep["extras"] = extras
        return [ToolCall(c.id, c.name, c.arguments.strip() or "{}") for c in self._calls], keep

    def _take_written_calls(self) -> None:
        text = ""
        calls: list[tuple[str, str]] = []
        for sieve in self._sieves:
            passed = sieve.feed(text)
            held, found = sieve.finish()
            text, calls = passed + held, found + calls
        self.say(text)
        if not calls or self._calls:
            return
        if self.tools and self.request.may_call_tools:
            self._calls = [_Call(None, "", name, arguments) for name, arguments in calls]
        else:
            message = _("The model asked for a tool when it had to answer. Try asking again.")
            self.tell(Notice("tool_call_as_text", message))


def _kind(reason: str) -> str:
    return reason.partition(":")[0].lower()


def _question(message: UserMessage) -> Json:
    content: Any = message.content
    if message.images:
        content = [{"type": "text", "text": content}] if content else []
        content += [
            {"type": "image_url", "image_url": {"url": data_url(i)}} for i in message.images
        ]
    return {"role": "user", "content": content}


def _is_whole(call: _Call, next_name: str, has_id: bool) -> bool:
    try:
        json.loads(call.arguments)
    except ValueError:
        return next_name != call.name or not (has_id or call.arguments)
    return True
