import secrets
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, Self, TypeVar

from django.conf import settings
from django.contrib.auth.models import Group
from django.db import models
from django.db.models import F, Q
from django.utils import timezone
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _
from pydantic import TypeAdapter, ValidationError

from copilot.blocks.filters import Filter, Filters
from copilot.blocks.spec import Source, Spec
from dashboards import conf
from dashboards.shapes import (
    FavoriteJson,
    PlacementJson,
    WidgetJson,
)
from mcp_tools import Caller
from mcp_tools.errors import Refusal, describe_invalid
from mcp_tools.setting import Setting

Row = TypeVar("Row", bound=models.Model)
_FILTERS: TypeAdapter[list[Filter]] = TypeAdapter(Filters)


def load_spec(stored: Any) -> Spec:
    try:
        return Spec.model_validate(stored)
    except ValidationError as error:
        message = gettext("This was saved in a form that cannot be read: %(problem)s")
        raise Refusal("invalid_spec", message % {"problem": describe_invalid(error)}) from None


class OwnedQuerySet(models.QuerySet[Row]):
    def of(self, caller: Caller) -> Self:
        return self.filter(user=caller.user, tenant=caller.tenant)

    def require_room(
        self, caller: Caller, more: int = 1, limit: Setting[int] = conf.MAX_SAVED_ITEMS
    ) -> None:
        if self.of(caller).count() + more > limit.get():
            message = gettext("You can keep %(limit)d %(things)s (%(setting)s). Delete some first.")
            things = self.model._meta.verbose_name_plural
            values = {"limit": limit.get(), "things": things, "setting": limit.name}
            raise Refusal("too_many", message % values)

    def create_for(self, caller: Caller, **fields: Any) -> Row:
        return self.create(user=caller.user, tenant=caller.tenant, **fields)


class DashboardQuerySet(OwnedQuerySet["Dashboard"]):
    def visible_to(self, caller: Caller) -> Self:
        groups = [group.pk for group in caller.groups]
        shares = Share.objects.filter(Q(user=caller.user) | Q(group__in=groups))
        is_shared = Q(pk__in=shares.values("dashboard"))
        return self.filter(Q(user=caller.user) | is_shared, tenant=caller.tenant)

    def mark_changed(self) -> int:
        return self.update(version=F("version") + 1, updated_at=timezone.now())

    def home_of(self, caller: Caller) -> "Dashboard | None":
        chosen = Home.objects.of(caller).values("dashboard")
        return self.visible_to(caller).filter(pk__in=chosen).first()


class WidgetQuerySet(OwnedQuerySet["Widget"]):
    def visible_to(self, caller: Caller) -> Self:
        placements = Placement.objects.filter(dashboard__in=Dashboard.objects.visible_to(caller))
        is_shown = Q(pk__in=placements.values("widget"))
        return self.filter(Q(user=caller.user) | is_shown, tenant=caller.tenant)


class InTenant(models.Model):
    tenant = models.CharField(max_length=255, blank=True)

    class Meta:
        abstract = True
        default_permissions = ()


class SavedSpec(InTenant):
    """What a block is made from, and never its rows."""

    spec = models.JSONField()
    created_at = models.DateTimeField(default=timezone.now)

    class Meta(InTenant.Meta):
        abstract = True

    def __str__(self) -> str:
        return self.title

    @property
    def title(self) -> str:
        return str(self.spec.get("title", ""))

    def load(self) -> Spec:
        return load_spec(self.spec)

    def as_json(self) -> WidgetJson:
        return {"id": self.pk, "title": self.title, "type": self.spec.get("type")}


class Favorite(SavedSpec):
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    note = models.TextField(blank=True)

    objects = OwnedQuerySet["Favorite"].as_manager()

    class Meta(SavedSpec.Meta):
        verbose_name = _("favourite")
        verbose_name_plural = _("favourites")

    def as_json(self) -> FavoriteJson:
        return {**super().as_json(), "note": self.note, "block": self.spec}


class Widget(SavedSpec):
    # Null on a shared dashboard whose owner's account has gone.
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")

    objects = WidgetQuerySet.as_manager()

    class Meta(SavedSpec.Meta):
        verbose_name = _("widget")
        verbose_name_plural = _("widgets")


