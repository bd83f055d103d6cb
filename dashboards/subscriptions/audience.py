"""Who gets a subscription: users of the site who can open what it shows."""

from collections.abc import Iterable, Sequence
from typing import Any

from django.contrib.auth import get_user_model
from django.contrib.auth.models import Group
from django.core.exceptions import ValidationError
from django.db.models import Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from copilot.blocks.private import refuse_files
from dashboards import conf
from dashboards.models import Dashboard, Recipient, Share, Subscription, Widget
from mcp_tools import Caller
from mcp_tools.caller import Adapter, get_adapter
from mcp_tools.errors import Refusal
from mcp_tools.internals.batches import in_batches


def needs_acceptance(subscription: Subscription) -> bool:
    """Only a user's own sign-in shows that they belong to a tenant."""
    return bool(subscription.tenant) or type(get_adapter()).get_tenant is not Adapter.get_tenant


def can_open(caller: Caller, subscription: Subscription) -> bool:
    if subscription.dashboard_id:
        return Dashboard.objects.visible_to(caller).filter(pk=subscription.dashboard_id).exists()
    if subscription.widget_id:
        return Widget.objects.visible_to(caller).filter(pk=subscription.widget_id).exists()
    return subscription.is_owned_by(caller)


def has_lost_its_widget(subscription: Subscription) -> bool:
    """Whether its widget has been deleted, or is on no dashboard any more."""
    if subscription.dashboard_id or subscription.spec:
        return False
    return not (subscription.widget and subscription.widget.placements.exists())


def title_for(caller: Caller, subscription: Subscription) -> str:
    """Whoever can no longer open it must not follow its later titles."""
    return subscription.title if can_open(caller, subscription) else subscription.first_title


def addressed_to(caller: Caller) -> QuerySet[Subscription]:
    """Those that name the caller or a group of theirs, whether or not they can open them."""
    named = Recipient.objects.filter(user=caller.user, is_named=True).values("subscription")
    of_groups = Subscription.objects.filter(groups__in=[group.pk for group in caller.groups])
    is_addressed = Q(pk__in=named) | Q(pk__in=of_groups.values("pk"))
    return Subscription.objects.filter(is_addressed, tenant=caller.tenant)


def is_addressed(caller: Caller, subscription: Subscription) -> bool:
    return addressed_to(caller).filter(pk=subscription.pk).exists()


def address_of(user: Any) -> str:
    return str(getattr(user, user.get_email_field_name(), "") or "").strip()


def checked_audience(
    caller: Caller, subscription: Subscription, user_ids: Sequence[Any], group_ids: Sequence[Any]
) -> tuple[list[Any], list[Group]]:
    """The users and the groups with these ids. With none of either, it is for its maker."""
    _require_room(len(user_ids))
    users = _found(get_user_model()._default_manager.all(), user_ids)
    groups = _found(Group.objects.all(), group_ids)
    if not groups and users in ([], [caller.user]):
        return [caller.user], []
    shown = subscription.dashboard or subscription.widget
    if shown is None or shown.user_id != caller.user.pk:
        message = _("Only the owner of a dashboard or a widget can send it to others.")
        raise Refusal("not_permitted", message, 403)
    refuse_files(shown.sources() if isinstance(shown, Dashboard) else [shown.load().source])
    path = "dashboard" if subscription.dashboard else "dashboard__placements__widget"
    shares = list(Share.objects.filter(**{path: shown}).values_list("user", "group"))
    viewers = {caller.user.pk, *(user for user, _group in shares)}
    viewing_groups = {group for _user, group in shares}
    if subscription.pk:
        # One who has since lost the share gets no mail, and must not hold up a change.
        viewers.update(subscription.recipients.filter(is_named=True).values_list("user", flat=True))
    kept_groups = subscription.groups.values_list("pk", flat=True) if subscription.pk else ()
    for user in (user for user in users if user.pk not in viewers):
        if viewing_groups.isdisjoint(group.pk for group in Caller(user, caller.tenant).groups):
            raise _not_a_viewer()
    if not viewing_groups.union(kept_groups).issuperset(group.pk for group in groups):
        raise _not_a_viewer()
    if not needs_acceptance(subscription):
        _require_room(len({*(user.pk for user in users), *_members(groups)}))
    return users, groups


