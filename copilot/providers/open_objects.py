"""Objects with keys of the model's choosing, such as `filters`, for a model that cannot write them.

Gemini drops every key that a schema does not list, so a filtered question would get the figure for
all rows. Such an object is offered to it as a string of JSON, and is read back before a tool runs.
The schemas here are `plain` ones, as schemas.py makes them.
"""

import json
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from copilot.agent.messages import ToolCall

Schema = dict[str, Any]

AS_TEXT = "A JSON object, written as a string."


def with_objects_as_text(schema: Schema) -> Schema:
    """A tool's schema. Its root stays an object, and lists no properties if it has none."""
    offered = _with_children(schema, _as_text)
    if not offered["properties"]:
        del offered["properties"], offered["required"]
    return offered


def closed(schema: Schema) -> Schema:
    """For an answer's schema: the text is passed on as it arrives, so nothing can be read back."""
    return _with_children(schema, closed)


def read_objects(call: ToolCall, schema: Schema | None) -> ToolCall:
    """The call as its tool takes it. A string that is no object is left for the tool to refuse."""
    return _converted(call, schema, _parsed)


def write_objects(call: ToolCall, schema: Schema | None) -> ToolCall:
    """An earlier call, in the form that the model is now asked for."""
    return _converted(call, schema, _written)


def _is_open(node: Schema) -> bool:
    is_object = node.get("type") == "object"
    return is_object and ("additionalProperties" in node or not node.get("properties"))


def _as_text(node: Schema) -> Schema:
    if not _is_open(node):
        return _with_children(node, _as_text)
    shape = {key: node[key] for key in ("properties", "additionalProperties") if node.get(key)}
    hint = f"Its schema: {json.dumps(shape, separators=(',', ':'))}" if shape else ""
    description = " ".join(filter(None, [node.get("description"), AS_TEXT, hint]))
    nullable = {"nullable": True} if node.get("nullable") else {}
    return {"type": "string", "description": description, **nullable}


def _with_children(node: Schema, change: Callable[[Schema], Schema]) -> Schema:
    changed = {key: value for key, value in node.items() if key != "additionalProperties"}
    if "properties" in node:
        changed["properties"] = {name: change(one) for name, one in node["properties"].items()}
    if "items" in node:
        changed["items"] = change(node["items"])
    if "anyOf" in node:
        changed["anyOf"] = list(map(change, node["anyOf"]))
    return changed


def _converted(call: ToolCall, schema: Schema | None, convert: Callable[[Any], Any]) -> ToolCall:
    arguments = _parsed(call.arguments)
    if schema is None or not isinstance(arguments, dict):
        return call
    converted = _convert(arguments, {"properties": schema["properties"]}, convert)
    if converted == arguments:
        return call
    return replace(call, arguments=_written(converted))


def _convert(value: Any, node: Schema, convert: Callable[[Any], Any]) -> Any:
    if _is_open(node):
        return convert(value)
    for option in node.get("anyOf", ()):
        value = _convert(value, option, convert)
    if isinstance(value, dict) and (known := node.get("properties")):
        return {key: _convert(one, known.get(key, {}), convert) for key, one in value.items()}
    if isinstance(value, list) and "items" in node:
        return [_convert(one, node["items"], convert) for one in value]
    return value


def _parsed(value: Any) -> Any:
    try:
        found = json.loads(value) if isinstance(value, str) else value
    except (ValueError, RecursionError):
        return value
    return found if isinstance(found, dict) else value


def _written(value: Any) -> Any:
    return json.dumps(value, ensure_ascii=False) if isinstance(value, dict) else value
