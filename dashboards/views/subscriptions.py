from dataclasses import replace

from django.http import Http404, HttpResponse
from django.utils import timezone
from django.utils.translation import gettext as _
from pydantic import Field, Json
from rest_framework.request import Request
from typing_extensions import TypedDict

from dashboards.models import Subscription
from dashboards.shapes import SubscriptionJson
from dashboards.subscriptions import audience, listing, queue
from dashboards.subscriptions.delivery import Delivery, no_address_warning
from dashboards.subscriptions.editing import Draft, NewSubscription, SubscriptionChanges
from dashboards.subscriptions.locales import caller_for
from dashboards.subscriptions.schedules import Schedule, moment_in_words
from dashboards.views.base import SavedView
from mcp_tools.api import Body, JsonAnswer, json_response, operation
from mcp_tools.errors import Refusal
from mcp_tools.features import Feature


class SubscriptionsJson(TypedDict):
    subscriptions: list[SubscriptionJson]
    warnings: list[str]


class SavedSubscriptionJson(SubscriptionJson):
    warnings: list[str]


class NextQuery(Body):
    schedule: Json[Schedule]
    zone: str | None = Field(None, max_length=64, description="By default the caller's")


class NextJson(TypedDict):
    next: str
    userId: int | str
    address: str
    warnings: list[str]


class SentJson(TypedDict):
    sentTo: str


class BaseSubscriptionView(SavedView):
    tag = "Subscriptions"
    feature: Feature | None = Feature.SUBSCRIBE

    def visible(self, id: int) -> Subscription:
        for subscription in listing.visible_to(self.caller, pk=id):
            return subscription
        raise Http404

    def owned(self, id: int) -> Subscription:
        subscription = self.visible(id)
        if not subscription.is_owned_by(self.caller):
            message = _("Only its owner can change a subscription. You can stop it for yourself.")
            raise Refusal("not_permitted", message, 403)
        return subscription

    def opened(self, subscription: Subscription) -> Subscription:
        if not audience.can_open(self.caller, subscription):
            raise Refusal("not_permitted", _("You can no longer open what this shows."), 403)
        return subscription

    def warnings(self) -> list[str]:
        has_address = audience.address_of(self.caller.user)
        idle = queue.idle_warning(is_for_operator=self.caller.is_superuser)
        return list(filter(None, [idle, "" if has_address else no_address_warning()]))

    def respond(self, subscription: Subscription) -> JsonAnswer[SavedSubscriptionJson]:
        described = listing.describe(self.caller, subscription)
        return json_response({**described, "warnings": self.warnings()})

    def save(self, draft: Draft) -> JsonAnswer[SavedSubscriptionJson]:
        draft.try_out()
        return self.respond(draft.save())


class SubscriptionsView(BaseSubscriptionView):
    @operation("listSubscriptions")
    def get(self, request: Request) -> JsonAnswer[SubscriptionsJson]:
        """The user's subscriptions and those addressed to them, newest first."""
        found = [listing.describe(self.caller, each) for each in listing.visible_to(self.caller)]
        return json_response({"subscriptions": found, "warnings": self.warnings()})

    @operation(
        "subscribe", body=NewSubscription, example={"dashboardId": 1, "schedule": {"every": "week"}}
    )
    def post(self, request: Request) -> JsonAnswer[SavedSubscriptionJson]:
        """Have a dashboard or a widget mailed on a schedule, or when a condition turns true."""
        return self.save(Draft.new(self.caller, self.parse(NewSubscription)))


class NextView(BaseSubscriptionView):
    @operation("previewSchedule", query=NextQuery)
    def get(self, request: Request) -> JsonAnswer[NextJson]:
        """When a schedule would next be due, in words, and what would keep its mail away."""
        query = self.parse_query(NextQuery)
        self.localize(query.zone)
        user, zone = self.caller.user, self.caller.time_zone
        next_at = query.schedule.next_after(timezone.now(), zone)
        return json_response(
            {
                "next": moment_in_words(next_at, zone),
                "userId": user.pk,
                "address": audience.address_of(user),
                "warnings": self.warnings(),
            }
        )


class SubscriptionView(BaseSubscriptionView):
    @operation("updateSubscription", body=SubscriptionChanges)
    def patch(self, request: Request, id: int) -> JsonAnswer[SavedSubscriptionJson]:
        """Replace the given parts."""
        subscription = self.opened(self.owned(id))
        return self.save(Draft(self.caller, subscription, self.parse(SubscriptionChanges)))

    @operation("deleteSubscription", status=204)
    def delete(self, request: Request, id: int) -> HttpResponse:
        """End it for every recipient."""
        self.owned(id).delete()
        return HttpResponse(status=204)


class SendView(BaseSubscriptionView):
    feature = None  # what others have set up needs none

    @operation("sendSubscription")
    def post(self, request: Request, id: int) -> JsonAnswer[SentJson]:
        """Send it now, to the caller alone."""
        subscription = self.opened(self.visible(id))
        if subscription.is_owned_by(self.caller):
            self.caller.require(Feature.SUBSCRIBE)
        usual = caller_for(self.caller.user, subscription)
        self.localize(usual.time_zone.key, usual.language)
        caller = replace(self.caller, entrance=usual.entrance)
        Delivery(caller, audience.place_of(caller, subscription)).send_now()
        return json_response({"sentTo": audience.address_of(caller.user)})


class AcceptView(BaseSubscriptionView):
    feature = None

    @operation("acceptSubscription")
    def post(self, request: Request, id: int) -> JsonAnswer[SavedSubscriptionJson]:
        """Accept one that is addressed to the user, or start it again after a stop."""
        audience.accept(self.caller, subscription := self.visible(id))
        return self.respond(subscription)


class StopView(BaseSubscriptionView):
    feature = None

    @operation("stopSubscription")
    def post(self, request: Request, id: int) -> JsonAnswer[SavedSubscriptionJson]:
        """Stop it for the user alone."""
        audience.stop(audience.place_of(self.caller, subscription := self.visible(id)))
        return self.respond(subscription)
