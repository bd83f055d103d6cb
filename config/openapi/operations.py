"""Every operation, by its route's name and its method. A route that is not here fails to build."""

from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel

from config.openapi import answers, console, events
from copilot.api.preferences import WhichProvider
from copilot.providers.wire.gateway import Pass
from copilot.transports import conversations
from dashboards.views import dashboards

Shape = type[BaseModel]


@dataclass(frozen=True)
class Operation:
    id: str
    summary: str
    answer: Shape | str | None = None  # a string is the media type of a file
    events: Shape | None = None
    status: int = 200
    # These two stand in for what the view declares.
    body: Shape | None = None
    query: Shape | None = None
    takes_file: bool = False
    form_fields: tuple[str, ...] = ()  # optional, and all text
    example: Any = None


class ConversationChanges(conversations.Changes):
    pass


class DashboardChanges(dashboards.Changes):
    pass


Op = Operation
SPEC = {"type": "kpis", "title": "The answer", "sql": "SELECT 42 AS answer"}
HTML = "text/html"

CHAT = {
    "POST chat": Op(
        "chat",
        "Send a message, or decide on a card",
        events=events.Event,
        example={"message": "Who owes us most?", "conversationId": "1"},
    ),
    "GET events": Op("rejoin", "Rejoin the latest turn", events=events.Event),
    "POST stop": Op("stop", "Stop the running turn", answers.Stopped),
    "GET socket": Op("openSocket", "The chat over a WebSocket; see docs/http-api.md", status=101),
    "GET conversations": Op("listConversations", "List or search them", answers.Conversations),
    "GET conversation": Op("getConversation", "Read a transcript", answers.Conversation),
    "PATCH conversation": Op(
        "updateConversation",
        "Rename or archive it",
        answers.ConversationSummary,
        body=ConversationChanges,
    ),
    "DELETE conversation": Op("deleteConversation", "Delete a conversation", status=204),
    "POST attachments": Op("uploadImage", "Upload one image", answers.Attachment, takes_file=True),
    "GET attachment": Op("getImage", "Download an image", "image/*"),
    "GET features": Op("listFeatures", "The features that the user has", answers.Features),
    "GET capabilities": Op("getCapabilities", "What the user can ask", answers.Capabilities),
    "POST suggestions": Op("suggest", "Questions that suit a page", answers.Suggestions),
    "POST ag-ui": Op(
        "runAgUi",
        "The same turn, as AG-UI 1.0",
        events=events.AgUiEvent,
        body=answers.AgUiRun,
        example={
            "threadId": "2",
            "runId": "run-1",
            "messages": [{"id": "m1", "role": "user", "content": "Hello"}],
        },
    ),
}

TOOLS = {
    "GET tools": Op("listTools", "The user's tools", answers.Tools),
    "POST tool-call": Op(
        "callTool",
        "Run a tool; a failure is a 200 too",
        answers.ToolOutcome,
        example={"name": "query_db", "args": {"sql": "SELECT 42"}},
    ),
    "POST mcp": Op(
        "mcp",
        "The MCP server: stateless Streamable HTTP",
        answers.RpcMessage,
        body=answers.RpcMessage,
        example={"jsonrpc": "2.0", "id": 1, "method": "tools/list"},
    ),
    "POST run-block": Op("runBlock", "Run a spec", answers.OneBlock, example={"block": SPEC}),
    "POST run-blocks": Op(
        "runBlocks", "Run several specs", answers.BlockResults, example={"blocks": [SPEC]}
    ),
    "POST filter-choices": Op(
        "findChoices",
        "Search a list filter's choices",
        answers.Choices,
        example={"filter": {"name": "n", "type": "select", "sql": "SELECT 42"}, "search": "4"},
    ),
    "POST export-block": Op("exportBlock", "Export a spec", "text/csv", example={"block": SPEC}),
    "GET block-models": Op("listModels", "The models that the user can ask about", answers.Models),
    "GET block-model": Op("describeModel", "A model's figures and fields", answers.ModelCatalog),
}

DASHBOARDS = {
    "GET favorites": Op("listFavorites", "The user's favourites", answers.Favorites),
    "POST favorites": Op(
        "addFavorite", "Keep a block", answers.Favorite, example={"title": "Mine", "block": SPEC}
    ),
    "DELETE favorite": Op("deleteFavorite", "Delete a favourite", status=204),
    "POST favorite-run": Op("runFavorite", "Run a favourite", events=events.Event),
    "POST favorite-allow-repeats": Op(
        "allowFavoriteRepeats", "Confirm that its SQL is meant to repeat rows", answers.Favorite
    ),
    "GET widgets": Op("listWidgets", "The user's widgets", answers.Widgets),
    "POST widgets": Op("addWidget", "Save a spec as a widget", answers.Widget, example=SPEC),
    "PATCH widget": Op("updateWidget", "Change parts of its spec", answers.Widget),
    "DELETE widget": Op("deleteWidget", "Delete a widget", status=204),
    "GET widget-render": Op("renderWidget", "Run a widget", answers.WidgetBlock),
    "POST widget-allow-repeats": Op(
        "allowWidgetRepeats", "Confirm that its SQL is meant to repeat rows", answers.Widget
    ),
    "GET dashboards": Op("listDashboards", "Own and shared dashboards", answers.Dashboards),
    "POST dashboards": Op(
        "addDashboard", "Create a dashboard", answers.Dashboard, example={"title": "Sales"}
    ),
    "GET dashboard": Op("getDashboard", "Its layout and filters", answers.Dashboard),
    "PATCH dashboard": Op(
        "updateDashboard", "Change a dashboard", answers.Dashboard, body=DashboardChanges
    ),
    "DELETE dashboard": Op("deleteDashboard", "Delete a dashboard", status=204),
    "GET dashboard-render": Op(
        "renderDashboard", "Run its widgets", answers.Rendering, events.RenderEvent
    ),
    "GET dashboard-choices": Op(
        "findDashboardChoices", "Search a list filter's choices", answers.Choices
    ),
    "GET dashboard-fields": Op(
        "listFilterFields", "The fields that filters can name", answers.FilterFields
    ),
    "POST dashboard-widgets": Op("pin", "Add a spec to it", answers.Widget, example=SPEC),
    "POST dashboard-duplicate": Op("duplicateDashboard", "Copy it", answers.Dashboard),
    "POST dashboard-home": Op("setHome", "Make it the home dashboard", answers.Dashboard),
    "DELETE dashboard-home": Op("unsetHome", "Stop it being the home dashboard", status=204),
    "GET dashboard-share": Op("getShare", "Who may view it", answers.Share),
    "PUT dashboard-share": Op("share", "Replace who may view it", answers.Share),
    "GET share-targets": Op("findShareTargets", "Whom one may share with", answers.FoundTargets),
}