class Dashboard(InTenant):
    user = models.ForeignKey(
        settings.AUTH_USER_MODEL,
        models.SET_NULL,
        null=True,
        related_name="+",
        verbose_name=_("owner"),
    )
    title = models.CharField(_("title"), max_length=200)
    filters = models.JSONField(_("filters"), default=list)
    version = models.PositiveIntegerField(default=1, editable=False)  # rises with each change
    updated_at = models.DateTimeField(_("changed at"), default=timezone.now)

    objects = DashboardQuerySet.as_manager()

    class Meta:
        verbose_name = _("dashboard")
        verbose_name_plural = _("dashboards")
        default_permissions = ("view", "delete")

    def __str__(self) -> str:
        return self.title

    def load_filters(self) -> list[Filter]:
        return _FILTERS.validate_python(self.filters)

    def widgets(self) -> list[Widget]:
        return [placement.widget for placement in self.placements.select_related("widget")]

    def sources(self) -> Iterator[Source]:
        """Those of its widgets and filters that can still be read."""
        for widget in self.widgets():
            with suppress(Refusal):
                yield widget.load().source
        yield from (each.source for each in self.load_filters() if each.source)

    def is_owned_by(self, caller: Caller) -> bool:
        return bool(self.user_id == caller.user.pk)


class Placement(InTenant):
    dashboard = models.ForeignKey(Dashboard, models.CASCADE, related_name="placements")
    widget = models.ForeignKey(Widget, models.CASCADE, related_name="placements")
    x = models.PositiveSmallIntegerField()
    y = models.PositiveSmallIntegerField()
    w = models.PositiveSmallIntegerField()
    h = models.PositiveSmallIntegerField()

    class Meta(InTenant.Meta):
        verbose_name = _("placed widget")
        verbose_name_plural = _("placed widgets")
        ordering = ["pk"]
        constraints = [
            models.UniqueConstraint(fields=["dashboard", "widget"], name="copilot_placed_once")
        ]

    def __str__(self) -> str:
        return f"{self.w}x{self.h} at {self.x}, {self.y}"

    def as_json(self) -> PlacementJson:
        return {"widgetId": self.widget_id, "x": self.x, "y": self.y, "w": self.w, "h": self.h}


class Share(InTenant):
    """Lets a user, or a group's members, view a dashboard."""

    dashboard = models.ForeignKey(Dashboard, models.CASCADE, related_name="shares")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, null=True, related_name="+")
    group = models.ForeignKey(Group, models.CASCADE, null=True, related_name="+")

    class Meta(InTenant.Meta):
        verbose_name = _("dashboard share")
        verbose_name_plural = _("dashboard shares")
        constraints = [
            models.CheckConstraint(
                condition=Q(user=None) ^ Q(group=None), name="copilot_share_has_one_target"
            )
        ]

    def __str__(self) -> str:
        return str(self.user or self.group)


