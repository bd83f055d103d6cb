from django.urls import path

from copilot.outside import views

_ALL = "api/admin/copilot/mcp-servers"
_ONE = f"{_ALL}/<row_id:id>"

urlpatterns = [
    path(_ALL, views.McpServersView.as_view(), name="admin-mcp-servers"),
    path(_ONE, views.McpServerView.as_view(), name="admin-mcp-server"),
    path(f"{_ONE}/enabled", views.McpServerEnabledView.as_view(), name="admin-mcp-server-enabled"),
    path(f"{_ONE}/test", views.McpServerTestView.as_view(), name="admin-mcp-server-test"),
]
