from django.apps import apps
from django.urls import URLResolver, include, path

from copilot import conf
from mcp_tools.parts import routes_of

app_name = "copilot"
urlpatterns: list[URLResolver] = []

if conf.ENABLED.get():
    urlpatterns += [path("", include("mcp_tools.urls")), *routes_of("copilot")]
    # An optional app, such as `dashboards`, plugs in by naming its routes on its AppConfig.
    urlpatterns += [
        path("", include(app.copilot_urls))
        for app in apps.get_app_configs()
        if hasattr(app, "copilot_urls")
    ]
