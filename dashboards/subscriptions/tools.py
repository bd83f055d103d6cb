"""Proposing a subscription in the chat. It is for the user alone, and they decide on a card."""

from typing import Any
from zoneinfo import ZoneInfo

from django.db import router
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, pgettext
from pydantic import Field

from copilot.agent.model import ToolSpec
from copilot.agent.tools import ToolReply
from copilot.blocks import schemas
from copilot.blocks.results import find_result
from copilot.blocks.run import fitting_block, result_of
from copilot.blocks.spec import Shape, Spec, Title
from copilot.toolbox import ChatTool, Toolbox, chat_tool
from dashboards import conf
from dashboards.models import Dashboard, Subscription
from dashboards.subscriptions import audience, queue, reports
from dashboards.subscriptions.conditions import Condition
from dashboards.subscriptions.delivery import no_address_warning, schedule_in_words
from dashboards.subscriptions.editing import Draft, NewSubscription
from dashboards.subscriptions.schedules import Schedule, moment_in_words
from mcp_tools import Caller
from mcp_tools.errors import ToolError
from mcp_tools.features import Feature
from mcp_tools.runtime import in_database
from mcp_tools.tools.base import Call, Tool
from mcp_tools.tools.preview import CardField, Preview


class CardArguments(Shape):
    schedule: Schedule
    condition: Condition | None = None
    dashboard_id: int | None = Field(None, alias="dashboardId")
    block: Spec | None = None

    def draft(self, caller: Caller) -> Draft:
        if (self.dashboard_id is None) == (self.block is None):
            raise ToolError("Give a dashboardId or a block.", "invalid_arguments")
        return Draft.new(caller, NewSubscription.model_validate(self.as_json()))


class KeepSubscription(Tool):
    """What a subscription's card runs."""

    name = "subscribe"
    label = gettext_lazy("Subscribe")
    feature = Feature.SUBSCRIBE
    arguments = CardArguments

    def denial_reason(self, caller: Caller) -> str | None:
        return None if conf.is_enabled() else f"{conf.WIDGETS_ENABLED.name} is off"

    def preview(self, call: Call, arguments: CardArguments) -> Preview:
        caller, condition = call.caller, arguments.condition
        subscription = arguments.draft(caller).subscription
        next_at = moment_in_words(subscription.next_at, ZoneInfo(subscription.time_zone))
        address = audience.address_of(caller.user)
        watched = condition and condition.describe(caller, arguments.block)
        shown = {
            "what": (_("What"), subscription.title),
            "condition": (_("Condition"), watched),
            "schedule": (_("When"), schedule_in_words(subscription)),
            "next": (pgettext("mail", "Next"), next_at),
            "to": (pgettext("mail", "To"), address),
        }
        fields = [CardField(name, value, label) for name, (label, value) in shown.items() if value]
        effects = [
            _("You can change or stop it under Subscriptions, in My Dashboards."),
            None if address else no_address_warning(),
            queue.idle_warning(is_for_operator=caller.is_superuser),
        ]
        title = _("Alert me by e-mail") if condition else _("Send me this by e-mail")
        return Preview(title, fields, list(filter(None, effects)), is_undoable=None)

    def writes_to(self, caller: Caller) -> str:
        return router.db_for_write(Subscription)

    def run(self, call: Call, arguments: CardArguments) -> dict[str, Any]:
        subscription = arguments.draft(call.caller).save()
        return {"id": subscription.pk, "nextAt": subscription.next_at}


keep_subscription = KeepSubscription()


class SubscribeArguments(Schedule):
    dashboard: Title = ""
    title: Title = ""
    condition: Condition | None = None


@chat_tool
class Subscribe(ChatTool):
    name = keep_subscription.name
    description = (
        "Propose a scheduled e-mail of a dashboard (by title) or of the last result. "
        "A condition makes it an alert. Monday is 1."
    )
    label = gettext_lazy("Proposing a subscription")
    feature = keep_subscription.feature
    arguments = SubscribeArguments
    schema = schemas.object_of(
        "every",
        every=schemas.one_of("hour", "day", "week", "month"),
        weekday={"type": "integer"},
        day={"type": "integer"},
        **dict.fromkeys(["at", "dashboard", "title"], schemas.TEXT),
        condition=schemas.object_of(
            op=schemas.one_of("gt", "lt", "rows"), column=schemas.TEXT, value={"type": "number"}
        ),
    )

    def is_available(self, caller: Caller) -> bool:
        return caller.access.permits(keep_subscription)

    def spec(self) -> ToolSpec:
        return ToolSpec(self.name, self.description, self.schema)

    async def run(self, toolbox: Toolbox, arguments: SubscribeArguments) -> ToolReply:
        caller, condition = toolbox.caller, arguments.condition
        args: dict[str, Any] = {
            "schedule": arguments.model_dump(include=set(Schedule.model_fields), exclude_none=True),
            "condition": condition and condition.as_json(),
        }
        if arguments.dashboard:
            args["dashboardId"] = await in_database(_dashboard_titled, caller, arguments.dashboard)
        else:
            spec = await _spec_of(toolbox, arguments)
            if condition:
                condition.rows_meeting(await reports.watched(caller, spec, (), toolbox.origin))
            args["block"] = spec.as_json()
        return await toolbox.call_data_tool(self.name, args)


async def _spec_of(toolbox: Toolbox, arguments: SubscribeArguments) -> Spec:
    """As it was shown in this turn, or else in the type that suits its rows."""
    source, kept = find_result(toolbox, None)
    caller = toolbox.caller
    shown = [block for block in toolbox.blocks if block.get("source") == source.as_json()]
    if not shown:
        rows = kept.result if kept else await result_of(caller, source, origin=toolbox.origin)
        shown = [await in_database(fitting_block, caller, source, rows)]
    title = arguments.title or shown[-1]["title"] or shown[-1].get("reading", "")[:200]
    return Spec.model_validate(shown[-1] | {"title": title})


def _dashboard_titled(caller: Caller, title: str) -> int:
    titles = dict(Dashboard.objects.visible_to(caller).order_by("pk").values_list("pk", "title"))
    found = [key for key, each in titles.items() if each.casefold() == title.casefold()]
    if len(found) == 1:
        return found[0]
    if found:
        message = _("Several dashboards have this title. Subscribe from the menu of the right one.")
        raise ToolError(message, "invalid_arguments")
    message = _("There is no dashboard with this title. The titles are: %(titles)s.")
    raise ToolError(message % {"titles": ", ".join(list(titles.values())[:50])}, "not_found")
