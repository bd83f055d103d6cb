from django.urls import path

from mcp_tools.api.views import ToolCallView, ToolsView

urlpatterns = [
    path("embed/v1/tools", ToolsView.as_view(), name="tools"),
    path("embed/v1/tool-call", ToolCallView.as_view(), name="tool-call"),
]
