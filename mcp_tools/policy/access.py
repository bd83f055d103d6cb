from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any

from django.apps import apps
from django.db import models
from django.utils.functional import cached_property
from django.utils.translation import gettext as _

from mcp_tools import conf
from mcp_tools.caller import Caller, get_adapter
from mcp_tools.errors import ToolError, suggest
from mcp_tools.features import Feature
from mcp_tools.policy.field_rules import FIELD_RULES, FieldRules
from mcp_tools.policy.matrix import ChatOnlyTool, Matrix
from mcp_tools.registry import registry
from mcp_tools.tables import links
from mcp_tools.tables.columns import Column
from mcp_tools.tables.manifest import ModelTools, WholeModel
from mcp_tools.tables.parents import HasScope, Parents
from mcp_tools.tables.proxies import table_of_proxies
from mcp_tools.tables.secrets import is_secret_field, is_secret_model
from mcp_tools.tables.table import Table
from mcp_tools.tables.translations import original_name
from mcp_tools.tools.base import ModelTool, Tool


class ToolUnavailable(ToolError):
    """One answer for a forbidden tool and an absent one, or it would tell which exist."""

    def __init__(self, name: str, reason: str, hint: str = "") -> None:
        message = _("You do not have permission to use “%(name)s”, or there is no such tool.")
        super().__init__(message % {"name": name[:100]} + hint, "not_permitted")
        self.reason = reason  # for operators
        self.plain_message = _("You do not have permission to do this.")


