"""Turns `DATABASE_URL` into a database that stands up to many threads."""

from importlib.util import find_spec
from typing import Any

from django.core.exceptions import ImproperlyConfigured

from config.environment import env

_SERVER_TIMEOUTS = {
    "statement_timeout": "DB_STATEMENT_TIMEOUT_MS",
    "idle_in_transaction_session_timeout": "DB_IDLE_TX_TIMEOUT_MS",
}


def database_from(url: str) -> dict[str, Any]:
    """An entry for `DATABASES`. Options in the URL's query string win over ours."""
    database: dict[str, Any] = env.db_url_config(url)
    options = database.get("OPTIONS", {})
    if database["ENGINE"] == "django.db.backends.sqlite3":
        database["OPTIONS"] = _sqlite_options() | options
    elif database["ENGINE"] == "django.db.backends.postgresql":
        if not find_spec("psycopg_pool"):
            raise ImproperlyConfigured(
                "PostgreSQL needs the extra “postgres”. Run: pip install '.[postgres]'"
            )
        database["OPTIONS"] = _postgresql_options(options)
        database["CONN_HEALTH_CHECKS"] = True
    return database


def _sqlite_options() -> dict[str, Any]:
    return {
        # With WAL, readers and the writer don't block each other.
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL",
        # A deferred transaction that reads and then writes fails at once instead of waiting.
        "transaction_mode": "IMMEDIATE",
        "timeout": 20,
    }


def _postgresql_options(given: dict[str, Any]) -> dict[str, Any]:
    wait = env.int("DB_CONNECT_TIMEOUT_S", 10)
    pool = {"min_size": 1, "max_size": env.int("DB_POOL_SIZE", 20), "timeout": wait}
    options = {"connect_timeout": wait, "pool": pool, **given}
    switches = [
        f"-c {parameter}={milliseconds}"
        for parameter, name in _SERVER_TIMEOUTS.items()
        if (milliseconds := env.int(name, 0))
    ]
    if switches:
        options["options"] = " ".join([*switches, given.get("options", "")]).strip()
    return options
