from django.urls import re_path

from mcp_tools.server.views import McpView

# People type the address into their clients, and a redirect would lose the POST.
urlpatterns = [re_path(r"^mcp/?$", McpView.as_view(), name="mcp")]
