"""Every route of the chat and the console."""

from django.apps import apps
from django.urls import URLPattern, URLResolver, include, path

from copilot import conf
from copilot.agui import views as agui
from copilot.api import attachments, blocks, learning, preferences, verified
from copilot.console import api as console
from copilot.console import mcp_servers
from copilot.console.meter import OwnUsageView
from copilot.console.readiness import ReadinessView
from copilot.gateway import views as gateway
from copilot.pages.chat import ChatPage
from copilot.pages.launcher import launcher_script
from copilot.pages.session import session
from copilot.pages.views import CapabilitiesView, FeaturesView, SuggestionsView
from copilot.providers.wire.gateway import CHAT_PATH, PASS_PATH
from copilot.transports.conversations import ConversationListView, ConversationView, StopView
from copilot.transports.views import ChatView, RejoinView, SocketView

_AGENT = "api/copilot/agent/default"
_SERVERS = "api/admin/copilot/mcp-servers"
_SERVER = f"{_SERVERS}/<row_id:id>"

page_routes = [
    path("embed/chat/", ChatPage.as_view(), name="chat-page"),
    path("embed/launcher.js", launcher_script, name="launcher-script"),
    path("embed/session", session, name="session"),
    path("embed/v1/capabilities", CapabilitiesView.as_view(), name="capabilities"),
    path("embed/v1/features", FeaturesView.as_view(), name="features"),
    path("embed/v1/suggestions", SuggestionsView.as_view(), name="suggestions"),
]
chat_routes = [
    path("embed/v1/chat", ChatView.as_view(), name="chat"),
    path("embed/v1/conversations", ConversationListView.as_view(), name="conversations"),
    path("embed/v1/conversations/<str:id>", ConversationView.as_view(), name="conversation"),
    path("embed/v1/conversations/<str:id>/stop", StopView.as_view(), name="stop"),
    path("embed/v1/conversations/<str:id>/events", RejoinView.as_view(), name="events"),
    path("embed/v1/socket", SocketView.as_view(), name="socket"),
    path("api/copilot", agui.RunView.as_view(), name="ag-ui"),
    path("api/copilot/info", agui.InfoView.as_view()),
    path(f"{_AGENT}/run", agui.AgentRunView.as_view()),
    path(f"{_AGENT}/connect", agui.AgentConnectView.as_view()),
    path(f"{_AGENT}/stop/<path:id>", agui.AgentStopView.as_view()),
    path("embed/v1/attachments", attachments.UploadView.as_view(), name="attachments"),
    path("embed/v1/attachments/<str:id>", attachments.DownloadView.as_view(), name="attachment"),
    path("embed/v1/blocks/run", blocks.RunView.as_view(), name="run-block"),
    path("embed/v1/blocks/run-all", blocks.RunAllView.as_view(), name="run-blocks"),
    path("embed/v1/blocks/choices", blocks.ChoicesView.as_view(), name="filter-choices"),
    path("embed/v1/blocks/export", blocks.ExportView.as_view(), name="export-block"),
    path("embed/v1/blocks/models", blocks.ModelsView.as_view(), name="block-models"),
    path("embed/v1/blocks/models/<str:name>", blocks.ModelView.as_view(), name="block-model"),
    path(
        "api/copilot/provider-config",
        preferences.ProviderConfigView.as_view(),
        name="provider-config",
    ),
    path("api/copilot/feedback", learning.FeedbackView.as_view(), name="feedback"),
    path("api/copilot/memories", learning.MemoriesView.as_view(), name="memories"),
    path("api/copilot/memories/<row_id:id>", learning.MemoryView.as_view(), name="memory"),
]
console_routes = [
    path("api/admin/copilot/overview", console.OverviewView.as_view(), name="admin-overview"),
    path("api/admin/copilot/usage", console.UsageView.as_view(), name="admin-usage"),
    path(
        "api/admin/copilot/provider-configs",
        console.ProviderConfigsView.as_view(),
        name="admin-provider-configs",
    ),
    path("api/admin/copilot/rotation", console.RotationView.as_view(), name="admin-rotation"),
    path(
        "api/admin/copilot/settings", console.CopilotSettingsView.as_view(), name="admin-settings"
    ),
    path("api/admin/settings", console.SystemSettingsView.as_view(), name="admin-system-settings"),
    path("api/copilot/usage", OwnUsageView.as_view(), name="usage"),
    path("api/readiness", ReadinessView.as_view(), name="readiness"),
    path("api/admin/copilot/learning", learning.LearningView.as_view(), name="admin-learning"),
    path("api/admin/copilot/verified", verified.VerifiedListView.as_view(), name="admin-verified"),
    path(
        "api/admin/copilot/verified/<row_id:id>",
        verified.VerifiedQuestionView.as_view(),
        name="admin-verified-question",
    ),
    path(_SERVERS, mcp_servers.McpServersView.as_view(), name="admin-mcp-servers"),
    path(_SERVER, mcp_servers.McpServerView.as_view(), name="admin-mcp-server"),
    path(
        f"{_SERVER}/enabled",
        mcp_servers.McpServerEnabledView.as_view(),
        name="admin-mcp-server-enabled",
    ),
    path(f"{_SERVER}/test", mcp_servers.McpServerTestView.as_view(), name="admin-mcp-server-test"),
]
gateway_routes = [
    path(CHAT_PATH, gateway.GatewayChatView.as_view(), name="gateway-chat"),
    path(PASS_PATH, gateway.GatewayPassView.as_view(), name="gateway-token"),
    path("embed/v1/token", gateway.EmbedPassView.as_view(), name="embed-token"),
]
# An optional app, such as `dashboards`, plugs in by naming its routes on its AppConfig.
_optional = [app.copilot_urls for app in apps.get_app_configs() if hasattr(app, "copilot_urls")]

app_name = "copilot"
urlpatterns: list[URLPattern | URLResolver] = []

if conf.ENABLED.get():
    urlpatterns += [
        path("", include("mcp_tools.urls")),
        *page_routes,
        *chat_routes,
        *console_routes,
        *gateway_routes,
        *(path("", include(module)) for module in _optional),
    ]
