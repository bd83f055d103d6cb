from importlib.util import find_spec
from typing import Any

from django.core.checks import CheckMessage, Error, register

from mcp_tools import conf
from mcp_tools.oauth.resource import is_enabled


@register("mcp_tools")
def check_oauth(**kwargs: Any) -> list[CheckMessage]:
    if not is_enabled():
        return []
    name, messages = conf.OAUTH_HOSTS.name, list[CheckMessage]()
    if find_spec("authlib") is None:
        hint = 'Run: pip install "django-embedded-copilot[oauth]"'
        messages.append(Error(f"{name} needs the extra “oauth”.", hint, id="mcp_tools.E030"))
    for entry in conf.OAUTH_HOSTS.get():
        if "/" in entry or ":" in entry or entry.startswith(("*.", "127.")):
            hint = "Write it as claude.ai, as .example.com with its subdomains, or as localhost."
            text = f"{name} has {entry!r}, which matches no client."
            messages.append(Error(text, hint, id="mcp_tools.E031"))
    return messages
