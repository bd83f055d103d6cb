"""Include these alone to serve tools without the chat. `copilot.urls` includes them too."""

from django.urls import path, re_path

from mcp_tools.api import cards
from mcp_tools.api.approval_page import approval_page
from mcp_tools.api.views import ToolCallView, ToolsView
from mcp_tools.approvals.links import ROUTE
from mcp_tools.oauth import views as oauth
from mcp_tools.oauth.pages import connections_page, consent_page
from mcp_tools.server.views import McpView

# No `app_name`: under `copilot.urls` they share its namespace.
urlpatterns = [
    path("embed/v1/tools", ToolsView.as_view(), name="tools"),
    path("embed/v1/tool-call", ToolCallView.as_view(), name="tool-call"),
    path("embed/v1/cards/<str:id>", cards.CardView.as_view(), name="card"),
    path("embed/v1/cards/<str:id>/rows", cards.CardRowsView.as_view(), name="card-rows"),
    path("embed/v1/cards/<str:id>/rows.csv", cards.CardFileView.as_view(), name="card-file"),
    path("embed/v1/cards/<str:id>/summary", cards.CardSummaryView.as_view(), name="card-summary"),
    path("embed/v1/cards/<str:id>/undo", cards.UndoView.as_view(), name="undo-card"),
    path("embed/approve/<slug:id>/", approval_page, name=ROUTE),
    # People type the address into their clients, and a redirect would lose the POST.
    re_path(r"^mcp/?$", McpView.as_view(), name="mcp"),
    # These two also serve a site that cannot answer at its host's root.
    path("mcp/.well-known/oauth-protected-resource", oauth.ResourceMetadataView.as_view()),
    path("mcp/.well-known/openid-configuration", oauth.ServerMetadataView.as_view()),
    path("mcp/oauth/register", oauth.RegistrationView.as_view()),
    path("mcp/oauth/authorize", consent_page),
    path("mcp/oauth/token", oauth.TokenView.as_view()),
    path("mcp/oauth/revoke", oauth.RevocationView.as_view()),
    path("mcp/oauth/connections", connections_page, name="mcp-connections"),
]
