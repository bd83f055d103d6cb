import time
from datetime import timedelta

from django.db.models import F
from django.db.models.signals import post_save
from django.dispatch import receiver

import mcp_tools
from config.environment import VAR_DIR
from demo.models import Contact
from mcp_tools import conf
from mcp_tools.approvals.models import Proposal
from mcp_tools.execution.applying import GRACE
from tests.mcp_tools.approvals.host.models import Entry


def leave_trace(name):
    with (VAR_DIR / "trace").open("a") as trace:
        trace.write(f"{name}\n")
    time.sleep(0.2)  # so that rivals overlap
    while (VAR_DIR / f"hold-{name}").exists():
        time.sleep(0.05)


@mcp_tools.register(Entry)
class EntryTools(mcp_tools.ModelTools):
    fields = "__all__"
    verbs = ["list", "create"]

    def has_permission(self, caller, verb, obj=None):
        return True


@receiver(post_save, sender=Contact)
@receiver(post_save, sender=Entry)
def trace_save(instance, **kwargs):
    leave_trace(instance.name)


@mcp_tools.tool(namespace="bank")
def pay(caller, name: str):
    leave_trace(name)
    return {"paid": name}


@mcp_tools.tool(namespace="clock", risk="low")
def pass_the_time_limit(caller):
    """So that a test need not wait for it."""
    limit = timedelta(milliseconds=conf.TIMEOUT_MS.get()) + GRACE
    return {"cards": Proposal.objects.update(runs_until=F("runs_until") - limit)}
