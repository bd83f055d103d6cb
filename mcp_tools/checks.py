"""System checks for a wrong manifest or setting."""

from collections.abc import Iterable, Iterator
from typing import Any

from django.apps import apps
from django.contrib.auth import get_permission_codename
from django.core.checks import CheckMessage, Error, Warning, register
from django.core.exceptions import FieldDoesNotExist, ImproperlyConfigured
from django.db import models
from django.utils.module_loading import import_string

from mcp_tools import conf
from mcp_tools.caller import Adapter
from mcp_tools.derived.checks import has_admin
from mcp_tools.errors import suggest
from mcp_tools.registry import registry
from mcp_tools.setting import Setting
from mcp_tools.tables.columns import annotation_column
from mcp_tools.tables.manifest import VERBS, ModelTools
from mcp_tools.tables.secrets import is_never_exposed, is_secret_model
from mcp_tools.tables.table import key_fields
from mcp_tools.tools.functions import FunctionTool

NAME_LISTS = [
    *("masked", "not_masked", "overwrite_masked"),
    *("verbs", "low_risk", "readonly_fields", "search_fields"),
]


@register("mcp_tools")
def check_settings(**kwargs: Any) -> list[CheckMessage]:
    messages: list[CheckMessage] = []
    for setting in Setting.declared.values():
        try:
            setting.get()
        except ImproperlyConfigured as error:
            messages.append(Error(str(error), hint="Correct or remove it.", id=setting.check_id))
    try:
        problem = "" if issubclass(import_string(conf.ADAPTER.get()), Adapter) else "It is not one."
    except (ImportError, TypeError) as error:
        problem = str(error)
    if problem:
        text = f"{conf.ADAPTER.name} must name a subclass of mcp_tools.Adapter."
        messages.append(Error(text, hint=problem, id="mcp_tools.E002"))
    return messages


@register("mcp_tools")
def check_manifests(**kwargs: Any) -> list[CheckMessage]:
    messages = []
    for manifest in registry.manifests.values():
        found = list(_check_shape(manifest))
        if not any(message.is_serious() for message in found):
            for check in (_check_fields, _check_masks, _check_verbs, _check_search):
                found += check(manifest)
            found += _check_annotations(manifest)
        for message in found:
            message.obj = f"{type(manifest).__module__}.{type(manifest).__qualname__}"
        messages += found
    return messages


@register("mcp_tools")
def check_functions(**kwargs: Any) -> list[CheckMessage]:
    messages: list[CheckMessage] = []
    for tool in registry.tools.values():
        if not isinstance(tool, FunctionTool):
            continue
        found = list(_check_permissions([] if callable(tool.permission) else tool.permission))
        if not tool.description:
            hint = "The docstring is how the model knows when to call it."
            found.append(Warning("The tool has no docstring.", hint, id="mcp_tools.W004"))
        for message in found:
            message.obj = tool.owner
        messages += found
    return messages


def _check_shape(manifest: ModelTools) -> Iterator[CheckMessage]:
    if is_secret_model(manifest.model):
        text = f"{manifest.model._meta.label} holds secrets and is never exposed."
        yield Error(text, "Remove its registration.", id="mcp_tools.E003")
    has_fields = manifest.fields == "__all__" or (_is_names(manifest.fields) and manifest.fields)
    if not (has_fields or (manifest.adds_to_admin and has_admin(manifest.model))):
        hint = (
            'Set it to a list of field names, or to "__all__". Only a manifest that adds to an '
            "admin's tools has none, and it sets no rows, verbs or forms."
        )
        yield Error("'fields' is required.", hint, id="mcp_tools.E004")
    for option in NAME_LISTS:
        if not _is_names(getattr(manifest, option)):
            yield Error(f"'{option}' must be a list of names.", id="mcp_tools.E004")
    if not all(_is_names(example) and len(example) == 2 for example in manifest.examples):
        yield Error("'examples' must be a list of (question, SQL) pairs.", id="mcp_tools.E004")
    # A misspelt `masked` would hide nothing, and a misspelt `get_queryset` no row.
    options = [name for name in vars(ModelTools) if not name.startswith("_")]
    for name in set(dir(manifest)) - set(options) - {"model"}:
        if not name.startswith("_") and (hint := suggest(name, options, cutoff=0.8)):
            text = f"'{name}' is not an option of ModelTools."
            yield Warning(text, hint.strip(), id="mcp_tools.W005")


