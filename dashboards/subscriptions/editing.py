"""Making and changing a subscription, for the routes and for the chat's card."""

from dataclasses import replace
from typing import Any, Self
from zoneinfo import ZoneInfo

from django.contrib.auth.models import Group
from django.db import router, transaction
from django.shortcuts import get_object_or_404
from django.utils import timezone
from django.utils.translation import gettext as _
from pydantic import Field, StrictInt, model_validator

from copilot.blocks.filters import Filter, Filters, FilterValues
from copilot.blocks.spec import Spec
from copilot.pages.embedding import api_root
from dashboards import conf
from dashboards.layout import Id
from dashboards.models import Dashboard, Subscription, Widget
from dashboards.subscriptions import audience, reports
from dashboards.subscriptions.conditions import Condition
from dashboards.subscriptions.schedules import Schedule
from mcp_tools import Caller
from mcp_tools.api import Body
from mcp_tools.bearer import localize
from mcp_tools.errors import Refusal
from mcp_tools.features import USE_COPILOT, Feature


class SubscriptionChanges(Body):
    schedule: Schedule | None = None
    time_zone: str | None = Field(None, max_length=64, description="By default the caller's")
    values: FilterValues | None = None
    users: list[StrictInt | str] | None = None
    groups: list[StrictInt | str] | None = Field(None, max_length=500)
    condition: Condition | None = Field(None, description="Makes it an alert, and null a report")


class NewSubscription(SubscriptionChanges):
    schedule: Schedule
    dashboard_id: Id | None = None
    widget_id: Id | None = None
    block: Spec | None = Field(None, description="One that is not saved, for its maker alone")
    filters: Filters | None = Field(None, description="Those that a widget or a block is under")

    @model_validator(mode="after")
    def _shows_one_thing(self) -> Self:
        if [self.dashboard_id, self.widget_id, self.block].count(None) != 2:
            raise ValueError("give one of dashboardId, widgetId and block")
        if self.dashboard_id is not None and self.filters:
            raise ValueError("a dashboard has its own filters")
        return self


class Draft:
    """A subscription with changes that have passed their checks, and are not stored yet."""

    def __init__(self, caller: Caller, subscription: Subscription, changes: SubscriptionChanges):
        self.caller, self.subscription = caller, subscription
        self.audience: tuple[list[Any], list[Group]] | None = None
        watched = subscription.condition, subscription.values
        self.changed = _apply(caller, subscription, changes)
        self.watches_other_rows = watched != (subscription.condition, subscription.values)
        if subscription.pk is None or changes.users is not None or changes.groups is not None:
            self._choose_audience(changes)

    @classmethod
    def new(cls, caller: Caller, given: NewSubscription) -> Self:
        Subscription.objects.require_room(caller, limit=conf.MAX_SUBSCRIPTIONS)
        if not replace(caller, token=None, is_vouched_for=False).is_admitted:
            message = _("Mail is computed with no token, so you need the permission %(name)s.")
            raise Refusal("not_permitted", message % {"name": USE_COPILOT}, 403)
        made = Subscription(user=caller.user, tenant=caller.tenant, language=caller.language)
        made.time_zone, made.root_url = caller.time_zone.key, caller.site_url + api_root()
        filters = given.filters
        if given.dashboard_id is not None:
            dashboards = Dashboard.objects.visible_to(caller)
            made.dashboard = get_object_or_404(dashboards, pk=given.dashboard_id)
        elif given.block:
            made.spec = given.block.as_json()
        else:
            made.widget = get_object_or_404(Widget.objects.visible_to(caller), pk=given.widget_id)
            if filters is None and given.values:
                filters = _filters_named(caller, made.widget, set(given.values))
        made.filters = [each.as_json() for each in filters or ()]
        made.first_title = given.block.title if given.block else made.title
        return cls(caller, made, given)

    def try_out(self) -> None:
        """Run an alert or a single block as its maker, since one that cannot work is refused."""
        subscription = self.subscription
        if subscription.pk and not self.watches_other_rows:
            return
        if subscription.condition:
            reports.run_alert(self.caller, subscription)
        elif not subscription.dashboard:
            [part] = reports.run_report(self.caller, subscription).parts
            if part.error:
                raise Refusal("invalid_source", part.error)

    def save(self) -> Subscription:
        subscription = self.subscription
        if "://" not in subscription.root_url:
            message = _("The site's address is not known here, so a mail could have no links.")
            raise Refusal("bad_request", message)
        with transaction.atomic(router.db_for_write(Subscription)):
            # Only what was changed, since a sender may be moving its next time on.
            subscription.save(update_fields=self.changed if subscription.pk else None)
            if self.audience:
                audience.set_audience(self.caller, subscription, *self.audience)
            if self.watches_other_rows:
                subscription.recipients.update(met=[], has_failure_told=False)
        return subscription

    def _choose_audience(self, changes: SubscriptionChanges) -> None:
        subscription, users, groups = self.subscription, changes.users, changes.groups
        if subscription.pk and users is None:
            users = list(
                subscription.recipients.filter(is_named=True).values_list("user", flat=True)
            )
        if subscription.pk and groups is None:
            groups = list(subscription.groups.values_list("pk", flat=True))
        self.audience = audience.checked_audience(
            self.caller, subscription, users or (), groups or ()
        )
        if self.audience != ([self.caller.user], []):
            self.caller.require(Feature.SHARE_DASHBOARDS)


def _apply(caller: Caller, subscription: Subscription, changes: SubscriptionChanges) -> list[str]:
    """Returns the names of the fields that it has set."""
    fields: dict[str, Any] = {}
    if changes.time_zone:
        localize(elsewhere := replace(caller), changes.time_zone)
        fields["time_zone"] = elsewhere.time_zone.key
    if changes.schedule:
        fields["schedule"] = changes.schedule.as_json()
    if changes.values is not None:
        fields["values"] = changes.model_dump(mode="json", include={"values"})["values"]
    if "condition" in changes.model_fields_set:
        fields["condition"] = changes.condition and changes.condition.as_json()
    timing = subscription.schedule, subscription.time_zone
    for name, value in fields.items():
        setattr(subscription, name, value)
    if subscription.condition and subscription.dashboard:
        raise Refusal("bad_request", _("An alert watches one widget, and not a whole dashboard."))
    reports.selections_of(caller, subscription)  # refuses a value that no filter takes
    if timing == (subscription.schedule, subscription.time_zone):
        return list(fields)
    schedule = Schedule.model_validate(subscription.schedule)
    subscription.next_at = schedule.next_after(timezone.now(), ZoneInfo(subscription.time_zone))
    return [*fields, "next_at"]


def _filters_named(caller: Caller, widget: Widget, names: set[str]) -> list[Filter]:
    """Those of the first dashboard that shows the widget and has them all."""
    for dashboard in Dashboard.objects.visible_to(caller).filter(placements__widget=widget):
        filters = [each for each in dashboard.load_filters() if each.name in names]
        if len(filters) == len(names):
            return filters
    return []
