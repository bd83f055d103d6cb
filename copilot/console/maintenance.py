"""While maintenance mode is on, only operators get in. If it can't be read, everyone does."""

import logging
from collections.abc import Callable
from typing import Any

from django.utils.translation import gettext as _

from copilot.console.models import CHANGE, VIEW
from copilot.preferences.effective import preferences_of
from mcp_tools.caller import Caller
from mcp_tools.errors import Refusal

logger = logging.getLogger(__name__)

ENTRANCE = "console"
RETRY_AFTER_S = 60


def refusal_for(user: Any, is_on: Callable[[], bool]) -> Refusal | None:
    try:
        if not is_on() or _is_operator(user):
            return None
    except Exception:
        logger.exception("Could not read the maintenance mode, so it is taken to be off.")
        return None
    message = _("This service is down for maintenance. Please try again later.")
    return Refusal("maintenance", message, 503, {"retryAfter": RETRY_AFTER_S})


def _is_operator(user: Any) -> bool:
    return hasattr(user, "has_perm") and (user.has_perm(VIEW) or user.has_perm(CHANGE))


def check_entry(caller: Caller) -> None:
    if caller.entrance == ENTRANCE:
        return
    if refusal := refusal_for(caller.user, lambda: preferences_of(caller).maintenance_mode):
        raise refusal
