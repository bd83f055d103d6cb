"""Makes `copilot/openapi.yaml` from each view's `@operation` and return annotation."""

import inspect
import re
from collections.abc import Iterable, Iterator
from copy import deepcopy
from typing import Any, get_args, get_origin

from django.urls import URLResolver, get_resolver
from drf_spectacular.generators import EndpointEnumerator, SchemaGenerator
from pydantic import TypeAdapter
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue

from mcp_tools.api import BearerView, JsonAnswer, operation
from mcp_tools.api.http import ErrorJson

JSON = "application/json"
METHODS = ("get", "post", "put", "patch", "delete")
SCHEMAS = "#/components/schemas/{model}"
PAGES = "Pages"  # the tag of plain Django views
STREAM = (
    "Server-sent events. Each is `data: JSON` and a blank line, with the JSON as in `x-events`. "
    "Lines that begin with a colon keep a quiet stream alive."
)
REFUSALS = {
    "NotFound": "Absent, or another user's.",
    "Refusal": (
        "400 bad input, 401 bad token, 403 not permitted, 409 a turn is running, 413 too large, "
        "429 too frequent, 502 the gateway failed, 503 no model, maintenance or not ready."
    ),
}
SECURITY_SCHEMES = {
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
}
TIME_ZONE = {
    "name": "timeZone",
    "in": "query",
    "description": "The user's, such as America/Sao_Paulo. By default the site's.",
    "schema": {"type": "string"},
}


class Generator(SchemaGenerator):
    """The views hide from drf-spectacular, so as to stay out of a host's own description."""

    def parse(self, input_request: Any, public: bool) -> dict[str, Any]:
        self.shapes: list[tuple[Any, dict[str, Any]]] = []
        paths: dict[str, Any] = {}
        enumerator: Any = EndpointEnumerator([])
        for pattern, view in routes():
            path = enumerator.get_path_from_regex(pattern.replace("/?$", "$"))
            paths[path] = {
                method: self._describe(pattern, view, handler, declared)
                for method, handler, declared in operations_of(view)
            }
        self.error = {JSON: {"schema": self._ref(ErrorJson)}}
        self.schemas = self._fill_in_refs()
        return dict(sorted(paths.items()))

    def get_schema(self, request: Any = None, public: bool = False) -> dict[str, Any]:
        schema: dict[str, Any] = super().get_schema(request, public)  # type: ignore[no-untyped-call]
        tags = {getattr(view, "tag", PAGES) for _pattern, view in routes()}
        schema["tags"] = [{"name": tag} for tag in sorted(tags)]
        schema["components"] = {
            "securitySchemes": SECURITY_SCHEMES,
            "parameters": {"timeZone": TIME_ZONE},
            "responses": {
                name: {"description": text, "content": deepcopy(self.error)}
                for name, text in REFUSALS.items()
            },
            "schemas": self.schemas,
        }
        return schema

    def _describe(
        self, pattern: str, view: Any, handler: Any, declared: operation
    ) -> dict[str, Any]:
        takes_token = inspect.isclass(view) and issubclass(view, BearerView)
        tag = getattr(view, "tag", PAGES)
        summary, _blank, description = (inspect.getdoc(handler) or "").partition("\n\n")
        described: dict[str, Any] = {
            "operationId": declared.id,
            "summary": summary,
            "description": description,
            "tags": [tag],
            "parameters": [*_path_parameters(pattern), *_query_parameters(declared.query)],
            "responses": {str(declared.status): self._success(handler, declared)},
        }
        if takes_token:
            described["parameters"].append({"$ref": "#/components/parameters/timeZone"})
        if declared.body:
            example = {"example": declared.example} if declared.example else {}
            content = {declared.body_type: {"schema": self._ref(declared.body), **example}}
            is_required = declared.body_type != "application/x-www-form-urlencoded"
            described["requestBody"] = {"required": is_required, "content": content}
        otherwise = {"$ref": "#/components/responses/Refusal"}
        if tag == PAGES:
            otherwise = {"description": "A redirect, or a refusal, which may be a page."}
        else:
            described["responses"]["404"] = {"$ref": "#/components/responses/NotFound"}
        described["responses"]["default"] = (
            {"description": declared.otherwise} if declared.otherwise else otherwise
        )
        schemes = ["token"] if takes_token else ["login"] if declared.needs_login else []
        security: list[Any] = [{scheme: []} for scheme in schemes]
        return {key: value for key, value in described.items() if value} | {"security": security}

    def _success(self, handler: Any, declared: operation) -> dict[str, Any]:
        content: dict[str, Any] = {declared.answer_type: {}} if declared.answer_type else {}
        returned = inspect.signature(handler).return_annotation
        for each in (returned, *get_args(returned)):
            if get_origin(each) is JsonAnswer:
                content[JSON] = {"schema": self._ref(get_args(each)[0])}
        if declared.events:
            content["text/event-stream"] = {"x-events": self._ref(declared.events)}
        if not content and declared.status == 200:
            raise TypeError(f"Say what “{declared.id}” answers, as in `-> JsonAnswer[Thing]`.")
        success = {
            "description": STREAM if declared.events else "Done.",
            "content": content,
            "headers": {name: {"schema": {"type": "string"}} for name in declared.headers},
        }
        return {key: value for key, value in success.items() if value}

    def _ref(self, shape: Any) -> dict[str, Any]:
        """A reference, which stays empty until every shape is known."""
        self.shapes.append((shape, {}))
        return self.shapes[-1][1]

    def _fill_in_refs(self) -> dict[str, Any]:
        refs, schema = TypeAdapter.json_schemas(
            [(n, "validation", TypeAdapter(shape)) for n, (shape, _ref) in enumerate(self.shapes)],
            ref_template=SCHEMAS,
            schema_generator=_AsSent,
        )
        if clashes := [name for name in schema["$defs"] if "__" in name]:
            raise ValueError(f"These classes need names of their own: {', '.join(clashes)}.")
        for n, (_shape, ref) in enumerate(self.shapes):
            ref.update(refs[n, "validation"])
        for component in schema["$defs"].values():
            component.pop("title", None)
        return dict(schema["$defs"])


