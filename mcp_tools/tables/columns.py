from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from django.db import models
from django.db.models import Expression, F, OuterRef, Subquery
from django.utils.functional import cached_property

from mcp_tools.internals.queries import annotations_of, fields_read, groups_or_repeats_rows
from mcp_tools.tables.masks import mask
from mcp_tools.tables.translations import in_active_language, is_translated, without_rewriting
from mcp_tools.tables.types import ColumnType, Conversion, conversion_of, type_of
from mcp_tools.tracing import note

__all__ = ["Column", "ColumnType", "annotation_column", "currency_field", "field_column", "type_of"]


@dataclass(frozen=True, eq=False)
class Column:
    """A field or an annotation, as one caller sees it."""

    name: str  # in tools
    db_name: str  # in SQL
    field: models.Field[Any, Any]  # an annotation's is its output field
    is_masked: bool = False
    annotation: Expression | None = None
    currency: Column | None = None  # of an amount of money; it is a column of the same table
    unit: str = ""  # from the manifest: a currency code, or a suffix such as "kg"
    sources: frozenset[Any] = frozenset()  # the fields that an annotation is made from

    @property
    def is_plain(self) -> bool:
        """Whether the caller sees the field's own value: not a mask, nor an annotation."""
        return not self.is_masked and self.annotation is None

    @cached_property
    def is_translated(self) -> bool:
        """Whether its `expression` depends on the active language."""
        return self.annotation is None and is_translated(self.field)

    @property
    def is_computed(self) -> bool:
        """Whether its `expression` is more than one of the table's own columns."""
        return not self.is_plain or self.is_translated

    @property
    def is_converted(self) -> bool:
        """Whether the database holds something other than the ORM's value, such as cents."""
        return not self.is_masked and self._conversion is not None

    @property
    def is_comparable(self) -> bool:
        """Whether the ORM's comparisons and ordering are true of the values that it gives."""
        return not self.is_masked and (self._conversion is None or self._conversion.keeps_order)

    @cached_property
    def _conversion(self) -> Conversion | None:
        return conversion_of(self.value_field)

    @property
    def is_array(self) -> bool:
        return not self.is_masked and self.value_field.get_internal_type() == "ArrayField"

    @property
    def element(self) -> Column | None:
        """An array's element, for its `field`, `type` and `choices`."""
        field: Any = self.value_field
        return Column(self.name, self.db_name, field.base_field) if self.is_array else None

    def is_called(self, name: str) -> bool:
        """Whether this is its name in tools, in SQL or in Python, ignoring case."""
        in_python = self.name if self.annotation else self.field.attname
        return name.lower() in (self.name.lower(), self.db_name.lower(), in_python.lower())

    @property
    def alias(self) -> str:
        """Its name in a queryset from `Table.rows`."""
        note(self)
        return f"mcp_{self.name}" if self.is_computed else self.field.attname

    @property
    def value_field(self) -> models.Field[Any, Any]:
        """The field that the stored values belong to: for a foreign key, its target."""
        field: Any = self.field
        while field.is_relation:
            field = field.target_field
        return field.output_field if field.generated else field  # type: ignore[no-any-return]

    @cached_property
    def type(self) -> ColumnType:
        """The type of the ORM's value. An array's is "json"."""
        return "text" if self.is_masked else type_of(self.value_field)

    @property
    def choices(self) -> list[tuple[Any, Any]]:
        return [] if self.is_masked or self.field.is_relation else list(self.field.flatchoices)

    @property
    def expression(self) -> F | Expression:
        note(self)
        value = self.annotation or F(self.field.attname)
        if self.is_translated:
            value = in_active_language(self.field)
        if not self.is_masked:
            return value
        field = self.value_field
        return mask(value, is_text=type_of(field) == "text" and not conversion_of(field))


def field_column(
    field: models.Field[Any, Any], is_masked: bool = False, currency: Column | None = None
) -> Column:
    return Column(field.name, str(field.column), field, is_masked, currency=currency)


def currency_field(field: models.Field[Any, Any]) -> models.Field[Any, Any] | None:
    """Where django-money keeps the currency of this amount."""
    if not hasattr(field, "currency_field_name"):
        return None
    name = field.currency_field_name or f"{field.name}_currency"
    return next((each for each in field.model._meta.concrete_fields if each.name == name), None)


def annotation_column(
    model: type[models.Model], name: str, expression: Any, is_masked: bool = False
) -> Column:
    trial = without_rewriting(model._base_manager.all()).annotate(mcp_value=expression)
    field = annotations_of(trial)["mcp_value"].output_field
    if groups_or_repeats_rows(trial):
        # In a sub-query of its own, its joins can neither repeat rows nor inflate another sum.
        own_row = trial.filter(pk=OuterRef("pk")).order_by().values("mcp_value")[:1]
        expression = Subquery(own_row, output_field=field)
    sources = frozenset(fields_read(annotations_of(trial)["mcp_value"]))
    return Column(name, name, field, is_masked, expression, sources=sources)
