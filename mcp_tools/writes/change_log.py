"""What a write leaves behind: old and new values for the audit log, and the admin's history."""

import json
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from django.apps import apps
from django.utils import timezone, translation

from mcp_tools.audit.redaction import masked
from mcp_tools.execution.commit import store_rows_with_write
from mcp_tools.writes.target import Target


class HistoryEntry(NamedTuple):
    verb: str
    pk: str
    label: str
    message: str


def changes_between(
    target: Target, old: dict[str, Any], new: dict[str, Any]
) -> dict[str, dict[str, Any]]:
    changes = {}
    for name in old | new:
        if (was := old.get(name)) != (now := new.get(name)):
            if name in target.maskable:
                was, now = masked(was), masked(now)
            changes[name] = {"old": was, "new": now}
    return changes


def add_to_admin_history(
    target: Target, verb: str, pk: Any, label: str, changed: Iterable[str] = ()
) -> None:
    store_history(target, [history_entry(target, verb, pk, label, changed)])


def history_entry(
    target: Target, verb: str, pk: Any, label: str, changed: Iterable[str] = ()
) -> HistoryEntry:
    names = tuple(changed)
    message = target.remember(("history", verb, names), lambda: _message(target, verb, names))
    return HistoryEntry(verb, str(pk), label, message)


def store_history(target: Target, entries: Sequence[HistoryEntry]) -> None:
    if not apps.is_installed("django.contrib.admin"):
        return
    from django.contrib.admin.models import ADDITION, CHANGE, DELETION, LogEntry
    from django.contrib.contenttypes.models import ContentType

    flags = {"create": ADDITION, "update": CHANGE, "delete": DELETION}
    type_id = ContentType.objects.get_for_model(target.model, False).pk
    user_id, now = target.caller.user.pk, timezone.now()
    rows = [
        {
            "action_time": now,
            "user_id": user_id,
            "content_type_id": type_id,
            "object_id": entry.pk,
            "object_repr": entry.label,
            "action_flag": flags[entry.verb],
            "change_message": entry.message,
        }
        for entry in entries
    ]
    store_rows_with_write(target.database, LogEntry, rows)


def _message(target: Target, verb: str, changed: Sequence[str]) -> str:
    # The admin stores these untranslated, and translates them for each reader.
    with translation.override(None):
        fields = [str((target.stored | target.links)[name].verbose_name) for name in changed]
    messages: dict[str, Any] = {
        "create": [{"added": {}}],
        "update": [{"changed": {"fields": fields}}] if fields else [],
        "delete": [],
    }
    return json.dumps(messages[verb])
