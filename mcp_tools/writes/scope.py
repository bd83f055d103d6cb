"""Whether a write would leave the caller's scope, found by trying its values and rolling back.

Neither `save()` nor its signals run, so the scope is checked again after the real write.

The values are tried with an UPDATE. A new row does not exist yet, so its values are tried on one of
the caller's existing rows.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from functools import partial
from typing import Any, NamedTuple

from django.db import DataError, IntegrityError, transaction
from django.utils.translation import gettext as _

from mcp_tools.errors import ToolError
from mcp_tools.execution.transactions import atomic_write
from mcp_tools.internals.queries import has_conditions, only_conditions_on
from mcp_tools.internals.statements import update_each
from mcp_tools.writes import inputs
from mcp_tools.writes.drafts import Draft
from mcp_tools.writes.target import Target


def out_of_scope(target: Target) -> ToolError:
    message = _("This would put the %(model)s outside the records that you may see.")
    problem = message % {"model": target.model._meta.verbose_name}
    return inputs.invalid({inputs.NOT_A_FIELD: [problem]})


class Change(NamedTuple):
    """What a draft sets. Thousands of these can be kept, where as many forms would be a burden."""

    obj: Any
    names: Collection[str]


def change_of(draft: Draft) -> Change:
    return Change(draft.obj, {*draft.given, *draft.stamped} if draft.is_new else draft.changed)


def require_in_scope(draft: Draft) -> None:
    if any(leaving_scope(draft.target, [change_of(draft)])):
        raise out_of_scope(draft.target)


def leaving_scope(target: Target, changes: Sequence[Change]) -> list[bool]:
    """Whether each would leave it. They are all to new rows, or all to stored ones."""
    verdicts = None
    if any(change.names for change in changes) and has_conditions(target.table.rows()):
        if changes[0].obj._state.adding:
            verdicts = _new_ones_leaving(target, changes)
        else:
            verdicts = _tried(target, lambda: _stored_ones_leaving(target, changes))
    return verdicts or [False] * len(changes)


def _stored_ones_leaving(target: Target, changes: Sequence[Change]) -> list[bool]:
    updates = defaultdict[Any, list[Any]](list)
    # In the order in which rows are always locked.
    for obj, names in sorted(changes, key=lambda change: change.obj.pk):
        by_table = defaultdict[Any, dict[str, Any]](dict)  # an inherited model has several
        for field in (target.stored[name] for name in names):
            by_table[field.model._meta.concrete_model][field.attname] = getattr(obj, field.attname)
        for model, values in by_table.items():
            key = {field.attname: getattr(obj, field.attname) for field in model._meta.pk_fields}
            updates[model, *values].append((values, key))
    for (model, *_names), rows in updates.items():
        update_each(model, rows, target.database)
    staying = set(target.among(target.scope(), [change.obj.pk for change in changes], "pk"))
    return [change.obj.pk not in staying for change in changes]


def _new_ones_leaving(target: Target, changes: Sequence[Change]) -> list[bool] | None:
    """On one of the caller's own rows, since an insert would use up an id and may lack values.

    The host may fill in an owner as it saves, so only conditions on chosen values count.
    """
    scope = target.manifest.get_queryset(target.caller).using(target.database)
    names = set.intersection(*(set(change.names) for change in changes))
    chosen = {f for f in target.model._meta.fields if f.name in names and not f.primary_key}
    judged = only_conditions_on(scope, chosen)
    if not (judged and (example := target.table.rows().values_list("pk", flat=True).first())):
        return None
    rows, fields = judged

    def leaves(values: dict[str, Any]) -> bool:
        target.model._base_manager.using(target.database).filter(pk=example).update(**values)
        return not rows.filter(pk=example).exists()

    def verdict(change: Change) -> bool:
        values = {field.attname: getattr(change.obj, field.attname) for field in fields}
        ask = partial(_tried, target, partial(leaves, values))
        return bool(target.remember(("leaves", repr(values)), ask))

    return list(map(verdict, changes))


def _tried(target: Target, ask: Callable[[], Any]) -> Any:
    try:
        with atomic_write(target.database):
            answer = ask()
            transaction.set_rollback(True, target.database)
    except (DataError, IntegrityError):
        return None  # `save()` may yet put that right
    return answer
