from collections.abc import Sequence
from typing import Any

from django.core.checks import CheckMessage, Error, Tags, Warning, register
from django.db import connections

from mcp_tools import conf
from mcp_tools.sql.databases import VENDORS
from mcp_tools.sql.engines.sqlite import blocks_writers
from mcp_tools.sql.examples import check_examples, check_examples_run

register(check_examples, "mcp_tools")
register(check_examples_run, Tags.database)


@register("mcp_tools")
def check_databases(**kwargs: Any) -> list[CheckMessage]:
    messages: list[CheckMessage] = [
        Warning(
            f"query_db is withheld on the database “{connection.alias}” ({connection.vendor}).",
            hint="SQL needs SQLite or PostgreSQL. The list and get tools work on any database.",
            id="mcp_tools.W101",
        )
        for connection in connections.all()
        if connection.vendor not in VENDORS
    ]
    if (replica := conf.SQL_REPLICA.get()) and replica not in connections:
        text = f"{conf.SQL_REPLICA.name} names “{replica}”, which is not in DATABASES."
        messages.append(Error(text, hint="Give the alias of a replica.", id="mcp_tools.E101"))
    return messages


@register(Tags.database)
def check_wal(databases: Sequence[str] | None = None, **kwargs: Any) -> list[CheckMessage]:
    """The mode is kept in the file, so this runs with `migrate` and `check --database`."""
    messages: list[CheckMessage] = []
    for alias in databases or ():
        connection = connections[alias]
        if connection.vendor != "sqlite":
            continue
        connection.ensure_connection()
        if blocks_writers(connection):
            limit = conf.SQL_NO_WAL_TIMEOUT_MS
            text = (
                f"The SQLite database “{alias}” is not in WAL mode, so a slow query blocks all "
                f"writes. query_db stops after {limit.get()} ms there ({limit.name})."
            )
            hint = 'Add "init_command": "PRAGMA journal_mode=WAL" to its OPTIONS.'
            messages.append(Warning(text, hint=hint, id="mcp_tools.W102"))
    return messages
