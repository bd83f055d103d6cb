"""How each API writes a reply."""

import hashlib
import json
from uuid import uuid4


def frame(data, named=False):
    name = f"event: {data['type']}\n" if named else ""
    return f"{name}data: {json.dumps(data)}\n\n".encode()


def signature(*parts):
    """Covers everything but cache markers, as Anthropic's does."""
    unmarked = json.loads(
        json.dumps(parts),
        object_hook=lambda found: {k: v for k, v in found.items() if k != "cache_control"},
    )
    return hashlib.sha256(json.dumps(unmarked).encode()).hexdigest()


def halves(text):
    return text[: len(text) // 2], text[len(text) // 2 :]


class Chat:
    def __init__(self, request):
        self.model = request.body.get("model", "")
        self.calls = 0

    def _delta(self, finish_reason=None, **delta):
        choice = {"index": 0, "delta": delta, "finish_reason": finish_reason}
        return frame({"object": "chat.completion.chunk", "model": self.model, "choices": [choice]})

    def start(self):
        return self._delta(role="assistant", content="")

    def text(self, text):
        return self._delta(content=text)

    def think(self, step):
        return self._delta(reasoning=step.text)

    def call(self, step):
        index, call_id = self.calls, step.id or f"call_{uuid4().hex[:12]}"
        self.calls += 1
        pieces = [{"id": call_id, "type": "function", "function": {"name": step.name}}]
        pieces += [{"function": {"arguments": half}} for half in halves(step.text)]
        if "gemini" in self.model and index == 0:
            pieces.append({"extra_content": {"google": {"thought_signature": signature(call_id)}}})
        return b"".join(self._delta(tool_calls=[{"index": index, **piece}]) for piece in pieces)

    def error(self, step):
        return frame({"error": {"code": step.code, "message": step.message}})

    def end(self, reason, tokens):
        usage = {
            "prompt_tokens": tokens.prompt,
            "completion_tokens": tokens.completion,
            "total_tokens": tokens.prompt + tokens.completion,
            "prompt_tokens_details": {"cached_tokens": tokens.cached},
            "cost": tokens.cost,
        }
        last = self._delta(reason or ("tool_calls" if self.calls else "stop"))
        return last + frame({"choices": [], "usage": usage}) + b"data: [DONE]\n\n"


class Messages:
    def __init__(self, request):
        self.body = request.body
        self.index = -1
        self.in_text = False
        self.has_calls = False

    def _event(self, kind, **fields):
        return frame({"type": kind, **fields}, named=True)

    def _stop(self):
        return self._event("content_block_stop", index=self.index) if self.index >= 0 else b""

    def _open(self, **block):
        stop = self._stop()
        self.index += 1
        self.in_text = block["type"] == "text"
        return stop + self._event("content_block_start", index=self.index, content_block=block)

    def _delta(self, **delta):
        return self._event("content_block_delta", index=self.index, delta=delta)

    def start(self):
        return self._event("message_start", message={"usage": {"input_tokens": 1}})

    def text(self, text):
        opening = b"" if self.in_text else self._open(type="text", text="")
        return opening + self._delta(type="text_delta", text=text)

    def think(self, step):
        before = (self.body.get("system"), self.body.get("tools"), self.body["messages"])
        return (
            self._open(type="thinking", thinking="", signature="")
            + self._delta(type="thinking_delta", thinking=step.text)
            + self._delta(type="signature_delta", signature=signature(*before, step.text))
        )

    def call(self, step):
        self.has_calls = True
        call_id = step.id or f"toolu_{uuid4().hex[:12]}"
        return self._open(type="tool_use", id=call_id, name=step.name, input={}) + b"".join(
            self._delta(type="input_json_delta", partial_json=half) for half in halves(step.text)
        )

    def error(self, step):
        return self._event("error", error={"type": "overloaded_error", "message": step.message})

    def end(self, reason, tokens):
        usage = {
            "input_tokens": tokens.prompt - tokens.cached,
            "cache_read_input_tokens": tokens.cached,
            "output_tokens": tokens.completion,
        }
        delta = {"stop_reason": reason or ("tool_use" if self.has_calls else "end_turn")}
        last = self._event("message_delta", delta=delta, usage=usage)
        return self._stop() + last + self._event("message_stop")


class Responses:
    def __init__(self, request):
        self.said = ""

    def _event(self, kind, **fields):
        return frame({"type": f"response.{kind}", **fields}, named=True)

    def _item(self, **item):
        return self._event("output_item.done", item={"id": f"item_{uuid4().hex[:12]}", **item})

    def _close_text(self):
        content, self.said = [{"type": "output_text", "text": self.said, "annotations": []}], ""
        message = {"type": "message", "role": "assistant", "phase": "final_answer"}
        return (
            self._item(**message, status="completed", content=content)
            if content[0]["text"]
            else b""
        )

    def start(self):
        return self._event("created", response={})

    def text(self, text):
        self.said += text
        return self._event("output_text.delta", delta=text)

    def think(self, step):
        item_id = f"rs_{uuid4().hex[:12]}"
        thought = {"type": "reasoning", "summary": [], "encrypted_content": signature(item_id)}
        return self._close_text() + self._item(id=item_id, **thought)

    def call(self, step):
        call = {"call_id": step.id or f"call_{uuid4().hex[:12]}", "name": step.name}
        return self._close_text() + self._item(type="function_call", arguments=step.text, **call)

    def error(self, step):
        error = {"code": "server_error", "message": step.message}
        return self._event("failed", response={"error": error})

    def end(self, reason, tokens):
        usage = {
            "input_tokens": tokens.prompt,
            "input_tokens_details": {"cached_tokens": tokens.cached},
            "output_tokens": tokens.completion,
        }
        response = {"usage": usage, "incomplete_details": {"reason": reason}}
        last = self._event("incomplete" if reason else "completed", response=response)
        return self._close_text() + last


FORMATS = {"completions": Chat, "messages": Messages, "responses": Responses}
