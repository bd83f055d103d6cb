"""A host that includes the copilot under a prefix."""

from django.contrib import admin
from django.urls import include, path

urlpatterns = [
    path("admin/", admin.site.urls),
    path("copilot/", include("copilot.urls")),
    path("", include("mcp_tools.oauth.well_known")),
    path("", include("demo.urls")),
]
