from django.utils.translation import gettext_lazy

from copilot.pages.frame import FramePage


class ChatPage(FramePage):
    title = gettext_lazy("Copilot")
    module = "copilot/chat/main.js"
    stylesheets = (
        "copilot/css/chat.css",
        "copilot/css/transcript.css",
        "copilot/css/sheets.css",
        "copilot/css/approval.css",
        "copilot/blocks/blocks.css",
    )
