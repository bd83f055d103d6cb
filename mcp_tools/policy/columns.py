from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Literal

from django.db import models
from django.db.models import Expression, F, OuterRef, Subquery

from mcp_tools.policy.masks import mask
from mcp_tools.policy.scope import multiplies_rows

ColumnType = Literal["text", "integer", "decimal", "float", "boolean", "date", "datetime", "json"]

# A DateTimeField is a DateField, so it comes first.
_TYPES: list[tuple[type[models.Field[Any, Any]], ColumnType]] = [
    (models.BooleanField, "boolean"),
    (models.IntegerField, "integer"),
    (models.DecimalField, "decimal"),
    (models.FloatField, "float"),
    (models.DateTimeField, "datetime"),
    (models.DateField, "date"),
    (models.JSONField, "json"),
]


@dataclass(frozen=True, eq=False)
class Column:
    """A field or an annotation, as one caller sees it."""

    name: str  # in tools
    db_name: str  # in SQL
    field: models.Field[Any, Any]  # an annotation's is its output field
    is_masked: bool = False
    annotation: Expression | None = None

    @property
    def is_plain(self) -> bool:
        """Whether the caller sees exactly what the table stores."""
        return not self.is_masked and self.annotation is None

    @property
    def alias(self) -> str:
        """Its name in a queryset from `Table.rows`."""
        return self.field.attname if self.is_plain else f"mcp_{self.name}"

    @property
    def value_field(self) -> models.Field[Any, Any]:
        """The field that the stored values belong to: for a foreign key, its target."""
        field: Any = self.field
        while field.is_relation:
            field = field.target_field
        return field.output_field if field.generated else field  # type: ignore[no-any-return]

    @property
    def type(self) -> ColumnType:
        return "text" if self.is_masked else type_of(self.value_field)

    @property
    def choices(self) -> list[tuple[Any, Any]]:
        return [] if self.is_masked or self.field.is_relation else list(self.field.flatchoices)

    @property
    def expression(self) -> F | Expression:
        value = self.annotation or F(self.field.attname)
        return mask(value, is_text=type_of(self.value_field) == "text") if self.is_masked else value


def type_of(field: models.Field[Any, Any]) -> ColumnType:
    if field.get_internal_type() in ("ArrayField", "HStoreField"):
        return "json"
    return next((name for kind, name in _TYPES if isinstance(field, kind)), "text")


def field_column(field: models.Field[Any, Any], is_masked: bool = False) -> Column:
    return Column(field.name, str(field.column), field, is_masked)


def annotation_column(
    model: type[models.Model], name: str, expression: Any, is_masked: bool = False
) -> Column:
    trial = model._base_manager.annotate(mcp_value=expression)
    field = trial.query.annotations["mcp_value"].output_field
    if trial.query.group_by is not None or multiplies_rows(trial.query):
        # In a sub-query of its own, its joins can neither repeat rows nor inflate another sum.
        own_row = trial.filter(pk=OuterRef("pk")).order_by().values("mcp_value")[:1]
        expression = Subquery(own_row, output_field=field)
    return Column(name, name, field, is_masked, expression)