def set_audience(
    owner: Caller, subscription: Subscription, users: list[Any], groups: list[Group]
) -> None:
    """Whoever has stopped it keeps their row, so that naming them again undoes no stop."""
    keys = [user.pk for user in users]
    is_member = not set(groups).isdisjoint(owner.groups)
    _add(subscription, [owner.user.pk, *keys] if is_member else keys)
    subscription.groups.set(groups)
    subscription.recipients.update(is_named=False)
    subscription.recipients.filter(user__in=keys).update(is_named=True)
    subscription.recipients.filter(user=subscription.user_id).update(accepted_at=timezone.now())
    if not groups:
        subscription.recipients.filter(is_named=False, stopped_at=None).delete()


def current_recipients(subscription: Subscription) -> QuerySet[Recipient]:
    """Those who are to get it now. Whoever has joined one of its groups is added."""
    wanting = subscription.recipients.filter(stopped_at=None)
    groups = list(subscription.groups.all())
    if needs_acceptance(subscription):
        return wanting.exclude(accepted_at=None)
    members = set(_members(groups))
    known = dict(subscription.recipients.values_list("user", "pk"))
    _add(subscription, sorted(members - known.keys()))
    gone = [key for user, key in known.items() if user not in members]
    wanting.filter(pk__in=gone, is_named=False).delete()
    return wanting


def place_of(caller: Caller, subscription: Subscription) -> Recipient:
    _add(subscription, [caller.user.pk])
    return subscription.recipients.get(user=caller.user)


def accept(caller: Caller, subscription: Subscription) -> None:
    place = Recipient.objects.filter(pk=place_of(caller, subscription).pk)
    place.update(accepted_at=timezone.now(), stopped_at=None)


def stop(recipient: Recipient) -> None:
    place = Recipient.objects.filter(pk=recipient.pk, stopped_at=None)
    place.update(stopped_at=timezone.now(), due_at=None, met=[])


def _add(subscription: Subscription, users: Iterable[Any]) -> None:
    rows = [
        Recipient(tenant=subscription.tenant, subscription=subscription, user_id=u) for u in users
    ]
    Recipient.objects.bulk_create(rows, batch_size=500, ignore_conflicts=True)


def _members(groups: list[Group]) -> Iterable[Any]:
    """The keys of these groups' active users, on a site without tenants."""
    if not groups:
        return []
    users = get_user_model()._default_manager.all()
    if any(field.name == "is_active" for field in users.model._meta.fields):
        users = users.filter(is_active=True)
    if type(get_adapter()).get_groups is not Adapter.get_groups:
        # The host says which groups a user has, and nothing tells which users a group has.
        everyone = in_batches(users, 500)
        return [user.pk for user in everyone if not set(groups).isdisjoint(Caller(user).groups)]
    if not hasattr(users.model, "groups"):
        return []
    return users.filter(groups__in=groups).values_list("pk", flat=True).distinct()


def _found(rows: QuerySet[Any], ids: Sequence[Any]) -> list[Any]:
    field = rows.model._meta.pk
    try:
        keys = set(map(field.to_python, ids))
        for key in keys:
            field.run_validators(key)
    except ValidationError:
        raise _not_a_viewer() from None
    found = list(rows.filter(pk__in=keys).order_by("pk"))
    if len(found) < len(keys):
        raise _not_a_viewer()
    return found


def _not_a_viewer() -> Refusal:
    message = _(
        "Recipients are users and groups of this site, given by id, with whom the dashboard is "
        "shared. One of these is not."
    )
    return Refusal("bad_request", message)


def _require_room(count: int) -> None:
    limit = conf.MAX_RECIPIENTS
    if count > limit.get():
        message = _("A subscription can have %(limit)d recipients (%(setting)s).")
        raise Refusal("too_many", message % {"limit": limit.get(), "setting": limit.name})