class Access:
    """All that one caller may use and see, worked out on demand. Get it from `caller.access`."""

    def __init__(self, caller: Caller) -> None:
        self.caller = caller
        self._denials: dict[str, str | None] = {}
        self._feature_denials: dict[Feature, str | None] = {}
        self.relations: dict[Table, dict[str, Any]] = {}  # kept here by `relations_of`
        self._views: dict[ModelTools, Table] = {}
        self._tables: dict[type[models.Model], Table | None] = {}

    @cached_property
    def known(self) -> dict[str, Tool]:
        """Every tool by its canonical name, permitted or not."""
        with self.caller.activated():
            return registry.tools_for(self.caller)

    @property
    def is_loaded(self) -> bool:
        """Whether `known` and `named` can answer without a query."""
        return "known" in vars(self)

    @cached_property
    def tools(self) -> list[Tool]:
        with self.caller.activated():
            return [tool for tool in self.known.values() if self.denial_reason(tool) is None]

    def named(self, name: str) -> Tool | None:
        """The tool with this name in either spelling, permitted or not."""
        return self.known.get(name) or self._by_wire_name.get(name) or registry.unlisted.get(name)

    def find(self, name: str) -> Tool:
        tool = self.named(name)
        if tool is None:
            raise self._unavailable(name, "no such tool")
        if reason := self.denial_reason(tool):
            raise self._unavailable(name, reason)
        return tool

    def permits(self, tool: Tool) -> bool:
        return self.denial_reason(tool) is None

    def has_judged(self, tool: Tool) -> bool:
        """Whether `permits` and `denial_reason` can answer without a query."""
        return tool.name in self._denials

    def denial_reason(self, tool: Tool) -> str | None:
        """Why the caller may not use this tool, in words for an operator."""
        if tool.name not in self._denials:
            with self.caller.activated():
                self._denials[tool.name] = self._judge(tool)
        return self._denials[tool.name]

    def feature_denial_reason(self, feature: Feature) -> str | None:
        if feature not in self._feature_denials:
            with self.caller.activated():
                is_granted = get_adapter().has_feature(self.caller, feature)
                lacking = None if is_granted else f"needs the permission {feature.permission}"
                self._feature_denials[feature] = lacking or self._matrix.denial_reason(feature)
        return self._feature_denials[feature]

    def chat_tool_denial_reason(self, tool: ChatOnlyTool) -> str | None:
        return self._lacking_feature(tool) or self._matrix.denial_reason(tool)

    def table(self, model: type[models.Model]) -> Table | None:
        """The model as the caller sees it, if they may list it. A proxy gives its model's."""
        concrete = _concrete(model)
        if table := self._listed_table(concrete):
            return table
        return self._tags.get(concrete) if links.is_tag_model(concrete) else None

    def view(self, manifest: ModelTools) -> Table:
        """The model as this manifest shows it. The caller's permission is not checked here."""
        if manifest not in self._views:
            self._views[manifest] = Table(
                manifest.model,
                get_columns=lambda: self._columns(manifest),
                get_scope=lambda: manifest.get_queryset(self.caller),
                manifest=manifest,
            )
        return self._views[manifest]

    def link(self, field: Any, model: type[models.Model] | None = None) -> Table | None:
        """A many-to-many table. One that has a manifest of its own is held to it."""
        if not links.is_link(field):
            return None
        near, far = links.link_ends(field, model)
        within = None
        if not links.is_generic(field) and _concrete(far.model) in self._manifests:
            return self.table(far.model)
        if far.model in registry.manifests and not (within := self.table(far.model)):
            return None
        source, target = self.table(near.related_model), self.table(far.related_model)
        if not (source and target and source.database == target.database):
            return None
        if links.is_tags(field) and not self._shows(source, field):
            return None  # the names may have come with another model's tags
        return links.link_table(field, source, target, within)

    @cached_property
    def tables(self) -> dict[str, Table]:
        """What SQL may read, by database name."""
        with self.caller.activated():
            listed = sorted(self._listed(), key=lambda table: _precedence(table.model))
            pairs = [self.link(f, t.model) for t in listed for f in t.model._meta.many_to_many]
            everything = [*self._tags.values(), *self._unregistered(), *filter(None, pairs)]
        return dict(sorted({table.db_name: table for table in [*everything, *listed]}.items()))

    @cached_property
    def parents(self) -> Parents:
        return Parents(self._scopes_of)

    def withholds(self, field: Any) -> bool:
        """Whether the field is kept from the caller wherever it appears."""
        return is_secret_field(field) or self.field_rules.covers(field)

    @cached_property
    def field_rules(self) -> FieldRules:
        return FieldRules(FIELD_RULES.of(self.caller))

    def any_table(self, test: Callable[[Table], bool]) -> bool:
        """Whether any of the caller's tables passes the test. It stops at the first that does."""
        return any(map(test, self._listed())) or any(map(test, self._unregistered()))

    def _listed(self) -> Iterator[Table]:
        return filter(None, map(self._listed_table, self._list_tools))

    def _listed_table(self, model: type[models.Model]) -> Table | None:
        if model not in self._tables:
            permitted = filter(self.permits, self._list_tools.get(model, ()))
            views = self._views_among(tool.manifest for tool in permitted)
            is_whole = not views or not views[0].model._meta.proxy
            self._tables[model] = next(iter(views), None) if is_whole else table_of_proxies(views)
        return self._tables[model]

    def _views_among(self, manifests: Iterable[ModelTools]) -> list[Table]:
        """Choose among the manifests of one model: its own, or else those of its proxies."""
        views = [self.view(manifest) for manifest in manifests]
        return [view for view in views if not view.model._meta.proxy][:1] or views

    def _scopes_of(self, model: type[models.Model]) -> list[Table]:
        """What decides the caller's rows of a model, whether or not they may list them."""
        declared = registry.manifests.get(model)
        if declared and not declared.adds_to_admin:
            return [self.view(declared)]
        return self._views_among(self._manifests.get(model, ())) or [
            Table(model, dict, partial(tool.rows_in_scope, self.caller))
            for tool in self.known.values()
            if isinstance(tool, HasScope) and tool.scoped_model is model
        ]

    def _shows(self, table: Table, link: Any) -> bool:
        return bool(table.manifest and table.manifest.shows_link(self.caller, link))

    @cached_property
    def _tags(self) -> dict[type[models.Model], Table]:
        """Whoever sees a field of tags sees their names, unless a manifest or a rule says no."""
        uses: dict[type[models.Model], list[tuple[Any, Table]]] = {}
        with self.caller.activated():
            for table in self._listed():
                for field in filter(links.is_tags, table.model._meta.many_to_many):
                    if self._shows(table, field):
                        uses.setdefault(_concrete(field.related_model), []).append((field, table))
        return {
            model: links.tags_in_use(found)
            for model, found in uses.items()
            if not any(map(self._matrix.denial_reason, self._list_tools.get(model, ())))
            and model not in registry.manifests
            and not self.field_rules.covers(model._meta.get_field("name"))
            and not any(field.through in registry.manifests for field, _table in found)
        }

    def _judge(self, tool: Tool) -> str | None:
        scope = "read" if tool.risk == "read" else "write"
        if not self.caller.is_admitted:
            return "the user is inactive, or is not admitted to the copilot"
        if scope not in self.caller.scopes:
            return f"the token lacks the scope “{scope}”"
        if scope == "write" and not conf.APPLY_ENABLED.get():
            return f"{conf.APPLY_ENABLED.name} is off"
        return (
            self._lacking_feature(tool)
            or tool.denial_reason(self.caller)
            or self._matrix.denial_reason(tool)
        )

    def _lacking_feature(self, tool: Tool | ChatOnlyTool) -> str | None:
        if tool.feature is None or self.caller.runs_shared_query:
            return None
        return self.feature_denial_reason(tool.feature)

    def _unavailable(self, name: str, reason: str) -> ToolUnavailable:
        return ToolUnavailable(name, reason, suggest(name, (t.wire_name for t in self.tools)))

    def _columns(self, manifest: ModelTools) -> dict[str, Column]:
        with self.caller.activated():
            masked = frozenset(self._masked(manifest))
            columns = manifest.columns(masked, self.caller)
            if telling := self._made_from_masks(manifest, columns, masked):
                columns = manifest.columns(masked | telling, self.caller)
            return self.field_rules.apply(columns.values()) if self.field_rules else columns

    def _masked(self, manifest: ModelTools) -> set[str]:
        """The manifest's masks, and its keys to a masked column, which hold the same values."""
        masked = set(manifest.get_masked(self.caller))
        for field in manifest.model._meta.concrete_fields:
            target: Any = field
            while target.is_relation:
                target = target.target_field
                for other in self._manifests.get(_concrete(target.model), ()):
                    if target.name in other.get_masked(self.caller):
                        masked.add(field.name)
        return masked

    def _made_from_masks(
        self, manifest: ModelTools, columns: dict[str, Column], masked: frozenset[str]
    ) -> set[str]:
        """The annotations that would tell what a mask hides, on this model or on another."""

        def is_masked(field: Any) -> bool:
            names = {field.name, field.attname, original_name(field)}
            if field in manifest.model._meta.concrete_fields:
                return not names.isdisjoint(masked)
            others = self._manifests.get(_concrete(field.model), ())
            return any(not names.isdisjoint(self._masked(other)) for other in others)

        return {
            name
            for name, column in columns.items()
            if name not in manifest.not_masked and any(map(is_masked, column.sources))
        }

    def _unregistered(self) -> list[Table]:
        if not (conf.FULL_SCHEMA.get() and self.caller.is_superuser):
            return []
        exposed = {model._meta.db_table for model in self._manifests}
        return [
            self.view(WholeModel(model))
            for model in sorted(apps.get_models(True), key=_precedence)
            if not (model._meta.proxy or is_secret_model(model))
            and model._meta.db_table not in exposed
        ]

    @cached_property
    def _matrix(self) -> Matrix:
        return Matrix(self.caller)

    @cached_property
    def _by_wire_name(self) -> dict[str, Tool]:
        return {tool.wire_name: tool for tool in self.known.values()}

    @cached_property
    def _manifests(self) -> dict[type[models.Model], dict[ModelTools, list[ModelTool]]]:
        """Manifests and their tools by concrete model, so that proxies are with their model."""
        found: dict[type[models.Model], dict[ModelTools, list[ModelTool]]] = {}
        for tool in self.known.values():
            if isinstance(tool, ModelTool):
                manifests = found.setdefault(_concrete(tool.manifest.model), {})
                manifests.setdefault(tool.manifest, []).append(tool)
        return found

    @cached_property
    def _list_tools(self) -> dict[type[models.Model], list[ModelTool]]:
        found = {
            model: [tool for tools in manifests.values() for tool in tools if tool.verb == "list"]
            for model, manifests in self._manifests.items()
        }
        return {model: tools for model, tools in found.items() if tools}


def _concrete(model: type[models.Model]) -> type[models.Model]:
    return model._meta.concrete_model or model


def _precedence(model: type[models.Model]) -> tuple[bool, int]:
    """Of the models over one table, SQL gets the one that makes it, or else the widest."""
    return _concrete(model)._meta.managed, len(model._meta.concrete_fields)