class Home(InTenant):
    """The dashboard that a user has chosen for their start page."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    dashboard = models.ForeignKey(Dashboard, models.CASCADE, related_name="+")

    objects = OwnedQuerySet["Home"].as_manager()

    class Meta(InTenant.Meta):
        verbose_name = _("home dashboard")
        verbose_name_plural = _("home dashboards")
        constraints = [models.UniqueConstraint(fields=["user", "tenant"], name="copilot_one_home")]

    def __str__(self) -> str:
        return str(self.dashboard)


class MyDashboards(Dashboard):
    """Gives the page its place in the admin."""

    class Meta:
        proxy = True
        verbose_name = verbose_name_plural = _("My Dashboards")
        default_permissions = ()


class Subscription(InTenant):
    """A dashboard, a widget or a block of its own, sent on a schedule. It stores no rows."""

    user = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.CASCADE, related_name="+", verbose_name=_("owner")
    )
    dashboard = models.ForeignKey(Dashboard, models.CASCADE, null=True, related_name="+")
    # An alert outlives its widget, so that its owner is told why it has gone quiet.
    widget = models.ForeignKey(Widget, models.SET_NULL, null=True, related_name="+")
    spec = models.JSONField(null=True)  # of a block that was never saved as a widget
    first_title = models.CharField(max_length=200, blank=True)
    filters = models.JSONField(default=list)  # of a widget or a block; a dashboard has its own
    values = models.JSONField(default=dict)
    condition = models.JSONField(null=True)
    groups = models.ManyToManyField(Group, related_name="+")
    schedule = models.JSONField(default=dict)
    time_zone = models.CharField(_("time zone"), max_length=64, default="UTC")
    language = models.CharField(max_length=35, default="en")
    root_url = models.TextField()  # where `copilot.urls` was when it was made
    created_at = models.DateTimeField(default=timezone.now)
    next_at = models.DateTimeField(_("next time"), db_index=True)
    # The due time for which the owner was last told of a failure, and whose failure that was.
    told_for = models.DateTimeField(null=True)
    told_of = models.BigIntegerField(null=True)

    objects = OwnedQuerySet["Subscription"].as_manager()

    class Meta:
        verbose_name = _("subscription")
        verbose_name_plural = _("subscriptions")
        default_permissions = ("view", "delete")

    def __str__(self) -> str:
        return self.title

    @property
    def title(self) -> str:
        shown = self.dashboard or self.widget
        return (shown.title if shown else self.first_title) or gettext("Untitled")

    def load_filters(self) -> list[Filter]:
        return _FILTERS.validate_python((self.dashboard or self).filters)

    def is_owned_by(self, caller: Caller) -> bool:
        return bool(self.user_id == caller.user.pk)


def new_stop_key() -> str:
    return secrets.token_urlsafe(18)


class Recipient(InTenant):
    """One user's place in a subscription, which is also their place in the queue."""

    class Outcome(models.TextChoices):
        SENT = "sent", _("sent")
        INCOMPLETE = "incomplete", _("sent, but a widget failed")
        QUIET = "quiet", _("checked, with nothing new")
        DELAYED = "delayed", _("delayed, and will be tried again")
        FAILED = "failed", _("could not be computed")
        NO_ACCESS = "no_access", _("not sent, for lack of access")
        NO_ADDRESS = "no_address", _("not sent, for lack of an e-mail address")
        REJECTED = "rejected", _("refused by the mail server")
        OVER_LIMIT = "over_limit", _("not sent, since there are too many recipients")

    subscription = models.ForeignKey(Subscription, models.CASCADE, related_name="recipients")
    user = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.CASCADE, related_name="+", verbose_name=_("user")
    )
    is_named = models.BooleanField(default=False)  # and not only a member of one of its groups
    accepted_at = models.DateTimeField(_("accepted at"), null=True)
    stopped_at = models.DateTimeField(_("stopped at"), null=True)
    stop_key = models.CharField(max_length=32, unique=True, default=new_stop_key)
    # The time for which a mail is owed. A later one replaces it, so an outage leaves one mail.
    due_at = models.DateTimeField(null=True, db_index=True)
    # Until then a sender is at work on it, or it waits to be tried again.
    busy_until = models.DateTimeField(default=timezone.now)
    attempts = models.PositiveIntegerField(default=0)
    met = models.JSONField(default=list)  # digests of the rows that met an alert's condition
    has_failure_told = models.BooleanField(default=False)
    outcome = models.CharField(_("last outcome"), max_length=16, choices=Outcome, blank=True)
    last_at = models.DateTimeField(_("last time"), null=True)

    class Meta(InTenant.Meta):
        verbose_name = _("recipient")
        verbose_name_plural = _("recipients")
        constraints = [
            models.UniqueConstraint(fields=["subscription", "user"], name="copilot_one_recipient")
        ]

    def __str__(self) -> str:
        return str(self.user)


class LastLocale(InTenant):
    """The language and the time zone that a user last used, for their mail."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    language = models.CharField(max_length=35, blank=True)
    time_zone = models.CharField(max_length=64, blank=True)

    objects = OwnedQuerySet["LastLocale"].as_manager()

    class Meta(InTenant.Meta):
        verbose_name = _("language and time zone")
        verbose_name_plural = _("languages and time zones")
        constraints = [
            models.UniqueConstraint(fields=["user", "tenant"], name="copilot_one_locale")
        ]

    def __str__(self) -> str:
        return f"{self.language} {self.time_zone}"


class SenderRun(models.Model):
    """Its one row says when `send_subscriptions` last ran."""

    at = models.DateTimeField()

    class Meta:
        verbose_name = _("run of the sender")
        verbose_name_plural = _("runs of the sender")
        default_permissions = ()

    def __str__(self) -> str:
        return str(self.at)
