from django.urls import path

from copilot.pages.chat import ChatPage
from copilot.pages.launcher import launcher_script
from copilot.pages.session import session
from copilot.pages.views import CapabilitiesView, FeaturesView, SuggestionsView

urlpatterns = [
    path("embed/chat/", ChatPage.as_view(), name="chat-page"),
    path("embed/launcher.js", launcher_script, name="launcher-script"),
    path("embed/session", session, name="session"),
    path("embed/v1/capabilities", CapabilitiesView.as_view(), name="capabilities"),
    path("embed/v1/features", FeaturesView.as_view(), name="features"),
    path("embed/v1/suggestions", SuggestionsView.as_view(), name="suggestions"),
]
