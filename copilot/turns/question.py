from dataclasses import dataclass, field
from typing import Any

from django.utils.translation import gettext as _

from copilot import conf
from copilot.toolbox import ChatTool
from mcp_tools import Caller
from mcp_tools.errors import Refusal


@dataclass(frozen=True)
class Question:
    text: str
    conversation: str = ""  # by default, the token's own
    request_id: str = ""
    message_id: str = ""
    is_retry: bool = False  # the user asks for another answer, and not for the work again
    replaces_from: int | None = None  # the `seq` of the first turn that it takes the place of
    page: dict[str, Any] = field(default_factory=dict)  # a hint: `{url, record}`
    attachments: tuple[str, ...] = ()
    preamble: str = ""
    is_continuation: bool = False  # the preamble says all, so there need be no text
    client_tools: tuple[ChatTool, ...] = ()
    spending_context: str = "embed_chat"

    @property
    def stands_alone(self) -> bool:
        """Whether nothing comes with the text that could change its meaning."""
        return not (self.page.get("record") or self.attachments or self.preamble)

    def check_length(self) -> None:
        if not (self.text.strip() or self.attachments or self.is_continuation):
            raise Refusal("bad_request", _("The message is empty."))
        limit = conf.MAX_MESSAGE_CHARS
        if len(self.text) > limit.get():
            message = _("The message is longer than %(limit)d characters (%(setting)s).")
            raise Refusal("too_large", message % {"limit": limit.get(), "setting": limit.name}, 413)


def default_conversation(caller: Caller) -> str:
    return f"token-{caller.token_id}" if caller.token else "default"
