"""Whether a write would leave the caller's scope, found by trying its values and rolling back.

Neither `save()` nor its signals run, so the scope is checked again after the real write.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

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


def require_in_scope(draft: Draft) -> None:
    if leaving_scope(draft.target, [draft]):
        raise out_of_scope(draft.target)


def leaving_scope(target: Target, drafts: Sequence[Draft]) -> set[Draft]:
    """Those that would leave it. They are all new rows, or all changes."""
    if not (drafts and has_conditions(target.table.rows())):
        return set()
    return (_new_ones_leaving if drafts[0].is_new else _changes_leaving)(target, drafts)


def _changes_leaving(target: Target, drafts: Sequence[Draft]) -> set[Draft]:
    if not (changing := [draft for draft in drafts if draft.changed]):
        return set()

    def ask() -> set[Draft]:
        updates = defaultdict[Any, list[Any]](list)
        for draft in changing:
            obj = draft.obj
            by_table = defaultdict[Any, dict[str, Any]](dict)  # an inherited model has several
            for field in map(target.stored.__getitem__, draft.changed):
                by_table[field.model._meta.concrete_model][field.attname] = getattr(
                    obj, field.attname
                )
            for model, values in by_table.items():
                key = {f.attname: getattr(obj, f.attname) for f in model._meta.pk_fields}
                updates[model, *values].append((values, key))
        for (model, *_names), rows in updates.items():
            update_each(model, rows, target.database)
        staying = set(target.among(target.scope(), [d.obj.pk for d in changing], "pk"))
        return {draft for draft in changing if draft.obj.pk not in staying}

    return _tried(target, ask) or set()


def _new_ones_leaving(target: Target, drafts: Sequence[Draft]) -> set[Draft]:
    """On one of the caller's own rows, since an insert would use up an id and may lack values.

    The host may fill in an owner as it saves, so only conditions on chosen values count.
    """
    scope = target.manifest.get_queryset(target.caller).using(target.database)
    names = set.intersection(*({*draft.given, *draft.stamped} for draft in drafts))
    chosen = {f for f in target.model._meta.fields if f.name in names and not f.primary_key}
    judged = only_conditions_on(scope, chosen)
    if not (judged and (example := target.table.rows().values_list("pk", flat=True).first())):
        return set()
    rows, fields = judged
    stand_in = target.model._base_manager.using(target.database).filter(pk=example)
    verdicts, leaving = dict[str, bool | None](), set()
    for draft in drafts:
        values = {field.attname: getattr(draft.obj, field.attname) for field in fields}

        def leaves(values: dict[str, Any] = values) -> bool:
            stand_in.update(**values)
            return not rows.filter(pk=example).exists()

        if repr(values) not in verdicts:
            verdicts[repr(values)] = _tried(target, leaves)
        if verdicts[repr(values)]:
            leaving.add(draft)
    return leaving


def _tried(target: Target, ask: Callable[[], Any]) -> Any:
    try:
        with atomic_write(target.database):
            answer = ask()
            transaction.set_rollback(True, target.database)
    except (DataError, IntegrityError):
        return None  # `save()` may yet put that right
    return answer
