"""System checks for the likely mistakes of a set-up, and of a deployment."""

import os
import sys
from collections.abc import Iterator
from typing import Any

from django.apps import apps
from django.conf import settings
from django.core.checks import CheckMessage, Tags, Warning, register
from django.db import DatabaseError, connections, router
from django.db.migrations.executor import MigrationExecutor
from django.urls import NoReverseMatch, reverse

from copilot import conf
from copilot.conversations.models import Turn
from mcp_tools.errors import suggest
from mcp_tools.setting import Setting

PREFIXES = ("COPILOT_", "MCP_TOOLS_")


@register("copilot", Tags.urls)
def check_urls(**kwargs: Any) -> list[CheckMessage]:
    if not (conf.ENABLED.get() and getattr(settings, "ROOT_URLCONF", None)):
        return []
    try:
        reverse("copilot:chat")
    except NoReverseMatch:
        hint = 'In urls.py: urlpatterns.insert(0, path("copilot/", include("copilot.urls")))'
        return [Warning("The copilot's URLs are not included.", hint, id="copilot.W020")]
    return []


@register("copilot")
def check_setting_names(**kwargs: Any) -> list[CheckMessage]:
    known = set(Setting.declared)
    if not apps.is_installed("dashboards"):
        known.update(["COPILOT_WIDGETS_ENABLED", "COPILOT_DASHBOARDS_FRONTEND_URL"])
    messages: list[CheckMessage] = []
    for name in sorted({*dir(settings), *os.environ} - known):
        if not name.startswith(PREFIXES):
            continue
        # Other programs have variables with this prefix, so there only a near miss is ours.
        hint = suggest(name, known, cutoff=0.88).strip()
        if hint or hasattr(settings, name):
            hint = hint or suggest(name, known).strip() or "Remove it."
            messages.append(Warning(f"{name} is not a setting.", hint, id="copilot.W021"))
    return messages


@register("copilot")
def check_migrations(**kwargs: Any) -> list[CheckMessage]:
    # Only when asked: `migrate` is the cure, and other commands must not need a database.
    if sys.argv[1:2] != ["check"]:
        return []
    try:
        executor = MigrationExecutor(connections[router.db_for_write(Turn)])
        plan = executor.migration_plan(executor.loader.graph.leaf_nodes())
    except DatabaseError:
        return []
    if not any(migration.app_label.startswith("copilot") for migration, _backwards in plan):
        return []
    hint = "Run: python manage.py migrate"
    return [Warning("The copilot's migrations are not applied.", hint, id="copilot.W022")]


@register("copilot", deploy=True)
def check_deployment(**kwargs: Any) -> list[CheckMessage]:
    return list(_single_process_choices()) if conf.ENABLED.get() else []


def _single_process_choices() -> Iterator[CheckMessage]:
    database = connections[router.db_for_write(Turn)]
    if database.vendor == "sqlite":
        yield Warning(
            "SQLite takes one writer at a time, and every turn writes.",
            "Use PostgreSQL with more than one process.",
            id="copilot.W030",
        )
    if database.vendor == "postgresql" and not database.settings_dict["OPTIONS"].get("pool"):
        yield Warning(
            "Without a pool, each step of a turn opens a new database connection.",
            'Set OPTIONS = {"pool": {"max_size": 20}}, or silence this behind PgBouncer.',
            id="copilot.W031",
        )
    if not conf.REDIS_URL.get():
        yield Warning(
            "A client that rejoins through another process gets its answer step by step.",
            "Set REDIS_URL, unless there is one process.",
            id="copilot.W032",
        )
    if settings.CACHES["default"]["BACKEND"].endswith(("LocMemCache", "DummyCache")):
        yield Warning(
            "Each process asks the model for its own suggestions, as the cache is not shared.",
            "Use a shared cache, unless there is one process.",
            id="copilot.W033",
        )
