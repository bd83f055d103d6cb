"""Include these alone to serve tools without the chat. `copilot.urls` includes them too."""

from mcp_tools.parts import routes_of

# No `app_name`: under `copilot.urls` they share its namespace.
urlpatterns = routes_of("mcp_tools")
