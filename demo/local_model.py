"""Gives the demo a model when no provider is set: a small open one, run on this machine."""

import os
from collections.abc import Callable

from django.contrib.auth.models import User

from copilot import conf
from copilot.compact.prompt import opening
from copilot.preferences import selection
from copilot.providers import local
from mcp_tools import Caller


def is_wanted() -> bool:
    return conf.PROVIDER.get() == "local" or not selection.is_configured()


def prepare(say: Callable[[str], None]) -> None:
    """Make the local model this process's provider. If that fails, the site runs with none."""
    os.environ[conf.PROVIDER.name] = "local"
    try:
        _download_and_warm(say)
    except Exception as error:  # the network, the disk or the runtime: none may stop the site
        del os.environ[conf.PROVIDER.name]
        say(f"The local model is not available: {error}")
        say("Starting without it. To connect a model, put a key in .env (see .env.example).")


def _download_and_warm(say: Callable[[str], None]) -> None:
    if not local.is_installed():
        raise RuntimeError("its runtime is not installed (pip install -e '.[local]').")
    if not local.is_downloaded():
        say(
            f"The demo will download a small open model ({local.download_size() / 1e9:.1f} GB, "
            "once) and run it on this machine.\n"
            "To use a hosted model instead, press Ctrl-C and put a key in .env (see .env.example)."
        )
        local.download()
    say("Loading the model. This can take a minute ...")
    # Warming as a rep leaves the start of a rep's prompt in the model's cache.
    rep = User.objects.filter(username="ana").first()
    local.warm(opening(Caller(rep)) if rep else None)
