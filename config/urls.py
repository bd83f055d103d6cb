from django.contrib import admin
from django.urls import include, path

admin.site.site_header = admin.site.site_title = "Harbor CRM"

urlpatterns = [
    path("admin/", admin.site.urls),
    path("", include("copilot.urls")),
    path("", include("mcp_tools.oauth.well_known")),
    path("", include("demo.urls")),
]
