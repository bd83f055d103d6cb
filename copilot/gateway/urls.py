from django.urls import path

from copilot.gateway import views
from copilot.providers.wire import gateway as wire

urlpatterns = [
    path(wire.CHAT_PATH, views.GatewayChatView.as_view(), name="gateway-chat"),
    path(wire.PASS_PATH, views.GatewayPassView.as_view(), name="gateway-token"),
    path("embed/v1/token", views.EmbedPassView.as_view(), name="embed-token"),
]
