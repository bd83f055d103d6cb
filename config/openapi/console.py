"""What the operators' routes answer."""

from datetime import date
from typing import Literal

from pydantic import Field

from config.openapi.answers import Limit
from config.openapi.events import Moment
from mcp_tools.api import Body


class Totals(Body):
    calls: int
    errors: int
    prompt_tokens: int
    completion_tokens: int
    cache_read_tokens: int
    cache_write_tokens: int
    total_tokens: int
    cost: str | None
    estimated_calls: int
    unpriced_calls: int
    mean_latency_ms: float | None


class Headline(Totals):
    users: int


class UsageRow(Totals, extra="allow"):
    """Also has what `by` groups by, such as `userId` and `username`."""

    free_calls: int


class Period(Body):
    first: date = Field(alias="from")
    last: date = Field(alias="to")


class Page(Body):
    total: int
    page: int
    pages: int
    limit: int


class UsagePage(Period, Page):
    totals: Totals
    rows: list[UsageRow]


class ProviderRow(Body):
    user_id: int | str
    username: str
    tenant: str
    provider: str
    model: str
    selected: bool
    has_byok_key: bool
    has_own_server: bool
    consent: bool
    consented_at: Moment | None
    consent_withdrawn_at: Moment | None
    updated_at: Moment


class ProviderPage(Page):
    rows: list[ProviderRow]


class Failover(Body):
    at: Moment
    from_model: str
    to_model: str
    reason: str
    status: int | None


class ModelFailovers(Body):
    model: str
    failovers: int
    last_at: Moment


class Cooldown(Body):
    model: str
    reason: str
    until: Moment


class Rotation(Body):
    total: int
    failovers: list[Failover]
    models: list[ModelFailovers]
    cooldowns: list[Cooldown]


class Signals(Body):
    approved: int
    cancelled: int
    total: int


class ActionSignals(Signals):
    action: str


class Learning(Body):
    signals: Signals
    actions: list[ActionSignals]
    memories: dict[Literal["learned", "saved", "archived", "users"], int]
    ratings: dict[Literal["up", "down"], int]


class FreeLimit(Body):
    copilot_free_daily_limit: int = Field(description="0 is unlimited")


class SiteSettings(FreeLimit):
    maintenance_mode: bool
    allow_public_signup: bool


class Budget(Limit):
    who: str


class DefaultBudgets(Body):
    staff: int
    non_staff: int
    non_staff_together: int


class Budgets(Body):
    defaults: DefaultBudgets | None
    shared: list[Budget]
    spent_by_users: list[Budget]


class Overview(Period, FreeLimit):
    usage: Headline
    today: Headline
    rotation: Rotation
    learning: Learning
    budgets: Budgets


class Readiness(Body):
    ready: bool
    checks: dict[str, Literal["ok", "degraded", "failed", "unused"]]


class OutsideTool(Body):
    name: str
    description: str


class McpServer(Body):
    id: int
    name: str
    namespace: str
    url: str
    transport: Literal["http", "sse"]
    enabled: bool
    has_auth_header: bool
    is_hidden: bool = Field(description="The server from the settings has the same URL")
    read_only_tools: list[str]
    tools: list[OutsideTool]
    error: str | None = Field(description="Why it did not list its tools")
    listed_at: Moment | None


class TestedMcpServer(McpServer):
    ok: bool


class McpServers(Body):
    servers: list[McpServer]
