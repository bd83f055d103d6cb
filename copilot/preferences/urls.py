from django.urls import path

from copilot.preferences.views import ProviderConfigView

urlpatterns = [
    path("api/copilot/provider-config", ProviderConfigView.as_view(), name="provider-config"),
]
