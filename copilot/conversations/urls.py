from django.urls import path

from copilot.conversations.views import ConversationListView, ConversationView, StopView

urlpatterns = [
    path("embed/v1/conversations", ConversationListView.as_view(), name="conversations"),
    path("embed/v1/conversations/<str:id>", ConversationView.as_view(), name="conversation"),
    path("embed/v1/conversations/<str:id>/stop", StopView.as_view(), name="stop"),
]
