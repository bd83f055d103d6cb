"""One action of a viewset, called the way its router would."""

import copy
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from django.http import QueryDict
from django.utils.translation import gettext as _
from rest_framework.parsers import JSONParser
from rest_framework.renderers import JSONRenderer

from mcp_tools.caller import Caller
from mcp_tools.derived.viewsets.masks import with_masks
from mcp_tools.derived.viewsets.ruled import keys_of, shown_fields
from mcp_tools.encoding import dumps, to_json
from mcp_tools.errors import ToolError
from mcp_tools.internals.django import set_body
from mcp_tools.internals.drf import force_user
from mcp_tools.policy.field_rules import FieldRules
from mcp_tools.registry import registry
from mcp_tools.tables.secrets import is_secret_field, is_secret_name
from mcp_tools.tables.translations import original_name


@dataclass(frozen=True, eq=False)
class Endpoint:
    viewset: Any
    method: str
    action: str
    options: dict[str, Any]  # what a router passes to `as_view`
    masked: Collection[str] = ()
    overwrite_masked: Collection[str] = ()
    not_secret: Collection[str] = ()

    @property
    def is_detail(self) -> bool:
        return bool(self.options["detail"])

    def masks(self, caller: Caller | None) -> set[str]:
        """The keys that are masked for this caller, or with None for anyone."""
        rules, model = caller.access.field_rules if caller else FieldRules(), model_of(self.viewset)
        keys = keys_of(self.viewset, model, lambda f: rules.covers(f) or _is_masked(f, caller))
        return {*self.masked, *keys, *_masked_by_manifest(model, caller)}

    def concealed(self, caller: Caller, fields: Collection[Any]) -> list[str]:
        """The names of those of these models' fields whose values the caller may not learn."""
        shown = shown_fields(self.viewset, model_of(self.viewset)) if self.masked else []
        own = {field for key, field in shown if key in self.masked}
        return sorted(
            field.name
            for field in fields
            if field in own
            or field.name in self.masked
            or _is_masked(field, caller)
            or caller.access.field_rules.covers(field)
            or is_secret_field(field, self.not_secret)
        )

    def protected(self, caller: Caller) -> set[str]:
        """The masked fields whose values this caller may not replace."""
        manifest = registry.manifests.get(model_of(self.viewset))
        allowed = manifest.get_overwrite_masked(caller) if manifest else ()
        return self.masks(caller) - {*self.overwrite_masked, *allowed}

    def admitted_view(
        self, caller: Caller, key: Any = None, data: Any = None, query: QueryDict | None = None
    ) -> Any:
        """The view as its handler would find it. Raises what its permission classes raise."""
        view = self.viewset(**self._options())
        view.action_map, view.args, view.kwargs = {self.method: self.action}, (), self._kwargs(key)
        view.request = view.initialize_request(self._request(caller, query, data))
        view.headers = {}
        view.check_throttles = lambda request: None  # only a real call counts against a rate
        view.initial(view.request, **view.kwargs)
        return view

    def call(
        self,
        caller: Caller,
        key: Any = None,
        data: Any = None,
        query: QueryDict | None = None,
        **options: Any,
    ) -> Any:
        view = self.viewset.as_view({self.method: self.action}, **self._options() | options)
        response = view(self._request(caller, query, data), **self._kwargs(key))
        answer = self.without_secrets(caller, to_json(getattr(response, "data", None)))
        if response.status_code >= 400:
            raise refusal(response.status_code, answer)
        if self.method == "get" and not hasattr(response, "data"):
            message = _("This answers with a file or a page, which cannot be shown here.")
            raise ToolError(message, "not_supported")
        return with_masks(answer, self.masks(caller))

    def without_secrets(self, caller: Caller, value: Any) -> Any:
        """A serializer with `"__all__"` gives out password hashes and keys too."""
        rules = caller.access.field_rules
        hidden = keys_of(self.viewset, model_of(self.viewset), rules.hides) if rules else set()
        return _without(value, hidden, self.not_secret)

    def _options(self) -> dict[str, Any]:
        # Formats concern the wire, and there is none.
        return {**self.options, "parser_classes": [JSONParser], "renderer_classes": [JSONRenderer]}

    def _kwargs(self, key: Any) -> dict[str, str]:
        field = getattr(self.viewset, "lookup_field", "pk")
        name = getattr(self.viewset, "lookup_url_kwarg", None) or field
        return {} if key is None else {name: str(key)}

    def _request(self, caller: Caller, query: QueryDict | None, data: Any) -> Any:
        request: Any = copy.copy(caller.request)
        body = b"" if data is None else dumps(data).encode()
        request.method = self.method.upper()
        # No page has this path, so a `cache_page` on the viewset finds nothing to serve.
        request.path = request.path_info = f"/mcp-tools/{self.options['basename']}/"
        request.GET = QueryDict() if query is None else query
        request.META = request.META | {
            "CONTENT_TYPE": "application/json",
            "CONTENT_LENGTH": str(len(body)),
        }
        set_body(request, body)
        force_user(request, caller.user)
        return request


def model_of(viewset: Any) -> Any:
    serializer = getattr(getattr(viewset, "serializer_class", None), "Meta", None)
    queryset = getattr(viewset, "queryset", None)
    return getattr(queryset, "model", None) or getattr(serializer, "model", None)


def _masked_by_manifest(model: Any, caller: Caller | None) -> Collection[str]:
    if (manifest := registry.manifests.get(model)) is None:
        return ()
    return manifest.get_masked(caller) if caller else manifest.masked


def _is_masked(field: Any, caller: Caller | None) -> bool:
    names = {field.name, field.attname, original_name(field)}
    return not names.isdisjoint(_masked_by_manifest(field.model, caller))


def refusal(status: int, answer: Any) -> ToolError:
    """What the viewset would have told its own client."""
    if status == 404:
        return ToolError(_("There is no such record among those that you may see."), "not_found")
    if status >= 500:
        return ToolError(_("The tool failed. The cause is in the server's log."), "tool_failed")
    by_field = answer if isinstance(answer, dict) else {"detail": answer or str(status)}
    errors = {name: _sentences(value) for name, value in by_field.items()}
    message = " ".join(
        ("" if name in ("detail", "non_field_errors") else f"{name}: ") + " ".join(sentences)
        for name, sentences in errors.items()
    )
    if status == 400:
        return ToolError(message, "invalid_arguments", {"errors": errors})
    return ToolError(message, "not_permitted" if status in (401, 403) else "tool_error")


def _without(value: Any, hidden: Collection[str], named: Collection[str]) -> Any:
    if isinstance(value, list):
        return [_without(item, hidden, named) for item in value]
    if isinstance(value, dict):
        return {
            name: _without(item, hidden, named)
            for name, item in value.items()
            if name not in hidden
            and (name in named or not is_secret_name(name, isinstance(item, int | float)))
        }
    return value


def _sentences(value: Any) -> list[str]:
    items = value if isinstance(value, list) else [value]
    return [item if isinstance(item, str) else dumps(item) for item in items]
