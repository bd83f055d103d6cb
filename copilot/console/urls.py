from django.urls import path

from copilot.console import api
from copilot.console.meter import OwnUsageView
from copilot.console.readiness import ReadinessView

urlpatterns = [
    path("api/admin/copilot/overview", api.OverviewView.as_view(), name="admin-overview"),
    path("api/admin/copilot/usage", api.UsageView.as_view(), name="admin-usage"),
    path(
        "api/admin/copilot/provider-configs",
        api.ProviderConfigsView.as_view(),
        name="admin-provider-configs",
    ),
    path("api/admin/copilot/rotation", api.RotationView.as_view(), name="admin-rotation"),
    path("api/admin/copilot/settings", api.CopilotSettingsView.as_view(), name="admin-settings"),
    path("api/admin/settings", api.SystemSettingsView.as_view(), name="admin-system-settings"),
    path("api/copilot/usage", OwnUsageView.as_view(), name="usage"),
    path("api/readiness", ReadinessView.as_view(), name="readiness"),
]
