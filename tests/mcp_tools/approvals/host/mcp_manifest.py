import time

from django.db.models.signals import post_save
from django.dispatch import receiver

import mcp_tools
from config.environment import VAR_DIR
from demo.models import Contact


def leave_trace(name):
    with (VAR_DIR / "trace").open("a") as trace:
        trace.write(f"{name}\n")
    time.sleep(0.2)  # so that rivals overlap
    while (VAR_DIR / f"hold-{name}").exists():
        time.sleep(0.05)


@receiver(post_save, sender=Contact)
def trace_contact(instance, **kwargs):
    leave_trace(instance.name)


@mcp_tools.tool(namespace="bank")
def pay(caller, name: str):
    leave_trace(name)
    return {"paid": name}
