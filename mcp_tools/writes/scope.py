"""Whether a write would leave the caller's scope, found by trying its values and rolling back.

Neither `save()` nor its signals run, so the scope is checked again after the real write.
"""

from typing import Any

from django.db import DataError, IntegrityError, transaction
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from mcp_tools.errors import ToolError
from mcp_tools.execution.transactions import atomic_write
from mcp_tools.internals.queries import has_conditions, only_conditions_on
from mcp_tools.writes import inputs
from mcp_tools.writes.drafts import Draft
from mcp_tools.writes.target import Target


def out_of_scope(target: Target) -> ToolError:
    message = _("This would put the %(model)s outside the records that you may see.")
    problem = message % {"model": target.model._meta.verbose_name}
    return inputs.invalid({inputs.NOT_A_FIELD: [problem]})


def try_in_scope(draft: Draft) -> None:
    if has_conditions(draft.target.table.rows()):
        (_try_new if draft.is_new else _try_change)(draft)


def _try_change(draft: Draft) -> None:
    target, values = draft.target, draft.target.values(draft.obj)
    if changed := {target.stored[name] for name in values if values[name] != draft.before[name]}:
        _try(draft, changed, draft.obj.pk, None)


def _try_new(draft: Draft) -> None:
    """On one of the caller's own rows, since an insert would use up an id and may lack values.

    The host may fill in an owner as it saves, so only conditions on chosen values count.
    """
    target = draft.target
    scope = target.manifest.get_queryset(target.caller).using(target.database)
    names = {*draft.given, *draft.stamped}
    chosen = {f for f in target.model._meta.fields if f.name in names and not f.primary_key}
    judged = only_conditions_on(scope, chosen)
    if judged and (example := target.table.rows().values_list("pk", flat=True).first()):
        rows, fields = judged
        _try(draft, fields, example, rows)


def _try(draft: Draft, fields: set[Any], pk: Any, scope: QuerySet[Any] | None) -> None:
    target = draft.target
    values = {field.attname: getattr(draft.obj, field.attname) for field in fields}
    try:
        with atomic_write(target.database):
            target.model._base_manager.using(target.database).filter(pk=pk).update(**values)
            stays = (target.in_scope(draft.obj) if scope is None else scope.filter(pk=pk)).exists()
            transaction.set_rollback(True, target.database)
    except (DataError, IntegrityError):
        return  # `save()` may yet put that right
    if not stays:
        raise out_of_scope(target)
