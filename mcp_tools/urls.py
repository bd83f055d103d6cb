"""Include these alone to serve tools without the chat. `copilot.urls` includes them too."""

from django.urls import path

from mcp_tools.api.tools import ToolCallView, ToolsView

# No `app_name`: under `copilot.urls` they share its namespace.
urlpatterns = [
    path("embed/v1/tools", ToolsView.as_view(), name="tools"),
    path("embed/v1/tool-call", ToolCallView.as_view(), name="tool-call"),
]
