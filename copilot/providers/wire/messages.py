"""Anthropic's Messages API."""

import json
from typing import Literal

from copilot.agent.messages import AssistantMessage, ToolCall, ToolResult, UserMessage
from copilot.agent.model import ModelRequest
from copilot.providers.endpoint import Endpoint
from copilot.providers.errors import ProviderError, classify
from copilot.providers.wire.conversion import Prefix, wire_arguments, wire_name, with_strict_ids
from copilot.providers.wire.exchange import Exchange, Json

_CACHED = {"type": "ephemeral"}
_THOUGHTS = ("thinking", "redacted_thinking")
_DELTA_FIELDS = {
    "text_delta": "text",
    "thinking_delta": "thinking",
    "signature_delta": "signature",
    "input_json_delta": "partial_json",
}
API_VERSION = "2026-10-21"
_STOPS: dict[str, Literal["length", "refusal"]] = {
    "max_tokens": "length",
    "model_context_window_exceeded": "length",
    "refusal": "refusal",
}


class MessagesExchange(Exchange):
    path = "/v1/messages"

    def __init__(self, endpoint: Endpoint, request: ModelRequest, session: str) -> None:
        super().__init__(endpoint, request, session)
        self._blocks: dict[int, Json] = {}
        self._usage: Json = {}

    def url(self) -> str:
        """The base may be given with or without its version."""
        return super().url().replace("/v1/v1/messages", "/v1/messages")

    def headers(self) -> dict[str, str]:
        return super().headers() | {"anthropic-version": API_VERSION}

    def body(self) -> Json:
        request = self.request
        messages: list[Json] = []
        body: Json = {
            "model": self.endpoint.model,
            "messages": messages,
            "max_tokens": request.max_tokens,
            "stream": True,
            # This marker moves with the conversation; the one on `system` serves the next one.
            "cache_control": _CACHED,
        }
        if request.system:
            body["system"] = [{"type": "text", "text": request.system, "cache_control": _CACHED}]
        if self.tools:
            body["tools"] = [vars(tool) for tool in self.tools]
            if not request.may_call_tools:
                body["tool_choice"] = {"type": "none"}
        if request.output_schema:
            held_to = {"type": "json_schema", "schema": request.output_schema}
            body["output_config"] = {"format": held_to}

        self._prefix = Prefix([request.system, body.get("tools")], messages)
        for message in with_strict_ids(request.messages):
            if isinstance(message, AssistantMessage):
                if message.text.strip() or message.calls:
                    messages.append({"role": "assistant", "content": self._reply(message)})
            elif messages and messages[-1]["role"] == "user":
                messages[-1]["content"] += _user_blocks(message)
            else:
                messages.append({"role": "user", "content": _user_blocks(message)})
        if self.endpoint.vendor.is_cloud:
            # The clouds take a marker only on a block. It moves, so it is no part of the prefix.
            self._prefix.so_far()
            blocks = messages[-1]["content"]
            blocks[-1] = {**blocks[-1], "cache_control": body.pop("cache_control")}
        return body

    def _reply(self, message: AssistantMessage) -> list[Json]:
        kept = self.kept_with(message)
        ids = [call.id for call in message.calls]
        if kept and kept["ids"] == ids and kept["prefix"] == self._prefix.so_far():
            return list(kept["blocks"])
        text = [{"type": "text", "text": message.text}] if message.text.strip() else []
        return [*text, *map(_tool_use, message.calls)]

    def read(self, chunk: Json) -> None:
        match chunk["type"]:
            case "message_start":
                self._read_usage(chunk["message"].get("usage") or {})
            case "content_block_start":
                self._blocks[chunk["index"]] = dict(chunk["content_block"])
                self.has_output = True
                self.say(chunk["content_block"].get("text", ""))
            case "content_block_delta":
                if field := _DELTA_FIELDS.get(chunk["delta"]["type"]):
                    block, piece = self._blocks[chunk["index"]], chunk["delta"][field]
                    block[field] = block.get(field, "") + piece
                    if field == "text":
                        self.say(piece)
            case "message_delta":
                self.reason = chunk["delta"].get("stop_reason") or ""
                self._read_usage(chunk.get("usage") or {})
            case "error":
                raise classify(chunk)
            case "message_stop":
                if self.reason == "schema_enforcement_failed":
                    raise ProviderError("provider_garbled", detail=self.reason)
                self.stop = _STOPS.get(self.reason, "end")

    def _read_usage(self, report: Json) -> None:
        usage = self._usage
        usage |= {kind: value for kind, value in report.items() if value is not None}
        cached = usage.get("cache_read_input_tokens", 0)
        written = usage.get("cache_creation_input_tokens", 0)
        self.count(
            prompt=usage.get("input_tokens", 0) + cached + written,
            completion=usage.get("output_tokens"),
            cached=cached,
            cache_write=written,
            reasoning=usage.get("output_tokens_details", {}).get("thinking_tokens"),
        )

    def finish(self) -> tuple[list[ToolCall], Json]:
        calls, blocks = [], []
        for block in self._blocks.values():
            if block["type"] == "tool_use":
                arguments = block.get("partial_json") or json.dumps(block.get("input") or {})
                calls.append(ToolCall(block["id"], block["name"], arguments))
                blocks.append(_tool_use(calls[-1]))
            elif block["type"] == "text" and block["text"].strip():
                blocks.append({"type": "text", "text": block["text"]})
            elif block["type"] in _THOUGHTS and (block.get("signature") or block.get("data")):
                blocks.append(block)
        if not any(block["type"] in _THOUGHTS for block in blocks):
            return calls, {}
        ids = [call.id for call in calls]
        return calls, {"prefix": self._prefix.so_far(), "ids": ids, "blocks": blocks}


def _tool_use(call: ToolCall) -> Json:
    arguments = json.loads(wire_arguments(call))
    return {"type": "tool_use", "id": call.id, "name": wire_name(call), "input": arguments}


def _user_blocks(message: UserMessage | ToolResult) -> list[Json]:
    if isinstance(message, ToolResult):
        result = {"content": message.content, "is_error": message.is_error}
        return [{"type": "tool_result", "tool_use_id": message.call_id, **result}]
    blocks: list[Json] = [
        {
            "type": "image",
            "source": {"type": "base64", "media_type": i.media_type, "data": i.base64},
        }
        for i in message.images
    ]
    return [*blocks, {"type": "text", "text": message.content}] if message.content else blocks
