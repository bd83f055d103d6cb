import re
from collections.abc import Iterable, Iterator
from typing import Any

from django.urls import URLPattern, URLResolver, get_resolver
from drf_spectacular.generators import EndpointEnumerator, SchemaGenerator

from config.openapi.answers import Error
from config.openapi.operations import BY_TAG, NEED_A_LOGIN, PAGES, Operation
from config.openapi.shapes import Shapes, query_parameters
from mcp_tools.api import BearerView

JSON = "application/json"
OPERATIONS = {key: (tag, each) for tag, table in BY_TAG.items() for key, each in table.items()}
TIME_ZONE = {"$ref": "#/components/parameters/timeZone"}
REFUSAL = {"$ref": "#/components/responses/Refusal"}
NOT_FOUND = {"$ref": "#/components/responses/NotFound"}
STREAM = (
    "Server-sent events. Each is `data: JSON` and a blank line, with the JSON as in `x-events`. "
    "Lines that begin with a colon keep a quiet stream alive."
)


class Generator(SchemaGenerator):
    """The views hide from drf-spectacular, so as to stay out of a host's own description."""

    def parse(self, input_request: Any, public: bool) -> dict[str, Any]:
        self.shapes = Shapes()
        paths: dict[str, Any] = {}
        for pattern, route in _routes(get_resolver("copilot.urls").url_patterns):
            path = _as_path(pattern)
            for method in _methods(route):
                if (key := f"{method} {route.name}") not in OPERATIONS:
                    raise LookupError(f"Describe “{key}” in config/openapi/operations.py.")
                described = self._describe(route, pattern, method.lower(), *OPERATIONS[key])
                paths.setdefault(path, {})[method.lower()] = described
        return dict(sorted(paths.items()))

    def get_schema(self, request: Any = None, public: bool = False) -> dict[str, Any]:
        schema: dict[str, Any] = super().get_schema(request, public)  # type: ignore[no-untyped-call]
        schema["tags"] = [{"name": tag} for tag in BY_TAG]
        schema["components"] = {**_common(self.shapes), "schemas": self.shapes.components()}
        return schema

    def _describe(
        self, route: URLPattern, pattern: str, method: str, tag: str, operation: Operation
    ) -> dict[str, Any]:
        view = getattr(route.callback, "view_class", object)
        takes_token = issubclass(view, BearerView)
        query = operation.query or (method == "get" and getattr(view, "request_query", None))
        parameters = [
            *_path_parameters(pattern),
            *(query_parameters(query) if query else []),
            *([TIME_ZONE] if takes_token else []),
        ]
        cookie: list[Any] = [{"login": []}] if route.name in NEED_A_LOGIN else []
        described = {
            "operationId": operation.id,
            "summary": operation.summary,
            "tags": [tag],
            "security": [{"token": []}] if takes_token else cookie,
            "parameters": parameters,
            "requestBody": self._request(view, method, operation),
            "responses": self._responses(operation, is_page=tag == "Pages"),
        }
        return {key: value for key, value in described.items() if value or key == "security"}

    def _request(self, view: type, method: str, operation: Operation) -> dict[str, Any] | None:
        if operation.takes_file:
            file = {"type": "string", "format": "binary"}
            form = {"type": "object", "properties": {"file": file}, "required": ["file"]}
            return {"required": True, "content": {"multipart/form-data": {"schema": form}}}
        if operation.form_fields:
            fields = {name: {"type": "string"} for name in operation.form_fields}
            form = {"type": "object", "properties": fields}
            return {"content": {"application/x-www-form-urlencoded": {"schema": form}}}
        declared = getattr(view, "request_body", None)
        body = operation.body or (declared.get(method) if isinstance(declared, dict) else declared)
        if body is None or method in ("get", "delete"):
            return None
        example = {"example": operation.example} if operation.example else {}
        return {"required": True, "content": {JSON: {"schema": self.shapes.ref(body), **example}}}

    def _responses(self, operation: Operation, *, is_page: bool) -> dict[str, Any]:
        content: dict[str, Any] = {}
        if isinstance(operation.answer, str):
            content[operation.answer] = {}
        elif operation.answer:
            content[JSON] = {"schema": self.shapes.ref(operation.answer)}
        if operation.events:
            content["text/event-stream"] = {"x-events": self.shapes.ref(operation.events)}
        success: dict[str, Any] = {"description": STREAM if operation.events else "Done."}
        if content:
            success["content"] = content
        if operation.id in ("chat", "rejoin", "runAgUi"):
            success["headers"] = {"X-Conversation-Id": {"schema": {"type": "string"}}}
        otherwise = REFUSAL
        if is_page:
            otherwise = {"description": "A redirect, or a refusal, which may be a page."}
        elif operation.id == "mcp":
            otherwise = {
                "description": "202 to a notification; else a JSON-RPC error or a refusal."
            }
        not_found = {} if is_page else {"404": NOT_FOUND}
        return {str(operation.status): success, **not_found, "default": otherwise}


def _routes(patterns: Iterable[Any], prefix: str = "") -> Iterator[tuple[str, URLPattern]]:
    for entry in patterns:
        whole = prefix + str(entry.pattern)
        if isinstance(entry, URLResolver):
            yield from _routes(entry.url_patterns, whole)
        else:
            yield whole, entry


def _as_path(pattern: str) -> str:
    enumerator: Any = EndpointEnumerator([])
    return str(enumerator.get_path_from_regex(pattern.replace("/?$", "$")))


def _methods(route: URLPattern) -> list[str]:
    if view := getattr(route.callback, "view_class", None):
        return [m for m in ("GET", "POST", "PUT", "PATCH", "DELETE") if hasattr(view, m.lower())]
    return [key.split()[0] for key in PAGES if key.split()[1] == route.name] or ["GET"]


def _path_parameters(pattern: str) -> Iterator[dict[str, Any]]:
    for converter, name in re.findall(r"<(\w+):(\w+)>", pattern):
        schema: dict[str, Any] = {"type": "string", "examples": ["1"]}
        if converter == "row_id":
            schema = {"type": "integer", "minimum": 0, "examples": [1]}
        yield {"name": name, "in": "path", "required": True, "schema": schema}


def _common(shapes: Shapes) -> dict[str, Any]:
    return {
        "securitySchemes": {
            "token": {
                "type": "http",
                "scheme": "bearer",
                "description": "A token of this site's, or a JWT of its identity provider's.",
            },
            "login": {
                "type": "apiKey",
                "in": "cookie",
                "name": "sessionid",
                "description": "Django's session. A POST also needs its CSRF token.",
            },
        },
        "parameters": {
            "timeZone": {
                "name": "timeZone",
                "in": "query",
                "description": "The user's, such as America/Sao_Paulo. By default the site's.",
                "schema": {"type": "string"},
            }
        },
        "responses": {
            "NotFound": {
                "description": "Absent, or another user's.",
                "content": {JSON: {"schema": shapes.ref(Error)}},
            },
            "Refusal": {
                "description": (
                    "400 bad input, 401 bad token, 403 not permitted, 409 a turn is running, "
                    "413 too large, 429 too frequent, 502 the gateway failed, 503 no model, "
                    "maintenance or not ready."
                ),
                "content": {JSON: {"schema": shapes.ref(Error)}},
            },
        },
    }
