from django.urls import path

from copilot.transports.conversations import ConversationListView, ConversationView, StopView
from copilot.transports.views import ChatView, RejoinView, SocketView

urlpatterns = [
    path("embed/v1/chat", ChatView.as_view(), name="chat"),
    path("embed/v1/conversations", ConversationListView.as_view(), name="conversations"),
    path("embed/v1/conversations/<str:id>", ConversationView.as_view(), name="conversation"),
    path("embed/v1/conversations/<str:id>/stop", StopView.as_view(), name="stop"),
    path("embed/v1/conversations/<str:id>/events", RejoinView.as_view(), name="events"),
    path("embed/v1/socket", SocketView.as_view(), name="socket"),
]