def _check_fields(manifest: ModelTools) -> Iterator[CheckMessage]:
    stored = _stored_fields(manifest.model)
    for option in ("readonly_fields", "overwrite_masked"):
        for name in getattr(manifest, option):
            if name not in stored:
                yield _unknown(option, name, stored, "mcp_tools.E005")
    for name in manifest.units:
        if name not in stored and name not in manifest.annotations:
            yield _unknown("units", name, [*stored, *manifest.annotations], "mcp_tools.E005")
    if manifest.fields == "__all__":
        return
    for name in manifest.fields:
        if name not in stored and name not in manifest.annotations:
            yield _unknown("fields", name, stored, "mcp_tools.E005")
        elif name in stored and is_never_exposed(stored[name]):
            text = f"'fields' names '{name}', which holds a secret and is left out."
            yield Warning(text, "Remove it from 'fields'.", id="mcp_tools.W001")
    listed = [stored.get(name) for name in manifest.fields]
    needs_key = set(manifest.verbs) & {"get", "update", "delete"}
    if needs_key and not all(field in listed for field in key_fields(manifest.model)):
        text = f"Without the primary key in 'fields' nobody can {' or '.join(sorted(needs_key))}."
        yield Warning(text, "Add it to 'fields'.", id="mcp_tools.W002")


def _check_masks(manifest: ModelTools) -> Iterator[CheckMessage]:
    stored = _stored_fields(manifest.model)
    maskable = [name for name, field in stored.items() if not field.many_to_many]
    maskable += manifest.annotations
    for name in manifest.masked:
        if name not in maskable:
            yield _unknown("masked", name, maskable, "mcp_tools.E006")
    for name in manifest.not_masked:
        if name not in manifest.annotations:
            yield _unknown("not_masked", name, manifest.annotations, "mcp_tools.E006")
    yield from _check_permissions(filter(None, [manifest.unmask_permission]))


def _check_verbs(manifest: ModelTools) -> Iterator[CheckMessage]:
    for option in ("verbs", "low_risk"):
        for verb in getattr(manifest, option):
            if verb not in VERBS:
                yield _unknown(option, verb, VERBS, "mcp_tools.E007")
    if "delete" in manifest.low_risk:
        hint = "Remove it from 'low_risk'."
        yield Error("A delete always needs approval.", hint, id="mcp_tools.E008")


def _check_search(manifest: ModelTools) -> Iterator[CheckMessage]:
    for name in manifest.search_fields:
        model: Any = manifest.model
        for part in name.lstrip("^=@").split("__"):
            if model is None or part in manifest.annotations:
                break
            try:
                model = model._meta.get_field(part).related_model
            except FieldDoesNotExist:
                yield _unknown("search_fields", part, _stored_fields(model), "mcp_tools.E009")
                break


def _check_annotations(manifest: ModelTools) -> Iterator[CheckMessage]:
    for name, expression in manifest.annotations.items():
        try:
            if name in _stored_fields(manifest.model) or "__" in name or not name.isidentifier():
                raise ValueError("Give it a plain name that no field has.")
            annotation_column(manifest.model, name, expression)
        except Exception as error:
            yield Error(f"The annotation '{name}' is not valid.", str(error), id="mcp_tools.E010")


def _check_permissions(names: Iterable[str]) -> Iterator[CheckMessage]:
    for name in names:
        known = {
            f"{meta.app_label}.{codename}"
            for meta in (model._meta for model in apps.get_models())
            for codename in (
                *(get_permission_codename(action, meta) for action in meta.default_permissions),
                *(codename for codename, _label in meta.permissions),
            )
        }
        if name not in known:
            hint = suggest(name, known).strip() or "Write it as app_label.codename."
            yield Warning(f"No model has the permission '{name}'.", hint, id="mcp_tools.W003")


def _stored_fields(model: type[models.Model]) -> dict[str, Any]:
    fields = [*model._meta.concrete_fields, *model._meta.many_to_many]
    return {name: field for field in fields for name in (field.name, field.attname)}


def _is_names(value: Any) -> bool:
    return isinstance(value, list | tuple) and all(isinstance(item, str) for item in value)


def _unknown(option: str, name: str, known: Iterable[str], check_id: str) -> Error:
    hint = suggest(name, known).strip() or f"Choose from: {', '.join(known)}."
    return Error(f"'{option}' names '{name}', which does not exist.", hint, id=check_id)
