from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from mcp_tools.policy.models import FieldRule
from mcp_tools.tables.columns import Column
from mcp_tools.versioned import VersionedRows

FIELD_RULES = VersionedRows(FieldRule)


class FieldRules:
    """The rules as they stand now. One holds for its column, whichever model reads that."""

    def __init__(self, rules: Iterable[FieldRule] | None = None) -> None:
        rules = FieldRule.objects.all() if rules is None else rules
        found = [(rule.model_field, rule.effect) for rule in rules]
        self._effects = {_place(field): effect for field, effect in found if field}

    def __bool__(self) -> bool:
        return bool(self._effects)

    def hides(self, field: Any) -> bool:
        return self._effects.get(_place(field)) == FieldRule.Effect.HIDE

    def covers(self, field: Any) -> bool:
        """Whether the field is masked or hidden. A key holds the values of its target."""
        if _place(field) in self._effects:
            return True
        return bool(field.is_relation and field.column and self.covers(field.target_field))

    def apply(self, columns: Iterable[Column]) -> dict[str, Column]:
        """An annotation fares as the fields that it is made from, and an amount as its currency."""
        left = {}
        for column in columns:
            fields = [*(column.sources if column.annotation else [column.field])]
            fields += [column.currency.field] if column.currency else []
            if any(map(self.covers, fields)):
                column = replace(column, is_masked=True, currency=None, unit="")
            if not any(map(self.hides, fields)):
                left[column.name] = column
        return left


def _place(field: Any) -> tuple[str, str]:
    """The table and the column. All translations of a field count as that field."""
    return field.model._meta.db_table, getattr(field, "translated_field", field).column
