"""What the real APIs refuse with a 400, going by their documentation and public error reports."""

import json
import re

from tests.support.fake_providers.formats import signature

NAME = re.compile(r"[a-zA-Z0-9_-]{1,64}")
GEMINI_REFUSES = {
    *("$schema", "$ref", "$defs", "additionalProperties", "const", "oneOf"),
    *("exclusiveMinimum", "propertyNames"),
}


class Invalid(Exception):
    pass


def require(condition, problem):
    if not condition:
        raise Invalid(problem)


def check(request):
    checks = {"completions": check_chat, "messages": check_messages, "responses": check_responses}
    checks[request.api](request)


def check_tools(tools, schema_field):
    names = [tool["name"] for tool in tools]
    require(len(set(names)) == len(names), "tool names must be unique")
    for tool in tools:
        schema = tool[schema_field]
        require(NAME.fullmatch(tool["name"]), f"invalid tool name {tool['name']}")
        require(schema.get("type") == "object", "a tool's schema must be of type object")
        require(not {"oneOf", "anyOf", "allOf"} & set(schema), "no union at a schema's root")


def check_call(name, arguments):
    require(NAME.fullmatch(name), f"invalid tool name {name}")
    try:
        require(isinstance(json.loads(arguments), dict), "arguments must be an object")
    except ValueError:
        raise Invalid("arguments must be JSON") from None


def check_gemini_schema(schema, is_root=False):
    require(not GEMINI_REFUSES & set(schema), f"unknown name in {sorted(schema)}")
    require(not isinstance(schema.get("type"), list), "type must not be a list")
    require(schema.get("type") != "array" or "items" in schema, "items: missing field")
    # It accepts an object that lists no properties, and then drops whatever the model puts in it.
    require(is_root or schema.get("type") != "object" or schema.get("properties"), "keys are lost")
    require(schema.get("properties") != {}, "properties: should be non-empty for OBJECT type")
    items = [schema["items"]] if "items" in schema else []
    for child in (*schema.get("properties", {}).values(), *schema.get("anyOf", ()), *items):
        check_gemini_schema(child)


def check_chat(request):
    body = request.body
    is_gemini = "gemini" in body["model"]
    functions = [tool["function"] for tool in body.get("tools", ())]
    require(body.get("tools") != [], "tools must not be empty")
    check_tools(functions, "parameters")
    if is_gemini:
        require(not {"session_id", "cache_control", "store"} & set(body), "unknown field")
        for function in functions:
            check_gemini_schema(function["parameters"], is_root=True)

    unanswered = []
    for message in body["messages"]:
        if message["role"] == "tool":
            require(message["tool_call_id"] in unanswered, "a tool message must answer a call")
            unanswered.remove(message["tool_call_id"])
            continue
        require(not unanswered, f"no tool message for {unanswered}")
        calls = message.get("tool_calls", [])
        require(message["content"] or calls, "a message needs content or calls")
        for call in calls:
            check_call(**call["function"])
            unanswered.append(call["id"])
        if is_gemini and calls:
            given = calls[0].get("extra_content", {}).get("google", {}).get("thought_signature")
            valid = (signature(calls[0]["id"]), "skip_thought_signature_validator")
            require(given in valid, "function call is missing a thought_signature")
    require(not unanswered, f"no tool message for {unanswered}")


def check_messages(request):
    body, messages = request.body, request.body["messages"]
    require(request.headers.get("anthropic-version"), "anthropic-version is required")
    require(not {"temperature", "top_p", "top_k"} & set(body), "sampling fields are gone")
    require(body.get("tool_choice", {}).get("type") not in ("any", "tool"), "no forced tool")
    require(json.dumps(body).count('"cache_control":') <= 4, "four cache breakpoints at most")
    require(messages[0]["role"] == "user", "the first message must be the user's")
    require(messages[-1]["role"] == "user", "this model does not support prefill")
    check_tools(body.get("tools", ()), "input_schema")

    unanswered, seen = [], set()
    for position, message in enumerate(messages):
        blocks = message["content"]
        require(blocks, "messages must have non-empty content")
        answers = [block.get("tool_use_id") for block in blocks if block["type"] == "tool_result"]
        require(sorted(answers) == sorted(unanswered), "tool_use and tool_result must pair up")
        require(all(b["type"] == "tool_result" for b in blocks[: len(answers)]), "results first")
        unanswered = []
        for block in blocks:
            if block["type"] == "text":
                require(block["text"].strip(), "text blocks must not be empty")
            elif block["type"] == "tool_use":
                require(NAME.fullmatch(block["id"]), "invalid tool_use id")
                require(block["id"] not in seen, "tool_use ids must be unique")
                check_call(block["name"], json.dumps(block["input"]))
                seen.add(block["id"])
                unanswered.append(block["id"])
            elif block["type"] == "thinking":
                before = (body.get("system"), body.get("tools"), messages[:position])
                require(
                    block.get("signature") == signature(*before, block["thinking"]),
                    "The block is bound to a different conversation",
                )


def check_responses(request):
    body, items = request.body, request.body["input"]
    require("max_tokens" not in body and "messages" not in body, "unknown parameter")
    if "/codex/" in request.path:
        require(body.get("store") is False, "Store must be set to false")
        require("max_output_tokens" not in body, "Unsupported parameter: max_output_tokens")
        require(body.get("instructions"), "Instructions are required")
        require(request.headers.get("chatgpt-account-id"), "an account id is required")
    check_tools(body.get("tools", ()), "parameters")

    unanswered, seen = [], set()
    for item, following in zip(items, [*items[1:], {}], strict=True):
        match item.get("type"):
            case "function_call":
                require(len(item["call_id"]) <= 64, "call_id is too long")
                require(item["call_id"] not in seen, "duplicate call_id")
                check_call(item["name"], item["arguments"])
                seen.add(item["call_id"])
                unanswered.append(item["call_id"])
            case "function_call_output":
                require(item["call_id"] in unanswered, "No tool call found for this output")
                unanswered.remove(item["call_id"])
            case "reasoning":
                require(item.get("encrypted_content") == signature(item["id"]), "Item not found")
                require("id" in following, "reasoning without its required following item")
    require(not unanswered, f"No tool output found for {unanswered}")
