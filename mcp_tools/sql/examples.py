"""Trying the manifests' `examples`, on empty tables with every column that anyone could see."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from django.apps import apps
from django.core.checks import CheckMessage, Error
from django.db import connections, models
from django.db.migrations.executor import MigrationExecutor

from mcp_tools.caller import Caller
from mcp_tools.errors import ToolError
from mcp_tools.registry import registry
from mcp_tools.sql.databases import is_supported
from mcp_tools.sql.query import compile_sql, run_query
from mcp_tools.tables.columns import Column, annotation_column, field_column
from mcp_tools.tables.manifest import ModelTools
from mcp_tools.tables.secrets import is_secret_field, is_secret_model
from mcp_tools.tables.table import Table
from mcp_tools.tools.base import Call


def check_examples(**kwargs: Any) -> list[CheckMessage]:
    """Their names and syntax, which need no database."""
    return _check(ready=None)


def check_examples_run(databases: Sequence[str] | None = None, **kwargs: Any) -> list[CheckMessage]:
    """Their types, which only the database knows. It runs with `migrate` and `check --database`."""
    ready = [alias for alias in databases or () if any(_examples()) and _is_migrated(alias)]
    return _check(ready) if ready else []


def _check(ready: list[str] | None) -> list[CheckMessage]:
    examples = list(_examples())
    if not examples:
        return []
    caller = Caller(user=None)
    caller.access.tables = _tables()
    messages: list[CheckMessage] = []
    for manifest, question, sql in examples:
        params: dict[str, None] = defaultdict(type(None))
        context = None
        try:
            context, _relation = compile_sql(caller.access.tables, sql, params)
            # Without its parameters' values a database cannot tell what a query means.
            if ready and context.database in ready and not params:
                run_query(Call(caller, "query_db", {}), sql, {})
        except ToolError as error:
            if ready and context is None:
                continue  # `check_examples` reports one that does not compile.
            owner = f"{type(manifest).__module__}.{type(manifest).__qualname__}"
            text = f"The example “{question}” does not run."
            messages.append(Error(text, error.message, obj=owner, id="mcp_tools.E102"))
    return messages


def _examples() -> Iterator[tuple[ModelTools, str, str]]:
    for manifest in registry.manifests.values():
        if is_supported(manifest.model._base_manager.db):
            for example in manifest.examples:
                match example:
                    case (question, str(sql)):  # Another check reports any other shape.
                        yield manifest, question, sql


def _is_migrated(alias: str) -> bool:
    """`migrate` runs the checks first, and an example may need the tables that it is to make."""
    executor = MigrationExecutor(connections[alias])
    stored = set(connections[alias].introspection.table_names(include_views=True))
    needed = connections[alias].introspection.django_table_names()
    return stored >= set(needed) and not executor.migration_plan(executor.loader.graph.leaf_nodes())


def _tables() -> dict[str, Table]:
    # A model with a manifest comes last, and so wins over another with the same table.
    found = sorted(apps.get_models(True), key=lambda model: model in registry.manifests)
    tables = [widest_table(model) for model in found if not is_secret_model(model)]
    return {table.db_name: table for table in tables}


def widest_table(model: type[models.Model]) -> Table:
    """No rows, and every column that some caller could see."""
    return Table(model, lambda: _columns(model), model._base_manager.none)


def _columns(model: type[models.Model]) -> dict[str, Column]:
    manifest = registry.manifests.get(model)
    named = manifest.named_fields if manifest else ()
    fields = [field for field in model._meta.concrete_fields if not is_secret_field(field, named)]
    columns = {field.name: field_column(field) for field in fields}
    if manifest:
        is_fixed = type(manifest).get_fields is ModelTools.get_fields
        if is_fixed and manifest.fields and manifest.fields != "__all__":
            listed = [f for f in fields if {f.name, f.attname} & set(manifest.fields)]
            columns = {field.name: columns[field.name] for field in listed}
        for name, expression in manifest.annotations.items():
            with suppress(Exception):  # Another check reports a broken annotation.
                columns[name] = annotation_column(model, name, expression)
    return columns
