"""Sends subscriptions from a thread of the demo's server, which has no beat and no cron."""

import logging
import threading
import time

from django.apps import apps
from django.core.management import call_command
from django.db import connections

logger = logging.getLogger(__name__)

PAUSE_S = 20


def start() -> None:
    if apps.is_installed("dashboards"):
        threading.Thread(target=_send_for_ever, name="demo-sender", daemon=True).start()


def _send_for_ever() -> None:
    while True:
        try:
            call_command("send_subscriptions", verbosity=0)
        except Exception:
            logger.exception("Subscriptions could not be sent.")
        connections.close_all()
        time.sleep(PAUSE_S)
