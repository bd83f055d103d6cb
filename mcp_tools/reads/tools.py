from typing import Annotated, Any

from django.utils.text import format_lazy
from django.utils.translation import gettext_lazy as _
from pydantic import BeforeValidator, Field, StrictInt

from mcp_tools.caller import Caller
from mcp_tools.reads.compared import compared_in
from mcp_tools.reads.filters import matching
from mcp_tools.reads.narrowing import narrowed
from mcp_tools.reads.rows import not_found, ordering, read, with_key
from mcp_tools.reads.search import search_for
from mcp_tools.tables.columns import Column
from mcp_tools.tables.manifest import ModelTools
from mcp_tools.tables.stored_values import near_miss_notes
from mcp_tools.tools.base import Arguments, Call, ModelTool

MAX_LIMIT = 500
MAX_CHOICES_SHOWN = 20

Names = Annotated[
    list[str],
    Field(max_length=100),
    BeforeValidator(lambda value: value.split(",") if isinstance(value, str) else value),
]
RowId = Annotated[
    StrictInt | str | list[StrictInt | str],
    Field(json_schema_extra=lambda schema: schema.update(anyOf=schema["anyOf"][:2])),
]


class ListArguments(Arguments):
    filters: dict[str, Any] | None = Field(
        None,
        max_length=50,
        description='Django look-ups: {"total__gte": 10, "customer__name__icontains": "a"}',
    )
    search: str | None = Field(None, max_length=500)
    order_by: Names | None = Field(None, description='["-total"] sorts descending')
    fields: Names | None = None
    limit: int | None = Field(50, ge=0, le=MAX_LIMIT)
    offset: int | None = Field(None, ge=0, le=2**31)


class GetArguments(Arguments):
    id: RowId


class ListTool(ModelTool):
    verb = "list"
    risk = "read"
    arguments = ListArguments

    def __init__(self, manifest: ModelTools) -> None:
        super().__init__(manifest)
        plural = manifest.model._meta.verbose_name_plural
        self.label = format_lazy(_("Looking up {records}"), records=plural)

    def describe(self, caller: Caller) -> str:
        table = self.table(caller)
        fields = ", ".join(map(_describe_column, table.columns.values()))
        opening = f"List {table.model._meta.verbose_name_plural}; `total` counts all matches."
        return " ".join(filter(None, [opening, table.description, f"Fields: {fields}."]))

    def run(self, call: Call, arguments: ListArguments) -> dict[str, Any]:
        access, table = call.caller.access, narrowed(call, self.table(call.caller))
        search = search_for(access, table, arguments.search or "")
        matches = matching(access, table, arguments.filters or {}, search)
        ordered = matches.order_by(*ordering(access, table, arguments.order_by or ()))
        offset = arguments.offset or 0
        limit = min(50 if arguments.limit is None else arguments.limit, call.max_rows)
        if call.wants_every_row:
            offset, limit = 0, call.max_rows
        fields = [name.strip() for name in arguments.fields or ()]
        rows = read(call, table, ordered[offset : offset + limit], fields)
        count = len(rows) + (call.spool.rows if call.spool else 0)
        is_last_page = count < limit and (count or not offset)
        total = offset + count if is_last_page else matches.count()
        notes = [search.note] if search.note else []
        notes += near_miss_notes(compared_in(access, table, arguments.filters or {}))
        return {"total": total, "rows": rows} | ({"notes": notes} if notes else {})


class GetTool(ModelTool):
    verb = "get"
    risk = "read"
    arguments = GetArguments

    def __init__(self, manifest: ModelTools) -> None:
        super().__init__(manifest)
        self.label = format_lazy(
            _("Reading one {record}"), record=manifest.model._meta.verbose_name
        )

    def denial_reason(self, caller: Caller) -> str | None:
        if reason := super().denial_reason(caller):
            return reason
        # Asking for ids one by one would give a hidden key away.
        return None if self.table(caller).key else "its primary key is hidden or masked"

    def describe(self, caller: Caller) -> str:
        key = [column.name for column in self.table(caller).key]
        by = f", given as the list [{', '.join(key)}]" if len(key) > 1 else ""
        return f"Get one {self.manifest.model._meta.verbose_name} by its id{by}."

    def run(self, call: Call, arguments: GetArguments) -> dict[str, Any]:
        table = self.table(call.caller)
        rows = read(call, table, with_key(table, arguments.id))
        if not rows:
            raise not_found(table)
        return rows[0]


def _describe_column(column: Column) -> str:
    if column.is_masked:
        return f"{column.name} (masked)"
    if column.element:
        return f"{column.name} (array of {column.element.type})"
    if column.currency:
        return f"{column.name} (money, in {column.currency.name})"
    if column.field.is_relation:
        return f"{column.name} (id)"
    if 0 < len(column.choices) <= MAX_CHOICES_SHOWN:
        return f"{column.name} ({'|'.join(str(value) for value, _label in column.choices)})"
    return column.name if column.type == "text" else f"{column.name} ({column.type})"
