"""Who may view a dashboard. A share passes on its titles and queries, and no right to any row."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain
from typing import Any

from django.contrib.auth.models import Group
from django.core.exceptions import ValidationError
from django.db.models import Model, QuerySet
from django.utils.translation import gettext as _

from copilot.blocks.spec import Source
from dashboards.editing import changing
from dashboards.models import Dashboard, Share, Widget
from dashboards.shapes import (
    FoundTargetsJson,
    ShareJson,
    TargetJson,
    TargetsJson,
)
from mcp_tools import Caller
from mcp_tools.caller import get_adapter
from mcp_tools.errors import Refusal
from mcp_tools.internals.queries import any_of
from mcp_tools.words import loose_pattern

MAX_LISTED = 200


def name_of(target: Any) -> str:
    return target.name if isinstance(target, Group) else Caller(target).name


def find_targets(caller: Caller, search: str = "") -> FoundTargetsJson:
    with caller.activated():
        users, groups = get_adapter().get_share_targets(caller)
        fields = {field.name for field in users.model._meta.fields}
        if "is_active" in fields:
            users = users.filter(is_active=True)
        names = [users.model.USERNAME_FIELD, *sorted(fields & {"first_name", "last_name", "name"})]
        found = {
            "users": _search(users, names, search),
            "groups": _search(groups, ["name"], search),
        }
        listed = {kind: _describe(rows[:MAX_LISTED]) for kind, rows in found.items()}
    truncated = any(rows[MAX_LISTED:] for rows in found.values())
    return {"users": listed["users"], "groups": listed["groups"], "truncated": truncated}


def audience_of(dashboard: Dashboard) -> ShareJson:
    shares = dashboard.shares.order_by("pk").prefetch_related("user", "group")
    named: TargetsJson = {
        "users": _describe([share.user for share in shares if share.user]),
        "groups": _describe([share.group for share in shares if share.group]),
    }
    return {
        "users": [target["id"] for target in named["users"]],
        "groups": [target["id"] for target in named["groups"]],
        "named": named,
    }


def share(
    caller: Caller, dashboard: Dashboard, users: Sequence[Any], groups: Sequence[Any]
) -> None:
    """Replace the audience. Whoever is in it may stay, even if they are no longer a target."""
    present = audience_of(dashboard)
    with caller.activated():
        user_targets, group_targets = get_adapter().get_share_targets(caller)
        keys = [
            *({"user_id": key} for key in _permitted(users, user_targets, present["users"])),
            *({"group_id": key} for key in _permitted(groups, group_targets, present["groups"])),
        ]
    with changing(dashboard):
        dashboard.shares.all().delete()
        Share.objects.bulk_create(
            Share(tenant=dashboard.tenant, dashboard=dashboard, **key) for key in keys
        )


def sql_shared_with(caller: Caller) -> Iterator[str]:
    """That of the widgets and filters on the dashboards that others let this caller view."""
    others = Dashboard.objects.visible_to(caller).exclude(user=caller.user)
    specs = Widget.objects.filter(placements__dashboard__in=others).values_list("spec", flat=True)
    filters = chain.from_iterable(others.values_list("filters", flat=True))
    # Only a select's source had to run for its author before it was saved.
    for holder in chain(specs, (each for each in filters if each.get("type") == "select")):
        with suppress(KeyError, ValueError):
            if sql := Source.model_validate(holder["source"]).sql:
                yield sql


def _permitted(ids: Sequence[Any], targets: QuerySet[Any], present: list[Any]) -> list[Any]:
    field = targets.model._meta.pk
    with suppress(ValidationError):
        keys = list(dict.fromkeys(map(field.to_python, ids)))
        for key in keys:
            field.run_validators(key)
        if set(keys) <= {*present, *targets.filter(pk__in=keys).values_list("pk", flat=True)}:
            return keys
    message = _("One of these %(things)s is not among those that you can share with.")
    raise Refusal("bad_request", message % {"things": targets.model._meta.verbose_name_plural})


def _search(rows: QuerySet[Any], fields: list[str], search: str) -> list[Model]:
    for pattern in map(loose_pattern, search.split()):
        rows = rows.filter(any_of((f"{name}__regex", pattern) for name in fields))
    return list(rows.order_by(fields[0])[: MAX_LISTED + 1])


def _describe(targets: Sequence[Model]) -> list[TargetJson]:
    return [{"id": target.pk, "name": name_of(target)} for target in targets]
