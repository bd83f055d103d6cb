"""The model that a write is about, as its caller may see and touch it."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from datetime import date, datetime
from decimal import Decimal
from typing import Any, TypeVar

from django.db import connections
from django.db.models import QuerySet
from django.db.models.expressions import Combinable
from django.db.models.fields.files import FieldFile
from django.utils.functional import cached_property
from django.utils.translation import gettext as _

from mcp_tools.audit.redaction import masked_for_anyone
from mcp_tools.caller import Caller
from mcp_tools.encoding import to_json
from mcp_tools.errors import Refusal, ToolError
from mcp_tools.internals.queries import each_row_once
from mcp_tools.reads.rows import key_parts, not_found, with_key
from mcp_tools.tables.columns import Column, currency_field
from mcp_tools.tables.links import is_tags
from mcp_tools.tables.manifest import ModelTools
from mcp_tools.tables.table import Table
from mcp_tools.tables.translations import original_name
from mcp_tools.tools.base import attempt
from mcp_tools.writes.keys import visible_keys

T = TypeVar("T")
ROWS_PER_QUERY = 500
_WRITE_NOTHING = ("SELECT", "SAVEPOINT", "RELEASE", "ROLLBACK")
_SIMPLE = {str, int, bool, float, type(None), Decimal, date, datetime}


class Target:
    def __init__(self, caller: Caller, manifest: ModelTools) -> None:
        self.caller, self.manifest, self.model = caller, manifest, manifest.model
        self.table = caller.access.view(manifest)
        self.statements: list[str] = []
        self.is_writing = False  # the rows have been checked against the card by then
        self._pks: dict[str, Any] = {}
        self._permits: dict[str, bool] = {}
        self._preloaded: dict[Any, Any] = {}
        self._remembered: dict[Hashable, Any] = {}

    @cached_property
    def key(self) -> list[Column]:
        return self.table.key

    @cached_property
    def database(self) -> str:
        # A queryset that locks is routed as a write.
        return self.manifest.get_queryset(self.caller).select_for_update().db

    @cached_property
    def stored(self) -> dict[str, Any]:
        """The fields of the model's own table that the caller sees, masked or not."""
        columns = self.table.columns.values()
        return {c.name: c.field for c in columns if c.annotation is None and not c.field.generated}

    @cached_property
    def links(self) -> dict[str, Any]:
        """The many-to-many fields and the fields of tags that the caller sees."""
        listed = set(self.manifest.get_fields(self.caller))
        listed -= set(self.manifest.get_masked(self.caller))
        fields: list[Any] = list(self.model._meta.many_to_many)
        return {
            field.name: field
            for field in fields
            if field.name in listed
            and self.caller.access.link(field, self.model)
            and (is_tags(field) or field.remote_field.through._meta.auto_created)
        }

    @cached_property
    def currencies(self) -> dict[str, str]:
        """For each amount of money that the caller sees, the name of its currency's field."""
        columns = self.table.columns.values()
        return {c.name: c.currency.name for c in columns if c.currency and c.name in self.stored}

    @cached_property
    def plain(self) -> set[str]:
        """The names of the fields whose values the caller sees unmasked."""
        return {*self.links, *(name for name, c in self.table.columns.items() if c.is_plain)}

    @cached_property
    def maskable(self) -> set[str]:
        return masked_for_anyone(self.table)

    @cached_property
    def editable(self) -> list[str]:
        return [name for name, field in (self.stored | self.links).items() if field.editable]

    @cached_property
    def attnames(self) -> dict[str, str]:
        """The name `customer` for `customer_id`."""
        return {f.attname: name for name, f in self.stored.items() if f.attname != name}

    @cached_property
    def has_our_form(self) -> bool:
        return type(self.manifest).get_form is ModelTools.get_form and not self.manifest.form

    @cached_property
    def translations(self) -> dict[str, str]:
        """The name `title` for `title_pt_br`."""
        originals = {name: original_name(field) for name, field in self.stored.items()}
        return {name: original for name, original in originals.items() if original != name}

    @cached_property
    def unsettable(self) -> set[str]:
        """The model's fields that no form makes settable: hidden ones, and masked keys."""
        # Trying keys one by one would give a masked key away.
        shown = {n for n, f in self.stored.items() if not (f.is_relation and self.table.masks(f))}
        return {field.name for field in self.model._meta.get_fields()} - shown - set(self.links)

    def tool_name(self, verb: str) -> str:
        return f"{self.manifest.namespace}.{verb}_{self.model._meta.model_name}"

    def remember(self, key: Hashable, find: Callable[[], T]) -> T:
        """What the rows of one card have in common is worked out once."""
        if key not in self._remembered:
            self._remembered[key] = find()
        found: T = self._remembered[key]
        return found

    def pk_of(self, key: Any) -> Any:
        """An id from a tool's arguments, as a row has it."""
        if (text := repr(key)) not in self._pks:
            parts = key_parts(self.key, key)
            self._pks[text] = parts[0] if len(parts) == 1 else tuple(parts)
        return self._pks[text]

    def permits(self, verb: str, obj: Any) -> bool:
        # Our own answer pays no heed to the row.
        is_ours = type(self.manifest).has_permission is ModelTools.has_permission
        if not (is_ours and verb in self._permits):
            self._permits[verb] = self.manifest.has_permission(self.caller, verb, obj)
        return self._permits[verb]

    def preload(self, keys: Sequence[Any], *, lock: bool = True) -> None:
        """Fetch many rows in a few queries, for `load` to give."""
        pks = [pk for key in keys if not isinstance(pk := attempt(self.pk_of, key), Refusal)]
        pks.sort()  # so that two cards never wait for each other's locks
        visible, self._preloaded = self.table.rows().using(self.database), {}
        for start in range(0, len(pks), ROWS_PER_QUERY):
            some = visible.filter(pk__in=pks[start : start + ROWS_PER_QUERY]).values("pk")
            self._preloaded |= {row.pk: row for row in self._stored_rows(lock).filter(pk__in=some)}

    def release(self, obj: Any) -> None:
        """Have `load` fetch this row anew."""
        self._preloaded.pop(obj.pk, None)

    def peek(self, key: Any) -> Any:
        """A row that was preloaded, or None."""
        pk = attempt(self.pk_of, key)
        return None if isinstance(pk, Refusal) else self._preloaded.get(pk)

    def load(self, key: Any, verb: str) -> Any:
        """The caller's row with this id, locked if a transaction is open."""
        obj = self._preloaded.get(self.pk_of(key))
        if obj is None:
            pk = with_key(self.table, key).using(self.database).values_list("pk", flat=True).first()
            if pk is None or (obj := self._stored_rows(lock=True).filter(pk=pk).first()) is None:
                raise not_found(self.table)
        if not self.permits(verb, obj):
            raise ToolError(_("You do not have permission to do this."), "not_permitted")
        return obj

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Note the `statements` that may write. The caller empties that list before each row.

        A second write to a table may have changed a row that is preloaded, as in a tree. Saving
        that row would put its old values back, so from then on each is loaded in its turn.
        """
        connection = connections[self.database]
        metas = [model._meta for model in (self.model, *self.model._meta.all_parents)]
        tables = {meta.db_table.strip('"').upper() for meta in metas}

        def note(execute: Any, sql: Any, *args: Any) -> Any:
            if not (text := str(sql).lstrip().upper()).startswith(_WRITE_NOTHING):
                for earlier in self.statements:
                    if any(table in text and table in earlier for table in tables):
                        self._preloaded.clear()
                        break
                self.statements.append(text)
            return execute(sql, *args)

        self.is_writing = True
        with connection.execute_wrapper(note):
            yield

    def scope(self) -> QuerySet[Any]:
        """The rows that the caller sees now. The scope is asked anew, as it may list ids."""
        return each_row_once(self.manifest.get_queryset(self.caller).using(self.database))

    def among(self, rows: QuerySet[Any], pks: Sequence[Any], column: str = "") -> Iterator[Any]:
        """Those of the rows that have these keys, or one column of them."""
        for start in range(0, len(pks), ROWS_PER_QUERY):
            some = rows.filter(pk__in=pks[start : start + ROWS_PER_QUERY])
            yield from some.values_list(column, flat=True) if column else some

    def _stored_rows(self, lock: bool) -> QuerySet[Any]:
        rows = self.model._base_manager.using(self.database).order_by("pk")
        is_locked = lock and connections[self.database].in_atomic_block
        return rows.select_for_update() if is_locked else rows

    def values(self, obj: Any) -> dict[str, Any]:
        """The visible fields as the instance has them. Masks are still to be applied."""
        return {
            name: value if type(value := getattr(obj, f.attname)) in _SIMPLE else _plain(value, f)
            for name, f in self.stored.items()
        }

    def linked(self, obj: Any, name: str) -> tuple[list[Any], list[Any]]:
        """The keys that a many-to-many field holds, or the names of tags: visible, then hidden."""
        if obj._state.adding:
            return [], []
        field = self.links[name]
        by = "name" if is_tags(field) else "pk"
        keys = sorted(getattr(obj, name).values_list(by, flat=True))
        seen = visible_keys(self.caller.access.table(field.related_model), by, keys)
        return [key for key in keys if key in seen], [key for key in keys if key not in seen]


def seen_state(table: Table, row: Any) -> list[Any]:
    """What a card's fingerprint covers. Going stale over a hidden field would reveal a change."""
    stored = [column.field for column in table.columns.values() if column.annotation is None]
    return [table.db_name, row.pk, [field.value_to_string(row) for field in stored]]


def _plain(value: Any, field: Any) -> Any:
    if isinstance(value, Combinable):
        return None  # a default that the database fills
    if isinstance(value, FieldFile):
        return value.name
    if currency_field(field):
        return getattr(value, "amount", None)  # the currency is a field of its own
    # A field's own class of values may not know how to compare two of them.
    kind: Any = type(value)
    return to_json(value) if kind.__eq__ is object.__eq__ else value
