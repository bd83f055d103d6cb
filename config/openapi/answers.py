"""What the routes of a user answer."""

from typing import Any, Literal

from pydantic import BaseModel, Field

from config.openapi.events import (
    BlockOrError,
    Chip,
    DataBlock,
    Event,
    Moment,
    OfferedFilter,
    Option,
    RenderedWidget,
)
from copilot.blocks.filters import Filter
from copilot.blocks.spec import DataType, Spec
from mcp_tools.api import Body
from mcp_tools.features import Feature


class Error(Body):
    error: str = Field(description="A code, such as `not_found`")
    message: str = Field(description="For people, in the user's language")
    retry_after: int | None = Field(None, description="In seconds")


class Ok(Body):
    ok: bool


class Session(Body):
    token: str
    expires_at: Moment


class Tool(BaseModel):
    name: str
    description: str
    input_schema: dict[str, Any]


class Tools(Body):
    tools: list[Tool]


class ToolOutcome(Ok):
    result: Any = Field(description="The tool's; `{error, message}`; or `{confirm}`, with a card")
    ms: int


class ConversationSummary(Body):
    id: str
    title: str
    archived: bool
    updated_at: Moment


class Conversations(Body):
    conversations: list[ConversationSummary]
    next: str | None = Field(description="The `cursor` of the next page")


class Turn(Body):
    turn_id: str
    message: str
    attachments: list[str]
    created_at: Moment
    events: list[Event]
    rating: Literal["up", "down"] | None = None


class Conversation(ConversationSummary):
    transcript: list[Turn]
    next: str | None = Field(description="The `cursor` of the turns before these")


class Stopped(Body):
    stopped: bool


class Attachment(Body):
    id: str


class Section(Body):
    key: str
    title: str
    description: str
    starters: list[Chip]


class ImageLimits(Body):
    max: int
    refusal: str


class Capabilities(Body):
    name: str
    page: str | None
    starters: list[Chip]
    sections: list[Section]
    notice: str | None
    images: ImageLimits
    can_suggest: bool
    mcp_servers_url: str | None


class Features(Body):
    features: list[Feature]


class Suggestions(Body):
    chips: list[Chip]
    is_written: bool


class OneBlock(Body):
    block: DataBlock


class Labelled(Body):
    name: str
    label: str


class Models(Body):
    models: list[Labelled]


class GroupingField(Labelled):
    section: str = ""
    type: str = ""
    choices: list[Any] = []


class ModelCatalog(Labelled):
    time_field: str | None
    measures: list[Labelled]
    fields: list[GroupingField]
    buckets: list[str]


class BlockResults(Body):
    results: list[BlockOrError]


class Widget(Body):
    id: int
    title: str
    type: DataType


class Widgets(Body):
    widgets: list[Widget]


class WidgetBlock(OneBlock):
    id: int


class Favorite(Widget):
    note: str
    block: Spec


class Favorites(Body):
    favorites: list[Favorite]


class Placement(Body):
    widget_id: int
    x: int
    y: int
    w: int
    h: int


class Dashboard(Body):
    id: int
    version: int
    title: str
    layout: list[Placement]
    widgets: list[Widget]
    filters: list[Filter]
    is_home: bool
    can_edit: bool
    is_shared: bool
    owner: str | None


class Dashboards(Body):
    dashboards: list[Dashboard]


class Choices(Body):
    choices: list[Option]
    truncated: bool


class FilterField(Body):
    field: str
    target: str
    group: str
    label: str
    kind: str
    types: list[str]


class FilterFields(Body):
    fields: list[FilterField]


class Rendering(Body):
    widgets: list[RenderedWidget]
    filters: list[OfferedFilter]


class Target(Body):
    id: int | str
    name: str


class Targets(Body):
    users: list[Target]
    groups: list[Target]


class FoundTargets(Targets):
    truncated: bool


class Share(Body):
    users: list[int | str]
    groups: list[int | str]
    named: Targets


class SavedProvider(Body):
    model: str
    base_url: str
    has_byok_key: bool
    consent: bool
    consented_at: Moment | None


class OfferedProvider(Body):
    id: str
    label: str
    url: str
    needs_consent: bool
    has_server_key: bool
    can_use_server_key: bool
    key_kind: Literal["apiKey", "authJson"] | None
    accepts_base_url: bool
    default_model: str
    saved: SavedProvider | None
    groups: list[dict[str, Any]] = Field(description="Its models, grouped for a picker")


class DefaultProvider(Body):
    provider: str
    label: str
    model: str


class ProviderConfig(SavedProvider):
    provider: str
    needs_consent: bool
    is_default: bool
    default: DefaultProvider | None
    allow_byok: bool
    providers: list[OfferedProvider]


class Memory(Body):
    id: str
    text: str
    source: Literal["learned", "saved"]
    created_at: Moment


class Memories(Body):
    memories: list[Memory]


class Spent(Body):
    calls: int
    tokens: int
    cost: str | None = Field(description="In US dollars; null if it is not known")


class Allowance(Body):
    used: int | str
    limit: int | str
    reset_at: Moment | None


class Limit(Allowance):
    period: str
    metric: str
    action: str
    pooled: bool
    is_default: bool
    percent: float
    label: str
    text: str


class OwnUsage(Body):
    today: Spent
    month: Spent
    limits: list[Limit]
    free: Allowance | None


class ProjectPass(BaseModel):
    token: str
    expires_in: int


class RpcMessage(BaseModel):
    """JSON-RPC, as the Model Context Protocol uses it."""

    jsonrpc: Literal["2.0"]
    id: int | str | None = None
    method: str = ""
    params: dict[str, Any] = {}
    result: dict[str, Any] = {}
    error: dict[str, Any] = {}


class AgUiMessage(Body):
    id: str
    role: str
    content: Any = None


class AgUiRun(Body):
    """The `RunAgentInput` of AG-UI 1.0. The history is the server's, and not the client's."""

    thread_id: str
    run_id: str
    messages: list[AgUiMessage]
    tools: list[dict[str, Any]] = []
    context: list[dict[str, Any]] = []
    resume: list[dict[str, Any]] = []
    forwarded_props: Any = None
