"""What an operator may see of the verified questions. The routes and the admin share it."""

from typing import Literal

from copilot.verified.badges import is_current
from copilot.verified.library import Stored, can_run
from copilot.verified.models import VERIFIED, VerifiedQuestion
from mcp_tools import Caller

Status = Literal["verified", "changed", "broken"]


def managed_by(caller: Caller) -> list[VerifiedQuestion]:
    """Those that the operator could run. A superuser also gets the broken ones, to mend them."""
    return [row for row in VERIFIED.of(caller) if may_manage(caller, row)]


def may_manage(caller: Caller, row: VerifiedQuestion) -> bool:
    return row.tenant == caller.tenant and (caller.is_superuser or can_run(caller, Stored(row)))


def status_of(caller: Caller, row: VerifiedQuestion) -> Status:
    if not can_run(caller, Stored(row)):
        return "broken"
    return "verified" if is_current(caller, row) else "changed"
