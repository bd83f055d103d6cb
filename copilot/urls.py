from django.urls import include, path

app_name = "copilot"
urlpatterns = [path("", include("mcp_tools.urls"))]
