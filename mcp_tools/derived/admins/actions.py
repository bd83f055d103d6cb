"""An admin's actions, as tools that wait for approval."""

import re
from dataclasses import dataclass
from typing import Any

from django.contrib import messages
from django.contrib.admin.helpers import ACTION_CHECKBOX_NAME
from django.contrib.admin.utils import model_format_dict
from django.core.exceptions import PermissionDenied
from django.http import HttpResponseBase
from django.utils.text import capfirst
from django.utils.translation import gettext as _
from pydantic import Field

from mcp_tools import conf
from mcp_tools.caller import Caller
from mcp_tools.derived.admins.fields import overrides
from mcp_tools.derived.admins.manifest import AdminTools
from mcp_tools.derived.admins.messages import as_post, masked_text
from mcp_tools.errors import ToolError
from mcp_tools.execution.transactions import atomic_write
from mcp_tools.reads.tools import RowId
from mcp_tools.tools.base import Arguments, Call, ModelTool
from mcp_tools.tools.preview import Applied, CardField, Preview, fingerprint_of
from mcp_tools.writes.change_log import add_to_admin_history, changes_between
from mcp_tools.writes.labels import label_of
from mcp_tools.writes.target import Target, seen_state

DELETE_SELECTED = "delete_selected"  # left out: `delete` does that, and shows all that goes


class ActionArguments(Arguments):
    ids: list[RowId] = Field(min_length=1)


@dataclass
class SelectedRows:
    target: Target
    rows: list[Any]


def may_have_actions(admin: Any) -> bool:
    """Most admins have only Django's own, which can be seen without asking for each caller."""
    of_the_site = dict(admin.admin_site.actions).keys() - {DELETE_SELECTED}
    return bool(admin.actions or of_the_site or overrides(admin, "get_actions"))


def actions_of(manifest: AdminTools, caller: Caller) -> dict[str, tuple[Any, Any]]:
    """The function and the description of each action that the admin offers this caller."""
    admin, request = manifest.admin, manifest.request(caller)
    offered: Any = admin.get_actions(request) if admin.admin_site.has_permission(request) else {}
    return {
        # A tuple, until Django 6.1.
        name: (action[0], action[2])
        if isinstance(action, tuple)
        else (action.func, action.description)
        for name, action in offered.items()
        if name != DELETE_SELECTED
    }


class ActionTool(ModelTool):
    manifest: AdminTools
    arguments = ActionArguments

    def __init__(self, manifest: AdminTools, action: str, function: Any, text: Any) -> None:
        vars(self)["verb"] = re.sub(r"\W+", "_", action).strip("_")
        super().__init__(manifest)
        self.action, self.function = action, function
        self.label = str(text) % model_format_dict(manifest.model._meta)

    def describe(self, caller: Caller) -> str:
        plural = self.manifest.model._meta.verbose_name_plural
        return f"Run the action “{self.label}” on the {plural} with these ids."

    def denial_reason(self, caller: Caller) -> str | None:
        manifest = self.manifest
        if not (manifest.has_permission(caller, "list") and self.table(caller).key):
            return "the admin does not show them its rows"
        # The admin offers an action that names no permission even to those who may only look.
        if hasattr(self.function, "allowed_permissions") or manifest.has_permission(
            caller, "update"
        ):
            return None
        permission = manifest.permission_for("update")
        return None if caller.has_perm(permission) else f"needs the permission {permission}"

    def validate(self, call: Call) -> SelectedRows:
        ids, limit = super().validate(call).ids, conf.MAX_CARD_WRITES
        if len(ids) > limit.get():
            message = _("An action takes at most %(limit)d records (%(setting)s).")
            raise ToolError(message % {"limit": limit.get(), "setting": limit.name}, "too_large")
        target = Target(call.caller, self.manifest)
        rows = list(dict.fromkeys(target.load(key, "get") for key in ids))
        needs = getattr(self.function, "allowed_permissions", ["change"])
        for verb, permission in (("update", "change"), ("delete", "delete")):
            may = self.manifest.has_permission
            is_asked = permission in needs and may(call.caller, verb)
            if is_asked and not all(may(call.caller, verb, row) for row in rows):
                raise PermissionDenied
        return SelectedRows(target, rows)

    def preview(self, call: Call, arguments: SelectedRows) -> Preview:
        rows, meta = arguments.rows, self.manifest.model._meta
        names = [(row.pk, label_of(arguments.target.table, row)) for row in rows]
        keys = [row.pk for row in rows]
        field = CardField("ids", keys, capfirst(meta.verbose_name_plural), "json", choices=names)
        effect = _("Runs the admin's own action, whose changes cannot be shown beforehand.")
        is_danger = "delete" in getattr(self.function, "allowed_permissions", ())
        states = [seen_state(arguments.target.table, row) for row in rows]
        return Preview(self.label, [field], [effect], is_danger, fingerprint_of(states))

    def run(self, call: Call, arguments: SelectedRows) -> Applied:
        target, keys = arguments.target, [row.pk for row in arguments.rows]
        request = self._request(call.caller, keys)
        with atomic_write(target.database):
            selected = self.manifest.get_queryset(call.caller).filter(pk__in=keys)
            response = self.function(self.manifest.admin, request, selected)
            if _needs_a_browser(response, request.path):
                text = _("This action leads to a page or a file. Run it in the admin instead.")
                raise ToolError(text, "not_supported")
            changes = self._record(arguments)
        told = [
            {"level": message.level_tag, "text": masked_text(message, target.table, arguments.rows)}
            for message in messages.get_messages(request)
        ]
        return Applied({"done": True, "ids": keys, "messages": told}, changes)

    def _request(self, caller: Caller, keys: list[Any]) -> Any:
        request = as_post(self.manifest.request(caller))
        request.POST = request.POST.copy()
        request.POST["action"] = self.action
        request.POST.setlist(ACTION_CHECKBOX_NAME, [str(key) for key in keys])
        request.META = request.META | {"HTTP_REFERER": request.path}
        return request

    def _record(self, selection: SelectedRows) -> dict[str, Any]:
        """What the action did to the selected rows, by id. It goes into their history too."""
        target, changes = selection.target, {}
        stored = target.model._base_manager.using(target.database)
        after = {row.pk: row for row in stored.filter(pk__in=[row.pk for row in selection.rows])}
        for row in selection.rows:
            new = target.values(after[row.pk]) if row.pk in after else {}
            if changed := changes_between(target, target.values(row), new):
                changes[str(row.pk)] = changed
                verb, label = "update" if new else "delete", label_of(target.table, row)
                add_to_admin_history(target, verb, row.pk, label, changed)
        return changes


def _needs_a_browser(response: Any, changelist: str) -> bool:
    """A redirect back to the list is how many actions end. Any other is their next step."""
    if not isinstance(response, HttpResponseBase):
        return False
    leads_to = response.get("Location", "/elsewhere").partition("?")[0]
    return leads_to not in ("", ".", "./", changelist)