ACCOUNT = {
    "GET provider-config": Op("getProvider", "Who answers this user", answers.ProviderConfig),
    "PUT provider-config": Op(
        "chooseProvider", "Choose a provider", answers.ProviderConfig, example={"provider": None}
    ),
    "DELETE provider-config": Op(
        "forgetProvider", "Forget a provider's key", answers.ProviderConfig, query=WhichProvider
    ),
    "POST feedback": Op(
        "sendFeedback",
        "Rate an answer, or report a decision",
        answers.Ok,
        example={"action": "crm.close_deal", "outcome": "approved"},
    ),
    "GET memories": Op("listMemories", "The user's memories", answers.Memories),
    "DELETE memory": Op("deleteMemory", "Forget one", status=204),
    "GET usage": Op("getOwnUsage", "The user's usage and limits", answers.OwnUsage),
}

OPERATORS = {
    "GET admin-overview": Op("getOverview", "The console's headline figures", console.Overview),
    "GET admin-usage": Op("getUsage", "Usage, grouped and in pages", console.UsagePage),
    "GET admin-provider-configs": Op("listProviders", "Users' providers", console.ProviderPage),
    "GET admin-rotation": Op("getRotation", "Failovers and cooldowns", console.Rotation),
    "GET admin-learning": Op("getLearning", "Counts of what was learned", console.Learning),
    "GET admin-settings": Op("getFreeLimit", "The daily cap on free models", console.FreeLimit),
    "PUT admin-settings": Op("setFreeLimit", "Set that cap", console.FreeLimit),
    "GET admin-system-settings": Op("getSettings", "The site's switches", console.SiteSettings),
    "PUT admin-system-settings": Op("setSettings", "Change some switches", console.SiteSettings),
    "GET admin-mcp-servers": Op("listMcpServers", "The outside MCP servers", console.McpServers),
    "POST admin-mcp-servers": Op(
        "addMcpServer",
        "Register a server",
        console.McpServer,
        status=201,
        example={"name": "Weather", "url": "https://weather.example/mcp"},
    ),
    "GET admin-mcp-server": Op("getMcpServer", "Read a server", console.McpServer),
    "PUT admin-mcp-server": Op("updateMcpServer", "Change a server", console.McpServer),
    "DELETE admin-mcp-server": Op("deleteMcpServer", "Remove a server", status=204),
    "PATCH admin-mcp-server-enabled": Op("enableMcpServer", "Switch it", console.McpServer),
    "POST admin-mcp-server-test": Op("testMcpServer", "List its tools", console.TestedMcpServer),
    "GET readiness": Op("getReadiness", "Whether the site is ready; else 503", console.Readiness),
}

GATEWAY = {
    "POST gateway-chat": Op(
        "callModel",
        "On a gateway: one model call",
        events=events.GatewayEvent,
        example={"messages": [{"role": "user", "text": "Hello"}]},
    ),
    "POST gateway-token": Op("mintPass", "On a gateway: a short-lived JWT", answers.ProjectPass),
    "GET embed-token": Op("getPass", "On a coding plan: a JWT for the gateway", Pass),
}

# Plain Django views, which drf-spectacular does not look at.
PAGES = {
    "POST session": Op(
        "startSession", "From a login to a token", answers.Session, form_fields=("login",)
    ),
    "GET chat-page": Op("getChatPage", "The chat's frame", HTML),
    "GET dashboards-page": Op("getDashboardsPage", "The dashboards' frame", HTML),
    "GET launcher-script": Op("getLauncher", "The script for another site", "text/javascript"),
    "GET mcp-approval": Op("getApprovalPage", "A card from an MCP client, as a page", HTML),
    "POST mcp-approval": Op("submitApprovalPage", "That page's form", HTML),
}
NEED_A_LOGIN = {"session", "mcp-approval"}

BY_TAG = {
    "Chat": CHAT,
    "Tools and blocks": TOOLS,
    "Dashboards": DASHBOARDS,
    "Account": ACCOUNT,
    "Operators": OPERATORS,
    "Gateway": GATEWAY,
    "Pages": PAGES,
}
