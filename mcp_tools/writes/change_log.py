"""What a write leaves behind: old and new values for the audit log, and the admin's history."""

import json
from collections.abc import Iterable
from typing import Any

from django.apps import apps
from django.utils import translation

from mcp_tools.audit.redaction import masked, masked_for_anyone
from mcp_tools.execution.commit import store_with_write
from mcp_tools.writes.target import Target


def changes_between(
    target: Target, old: dict[str, Any], new: dict[str, Any]
) -> dict[str, dict[str, Any]]:
    hidden = masked_for_anyone(target.table)
    return {
        name: {
            side: masked(values.get(name)) if name in hidden else values.get(name)
            for side, values in (("old", old), ("new", new))
        }
        for name in old | new
        if old.get(name) != new.get(name)
    }


def add_to_admin_history(
    target: Target, verb: str, pk: Any, label: str, changed: Iterable[str] = ()
) -> None:
    if not apps.is_installed("django.contrib.admin"):
        return
    from django.contrib.admin.models import ADDITION, CHANGE, DELETION, LogEntry
    from django.contrib.contenttypes.models import ContentType

    # The admin stores these untranslated, and translates them for each reader.
    with translation.override(None):
        fields = [str((target.stored | target.links)[name].verbose_name) for name in changed]
    flag, message = {
        "create": (ADDITION, [{"added": {}}]),
        "update": (CHANGE, [{"changed": {"fields": fields}}] if fields else []),
        "delete": (DELETION, []),
    }[verb]
    entry = LogEntry(
        user_id=target.caller.user.pk,
        content_type_id=ContentType.objects.get_for_model(target.model, False).pk,
        object_id=str(pk),
        object_repr=label,
        action_flag=flag,
        change_message=json.dumps(message),
    )
    store_with_write(target.database, LogEntry, entry.save)
