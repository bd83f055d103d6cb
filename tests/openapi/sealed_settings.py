"""The runnable project, unable to reach anything but the test's own provider.

A generated URL may hold a public IP address, which the address guard would rightly let through.
So the process itself refuses every other look-up and connection, before the system sees it.
"""

import os
import sys

from config.settings import *  # noqa: F403

COPILOT_ADDRESS_RESOLVER = f"{__name__}.invented_names"
COPILOT_ALLOWED_PRIVATE_HOSTS = ["weather.example"]

_PROVIDER = ("127.0.0.1", int(os.environ.get("FAKE_PROVIDER_PORT", 0)))


def invented_names(host):
    return ["127.0.0.1"] if host == "weather.example" else []


def _refuse_the_network(event, arguments):
    if event in ("socket.connect", "socket.sendto"):
        is_allowed = arguments[1] == _PROVIDER
    elif event in ("socket.getaddrinfo", "socket.gethostbyname"):
        is_allowed = arguments[0] in ("127.0.0.1", b"127.0.0.1")
    else:
        return
    if not is_allowed:
        raise ConnectionRefusedError("This test's server reaches only the fake provider.")


sys.addaudithook(_refuse_the_network)
