"""OpenAI's Responses API, with nothing stored at OpenAI. Codex speaks it too."""

from copilot.agent.messages import AssistantMessage, ToolCall, ToolResult, UserMessage
from copilot.agent.model import ModelRequest
from copilot.providers.endpoint import Endpoint
from copilot.providers.errors import classify
from copilot.providers.wire.conversion import data_url, wire_arguments, wire_name, with_strict_ids
from copilot.providers.wire.exchange import Exchange, Json


class ResponsesExchange(Exchange):
    path = "/responses"

    def __init__(self, endpoint: Endpoint, request: ModelRequest, session: str) -> None:
        super().__init__(endpoint, request, session)
        self._items: list[Json] = []
        self._refused = False

    def headers(self) -> dict[str, str]:
        account = {"ChatGPT-Account-ID": self.endpoint.account} if self.endpoint.account else {}
        return super().headers() | account

    def body(self) -> Json:
        request = self.request
        items: list[Json] = []
        body: Json = {
            "model": self.endpoint.model,
            "instructions": request.system,
            "input": items,
            "stream": True,
            "store": False,
            "include": ["reasoning.encrypted_content"],
        }
        if limit_field := self.endpoint.vendor.token_limit_field:
            body[limit_field] = request.max_tokens
        if self.tools:
            body["tools"] = [
                {
                    "type": "function",
                    "name": tool.name,
                    "description": tool.description,
                    "parameters": tool.input_schema,
                    "strict": False,
                }
                for tool in self.tools
            ]
            if not request.may_call_tools:
                body["tool_choice"] = "none"
        if request.output_schema:
            named = {"name": "answer", "schema": request.output_schema, "strict": False}
            body["text"] = {"format": {"type": "json_schema", **named}}

        for message in with_strict_ids(request.messages):
            if isinstance(message, UserMessage):
                items.append(_question(message))
            elif isinstance(message, ToolResult):
                result = {"call_id": message.call_id, "output": message.content}
                items.append({"type": "function_call_output", **result})
            elif message.text or message.calls:
                items += self._reply(message)
        return body

    def _reply(self, message: AssistantMessage) -> list[Json]:
        kept = self.kept_with(message)
        if kept and kept["ids"] == [call.id for call in message.calls]:
            return list(kept["items"])
        text = [{"role": "assistant", "content": message.text}] if message.text else []
        return [*text, *map(_function_call, message.calls)]

    def read(self, chunk: Json) -> None:
        match chunk.get("type", "error"):
            case "response.output_text.delta":
                self.say(chunk["delta"])
            case "response.refusal.delta":
                self._refused = True
                self.say(chunk["delta"])
            case "response.output_item.added":
                self.has_output = True
            case "response.output_item.done":
                self._items.append(chunk["item"])
            case "response.completed":
                self._read_usage(chunk["response"])
                self.stop = "refusal" if self._refused else "end"
            case "response.incomplete":
                self._read_usage(chunk["response"])
                reason = (chunk["response"].get("incomplete_details") or {}).get("reason")
                self.stop = "refusal" if reason == "content_filter" else "length"
            case "response.failed":
                self._read_usage(chunk["response"])
                raise classify(chunk["response"].get("error"))
            case "error":
                raise classify(chunk)

    def _read_usage(self, response: Json) -> None:
        if usage := response.get("usage"):
            prompt = usage.get("input_tokens_details") or {}
            self.count(
                prompt=usage.get("input_tokens"),
                completion=usage.get("output_tokens"),
                cached=prompt.get("cached_tokens"),
                cache_write=prompt.get("cache_write_tokens"),
                reasoning=(usage.get("output_tokens_details") or {}).get("reasoning_tokens"),
                cost=usage.get("cost"),
            )

    def finish(self) -> tuple[list[ToolCall], Json]:
        calls, items = [], []
        for item in self._items:
            if item["type"] == "function_call":
                calls.append(ToolCall(item["call_id"], item["name"], item["arguments"] or "{}"))
                items.append(item | _function_call(calls[-1]))
            # Unstored reasoning is found by its content alone; an id without it is an error.
            elif item["type"] == "message" or item.get("encrypted_content"):
                items.append(item)
        while items and items[-1]["type"] == "reasoning":  # refused without the item it led to
            items.pop()
        return calls, {"ids": [call.id for call in calls], "items": items} if items else {}


def _function_call(call: ToolCall) -> Json:
    function = {"name": wire_name(call), "arguments": wire_arguments(call)}
    return {"type": "function_call", "call_id": call.id, **function}


def _question(message: UserMessage) -> Json:
    text = [{"type": "input_text", "text": message.content}] if message.content else []
    images = [
        {"type": "input_image", "image_url": data_url(i), "detail": "auto"} for i in message.images
    ]
    return {"role": "user", "content": [*text, *images]}
