"""Include these at the site's root, which is where clients look first (RFC 8414 and RFC 9728).

They answer only for an MCP server's path, so a host's own authorization server keeps its routes.
"""

from django.urls import re_path

from mcp_tools.oauth.views import ResourceMetadataView, ServerMetadataView

_OF_A_SERVER = r"(?P<prefix>.*)mcp/?$"

urlpatterns = [
    re_path(
        rf"^\.well-known/oauth-authorization-server/{_OF_A_SERVER}", ServerMetadataView.as_view()
    ),
    re_path(
        rf"^\.well-known/oauth-protected-resource/{_OF_A_SERVER}", ResourceMetadataView.as_view()
    ),
]
