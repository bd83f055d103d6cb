from typing import Any

from django.core import checks
from django.core.exceptions import ValidationError

from copilot import conf
from copilot.outside.cleaning import clean_header, clean_url


@checks.register("copilot")
def check_memory_server(**kwargs: Any) -> list[checks.CheckMessage]:
    setting = conf.MEMORY_MCP_URL
    try:
        if setting.get() or conf.MEMORY_MCP_REQUIRED.get():
            clean_url(setting.get(), look_up=False)
        setting = conf.MEMORY_MCP_AUTH_HEADER
        clean_header(setting.get())
    except ValidationError as error:
        hint = error.messages[0]
        return [checks.Error(f"{setting.name} is not valid.", hint, id="copilot.E501")]
    return []