def routes(patterns: Iterable[Any] | None = None, prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Each route's pattern, and its view's class or function."""
    for entry in get_resolver("copilot.urls").url_patterns if patterns is None else patterns:
        pattern = prefix + str(entry.pattern)
        if isinstance(entry, URLResolver):
            yield from routes(entry.url_patterns, pattern)
        else:
            yield pattern, getattr(entry.callback, "view_class", entry.callback)


def operations_of(view: Any) -> Iterator[tuple[str, Any, operation]]:
    """Each method, with its handler and what that declares."""
    if whole := vars(view).get("operations"):
        yield from ((declared.method, view, declared) for declared in whole)
        return
    handlers = {method: getattr(view, method) for method in METHODS if hasattr(view, method)}
    for method, handler in (handlers or {"": view}).items():
        if not (hasattr(handler, "operations") and handler.__doc__):
            raise LookupError(f"Give {handler.__qualname__} an @operation and a docstring.")
        yield method, handler, handler.operations[0]


def _path_parameters(pattern: str) -> Iterator[dict[str, Any]]:
    for converter, name in re.findall(r"<(\w+):(\w+)>", pattern):
        schema: dict[str, Any] = {"type": "string", "examples": ["1"]}
        if converter == "row_id":
            schema = {"type": "integer", "minimum": 0, "examples": [1]}
        yield {"name": name, "in": "path", "required": True, "schema": schema}


def _query_parameters(shape: Any) -> Iterator[dict[str, Any]]:
    schema = TypeAdapter(shape).json_schema(schema_generator=_AsSent)
    for name, field in schema.get("properties", {}).items():
        # A query string has no null, and JSON in it is text.
        field = field.pop("anyOf", [{}])[0] | field
        field.pop("contentSchema", None)
        is_required = name in schema.get("required", ())
        yield {"name": name, "in": "query", "required": is_required, "schema": field}


class _AsSent(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def normalize_name(self, name: str) -> str:
        """In the code, the suffix tells `WidgetJson` from the model `Widget`."""
        return super().normalize_name(name).removesuffix("Json")

    def model_schema(self, schema: Any) -> JsonSchemaValue:
        described = super().model_schema(schema)
        if amend := getattr(schema["cls"], "amend_description", None):
            amend(described)
        return described

    def decimal_schema(self, schema: Any) -> JsonSchemaValue:
        return {"type": "string"}

    def default_schema(self, schema: Any) -> JsonSchemaValue:
        """Most defaults only stand for "left out", and a client that sent them would say more."""
        described = super().default_schema(schema)
        if not described.get("default"):
            described.pop("default", None)
        return described
