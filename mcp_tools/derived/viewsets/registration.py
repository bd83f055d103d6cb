from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, TypeVar, overload

from django.apps import apps
from django.core.exceptions import ImproperlyConfigured
from django.utils.text import camel_case_to_spaces
from rest_framework.viewsets import ViewSetMixin

from mcp_tools.derived.viewsets import extras, reads, writes
from mcp_tools.derived.viewsets.base import ViewSetTool
from mcp_tools.derived.viewsets.endpoint import Endpoint, model_of
from mcp_tools.internals.drf import declared_fields
from mcp_tools.registry import registry
from mcp_tools.tables.secrets import is_secret_model
from mcp_tools.tools.functions import app_label_of

ViewSet = TypeVar("ViewSet", bound=type[ViewSetMixin])

# Verb, tool, method, the viewset's action, and whether it is about one row.
STANDARD: list[tuple[str, type[ViewSetTool], str, str, bool]] = [
    ("list", reads.ViewSetListTool, "get", "list", False),
    ("get", reads.ViewSetGetTool, "get", "retrieve", True),
    ("create", writes.ViewSetCreateTool, "post", "create", False),
    ("update", writes.ViewSetUpdateTool, "patch", "partial_update", True),
    ("delete", writes.ViewSetDeleteTool, "delete", "destroy", True),
]


@overload
def register_viewset(viewset: ViewSet, /, **options: Any) -> ViewSet: ...
@overload
def register_viewset(**options: Any) -> Any: ...
def register_viewset(viewset: Any = None, /, **options: Any) -> Any:
    """Make tools of a DRF viewset. Call it, or use it as a decorator. Options: see `_register`."""
    if viewset is None:
        return lambda viewset: register_viewset(viewset, **options)
    _register(viewset, **options)
    return viewset


def _register(
    viewset: Any,
    *,
    namespace: str = "",
    basename: str = "",
    verbs: Sequence[str] | None = None,
    low_risk: Sequence[str] = (),
    masked: Sequence[str] = (),
    overwrite_masked: Sequence[str] = (),
    not_secret: Sequence[str] = (),
) -> None:
    if not (isinstance(viewset, type) and issubclass(viewset, ViewSetMixin)):
        raise ImproperlyConfigured(f"register_viewset takes a DRF viewset class, not {viewset!r}.")
    title, model = viewset.__qualname__, model_of(viewset)
    if model and is_secret_model(model):
        raise ImproperlyConfigured(f"{title}: {model._meta.label} holds secrets.")
    if masked and (serializer := getattr(viewset, "serializer_class", None)):
        # Of any model, since a nested serializer may show it.
        stored = {field.name for one in apps.get_models() for field in one._meta.get_fields()}
        for name in sorted({*masked} - stored - _declared_names(serializer)):
            raise ImproperlyConfigured(f"{title}: masked names {name!r}, which is not a field.")
    namespace = namespace or (model._meta.app_label if model else app_label_of(viewset))
    from_class = camel_case_to_spaces(viewset.__name__.removesuffix("ViewSet")).replace(" ", "_")
    basename = basename or (model._meta.model_name if model else from_class)

    masks: dict[str, Any] = {
        "masked": masked,
        "overwrite_masked": overwrite_masked,
        "not_secret": not_secret,
    }
    tools = {
        verb: tool_class(replace(endpoint, **masks), namespace, verb, basename)
        for verb, tool_class, endpoint in _endpoints(viewset, basename)
        if endpoint.method in viewset.http_method_names  # type: ignore[attr-defined]
    }
    for verb in {*(verbs or ()), *low_risk} - tools.keys():
        raise ImproperlyConfigured(f"{title} has no {verb!r}. It has: {', '.join(tools)}.")
    for tool in (tools[verb] for verb in low_risk):
        if tool.endpoint.method == "delete":
            raise ImproperlyConfigured(f"{title}: a delete always needs approval.")
        tool.risk = "read" if tool.risk == "read" else "low"
    for verb in tools if verbs is None else verbs:
        registry.add_tool(tools[verb])


def _declared_names(serializer: Any) -> set[str]:
    declared = declared_fields(getattr(serializer, "child", serializer))
    return set(declared).union(*map(_declared_names, declared.values()))


def _endpoints(viewset: Any, basename: str) -> Iterator[tuple[str, type[ViewSetTool], Endpoint]]:
    for verb, tool_class, method, action, detail in STANDARD:
        if hasattr(viewset, action):
            options = {"basename": basename, "detail": detail}
            yield verb, tool_class, Endpoint(viewset, method, action, options)
    for extra in viewset.get_extra_actions():
        options = {**extra.kwargs, "basename": basename, "detail": extra.detail}
        routes = {m: action for m, action in extra.mapping.items() if m not in ("head", "options")}
        for method, action in routes.items():
            is_shared = list(routes.values()).count(action) > 1
            tool_class = extras.ExtraRead if method == "get" else extras.ExtraWrite
            verb = f"{method}_{action}" if is_shared else action
            yield verb, tool_class, Endpoint(viewset, method, action, options)
