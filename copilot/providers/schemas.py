"""Tool schemas, reduced to what a provider accepts.

Arguments are validated against the full schema when the tool runs, so loosening one is safe.
`object` is any schema whose root is a plain object. `plain` also has no references, no unions but
`anyOf`, only the keywords that Gemini knows, and `additionalProperties`, which marks the objects
that open_objects.py has to deal with.
"""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from django.utils.translation import gettext as _

from copilot.agent.events import Notice
from copilot.agent.model import ToolSpec

Schema = dict[str, Any]

_ROOT_REFUSES = {"$ref", "oneOf", "anyOf", "allOf", "not", "enum"}
_PLAIN_KEYWORDS = {
    *("type", "description", "enum", "required", "nullable", "default"),
    *("minimum", "maximum", "minItems", "maxItems", "minLength", "maxLength", "pattern"),
}
_MAX_NODES = 5_000  # references can multiply a short schema without being recursive


class Unadaptable(Exception):
    pass


def adapt_tools(tools: Iterable[ToolSpec], dialect: str) -> tuple[list[ToolSpec], list[Notice]]:
    adapted, notices = [], []
    for tool in tools:
        try:
            schema = adapt(tool.input_schema, dialect)
        except (Unadaptable, LookupError, TypeError, AttributeError, RecursionError):
            # An outside server's schema may be anything at all.
            message = _("This model cannot use the tool %(tool)s.") % {"tool": tool.name}
            notices.append(Notice("tool_left_out", message))
        else:
            same = schema is tool.input_schema
            adapted.append(tool if same else replace(tool, input_schema=schema))
    return adapted, notices


def adapt(schema: Schema, dialect: str) -> Schema:
    is_object = schema.get("type") == "object" and "properties" in schema
    if dialect == "object" and is_object and _ROOT_REFUSES.isdisjoint(schema):
        return schema
    plain = _Simplifier(schema).simplify(schema, ())
    # Of a union at the root, offer every branch's properties and require those that all require.
    branches = plain.pop("anyOf", [])
    if any(part.get("type", "object") != "object" for part in (plain, *branches)):
        raise Unadaptable
    properties = plain.get("properties", {})
    for name in dict.fromkeys(name for part in branches for name in part.get("properties", {})):
        options = [b["properties"][name] for b in branches if name in b.get("properties", {})]
        properties.setdefault(name, _either(options))
    required = [
        name
        for name in properties
        if name in plain.get("required", ())
        or (branches and all(name in branch.get("required", ()) for branch in branches))
    ]
    return {**plain, "type": "object", "properties": properties, "required": required}


class _Simplifier:
    def __init__(self, root: Schema) -> None:
        self._root = root
        self._nodes = 0

    def simplify(self, node: Any, inside: tuple[str, ...]) -> Schema:
        self._nodes += 1
        if self._nodes > _MAX_NODES:
            raise Unadaptable
        if not isinstance(node, dict):
            return {}
        plain = {key: value for key, value in node.items() if key in _PLAIN_KEYWORDS}
        if "const" in node:
            plain["enum"] = [node["const"]]
        if not all(isinstance(value, str) for value in plain.get("enum", ())):
            choices = f"One of {plain.pop('enum')}."
            plain["description"] = f"{plain.get('description', '')} {choices}".strip()
        if "enum" in plain:
            plain.setdefault("type", "string")
        if "properties" in node:
            children = node["properties"].items()
            plain["properties"] = {name: self.simplify(child, inside) for name, child in children}
        more = node.get("additionalProperties", False)
        if more is not False or "patternProperties" in node:
            plain["additionalProperties"] = self.simplify(more, inside)

        union = node.get("anyOf") or node.get("oneOf") or ()
        options = [self.simplify(one, inside) for one in union]
        items = {"items": self.simplify(node.get("items"), inside)}
        if isinstance(plain.get("type"), list):
            kinds = plain.pop("type")
            options = [{"type": kind, **(items if kind == "array" else {})} for kind in kinds]
        elif plain.get("type") == "array":
            plain |= items

        parts = [self.simplify(part, inside) for part in node.get("allOf", ())]
        if "$ref" in node:
            parts.append(self._follow(node["$ref"], inside))
        if options:
            parts.append(_either(options))
        return _all_of([*parts, plain])

    def _follow(self, reference: str, inside: tuple[str, ...]) -> Schema:
        if reference in inside:
            return {"type": "object"}  # a recursive type, shown one level deep
        start, *path = reference.split("/")
        if start != "#":
            raise Unadaptable
        target = self._root
        for step in path:
            target = target[step.replace("~1", "/").replace("~0", "~")]
        return self.simplify(target, (*inside, reference))


def _either(options: list[Schema]) -> Schema:
    real = [
        option
        for position, option in enumerate(options)
        if option.get("type") != "null" and option not in options[:position]
    ]
    nullable = {"nullable": True} if any(one.get("type") == "null" for one in options) else {}
    return {**({"anyOf": real} if len(real) > 1 else next(iter(real), {})), **nullable}


def _all_of(parts: list[Schema]) -> Schema:
    merged = {key: value for part in parts for key, value in part.items()}
    if "properties" in merged:
        merged["properties"] = {k: v for p in parts for k, v in p.get("properties", {}).items()}
    if "required" in merged:
        merged["required"] = list(dict.fromkeys(n for p in parts for n in p.get("required", ())))
    return merged
