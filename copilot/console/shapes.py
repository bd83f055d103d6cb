"""The console's figures as a client receives them."""

from datetime import date, datetime
from decimal import Decimal
from typing import Annotated, Any, NotRequired

from pydantic import Field, with_config
from typing_extensions import TypedDict

from mcp_tools.api import described_as

Dollars = Annotated[Decimal | None, Field(description="In US dollars; null if it is not known")]
PeriodJson = TypedDict("PeriodJson", {"from": date, "to": date})


class Paging(TypedDict):
    total: int
    page: int
    pages: int
    limit: int


class Page(Paging):
    rows: list[Any]


class TotalsJson(TypedDict):
    calls: int
    errors: int
    promptTokens: int
    completionTokens: int
    cacheReadTokens: int
    cacheWriteTokens: int
    totalTokens: int
    cost: Dollars
    estimatedCalls: int
    unpricedCalls: int
    meanLatencyMs: float | None


class HeadlineJson(TotalsJson):
    users: int


@with_config(extra="allow")
class UsageRowJson(TotalsJson):
    """Also has what `by` groups by, such as `userId` and `username`."""

    freeCalls: int


class UsagePageJson(PeriodJson, Paging):
    totals: TotalsJson
    rows: list[Annotated[dict[str, Any], described_as(UsageRowJson)]]


class ProviderRowJson(TypedDict):
    userId: int | str
    username: str
    tenant: str
    provider: str
    model: str
    selected: bool
    hasByokKey: bool
    hasOwnServer: bool
    consent: bool
    consentedAt: datetime | None
    consentWithdrawnAt: datetime | None
    updatedAt: datetime


class ProviderPageJson(Paging):
    rows: list[ProviderRowJson]


class FailoverJson(TypedDict):
    at: datetime
    fromModel: str
    toModel: str
    reason: str
    status: int | None


class ModelFailoversJson(TypedDict):
    model: str
    failovers: int
    lastAt: datetime


class CooldownJson(TypedDict):
    model: str
    reason: str
    until: datetime


class RotationJson(TypedDict):
    total: int
    failovers: list[FailoverJson]
    models: list[ModelFailoversJson]
    cooldowns: list[CooldownJson]


class SignalsJson(TypedDict):
    approved: int
    cancelled: int
    total: int


class ActionSignalsJson(SignalsJson):
    action: str


class MemoryCountsJson(TypedDict):
    learned: int
    saved: int
    archived: int
    users: int


class RatingCountsJson(TypedDict):
    up: int
    down: int


class LearningJson(TypedDict):
    signals: SignalsJson
    actions: list[ActionSignalsJson]
    memories: MemoryCountsJson
    ratings: RatingCountsJson


class SpentJson(TypedDict):
    calls: int
    tokens: int
    cost: Dollars


class AllowanceJson(TypedDict):
    used: int | Decimal
    limit: int | Decimal
    resetAt: datetime | None


class LimitJson(AllowanceJson):
    period: str
    metric: str
    action: str
    pooled: bool
    isDefault: bool
    percent: float
    label: str
    text: str


class OwnUsageJson(TypedDict):
    today: SpentJson
    month: SpentJson
    limits: list[LimitJson]
    free: AllowanceJson | None


class BudgetJson(LimitJson):
    who: str


class DefaultBudgetsJson(TypedDict):
    staff: int
    nonStaff: int
    nonStaffTogether: int


class BudgetsJson(TypedDict):
    defaults: DefaultBudgetsJson | None
    shared: list[BudgetJson]
    spentByUsers: list[BudgetJson]


class FreeLimitJson(TypedDict):
    copilotFreeDailyLimit: Annotated[int, Field(description="0 is unlimited")]


class SiteSettingsJson(FreeLimitJson):
    maintenanceMode: bool
    allowPublicSignup: bool


class SubscriptionsSectionJson(TypedDict):
    count: int
    senderIsIdle: bool
    delayed: int


class SectionsJson(TypedDict):
    subscriptions: NotRequired[SubscriptionsSectionJson]  # where `dashboards` is installed
    learning: LearningJson
    budgets: BudgetsJson


class OverviewJson(PeriodJson, FreeLimitJson, SectionsJson):
    usage: HeadlineJson
    today: HeadlineJson
    rotation: RotationJson
