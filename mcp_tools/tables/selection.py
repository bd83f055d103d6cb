"""From the names that a manifest gives to the columns that a caller gets."""

from __future__ import annotations

import logging
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from typing import Any

from django.db import models
from django.db.models import F

from mcp_tools.tables.columns import Column, annotation_column, currency_field, field_column
from mcp_tools.tables.translations import in_active_language, is_translated, original_name

logger = logging.getLogger("mcp_tools")


def select_columns(
    model: type[models.Model],
    fields: list[Any],
    annotations: Mapping[str, Any],
    masked: Collection[str],
) -> dict[str, Column]:
    stored = model._meta.concrete_fields
    # A mask covers a translated field in every language.
    covered = {original_name(f) for f in stored if f.name in masked or f.attname in masked}
    columns: dict[str, Column] = {}
    for field in fields:
        is_masked, currency = original_name(field) in covered, None
        if unit := currency_field(field):
            # An amount means nothing without its currency.
            is_masked |= unit.name in covered
            currency = columns.setdefault(unit.name, field_column(unit, unit.name in covered))
        column = field_column(field, is_masked, None if is_masked else currency)
        columns.setdefault(field.name, column)
    for column in _annotation_columns(model, annotations, masked):
        units = set(filter(None, map(currency_field, column.sources)))
        if len(units) == 1 and units <= set(stored) and column.type == "decimal":
            unit = units.pop()
            currency = columns.setdefault(unit.name, field_column(unit, unit.name in covered))
            column = column if column.is_masked else replace(column, currency=currency)
        columns[column.name] = column
    return columns


def _annotation_columns(
    model: type[models.Model], annotations: Mapping[str, Any], masked: Collection[str]
) -> Iterator[Column]:
    translated = filter(is_translated, model._meta.concrete_fields if annotations else ())
    fallbacks = {F(field.name): in_active_language(field) for field in translated}
    for name, expression in annotations.items():
        try:
            expression = expression.replace_expressions(fallbacks) if fallbacks else expression
            yield annotation_column(model, name, expression, is_masked=name in masked)
        except Exception:
            text = "The annotation %s of %s is not valid, and is left out."
            logger.warning(text, name, model._meta.label, exc_info=True)
