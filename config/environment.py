"""Where the project's configuration comes from: the environment, then `.env`."""

import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path

import environ

BASE_DIR = Path(__file__).resolve().parent.parent

environ.Env.read_env(os.environ.get("ENV_FILE") or BASE_DIR / ".env")

env = environ.Env()
# `NAME=` means "not set", as it does for the apps' own settings.
env.ENVIRON = {name: value.strip() for name, value in os.environ.items() if value.strip()}

VAR_DIR: Path = BASE_DIR / env.str("VAR_DIR", "var")
VAR_DIR.mkdir(parents=True, exist_ok=True)


def stored_secret_key() -> str:
    """A key of this checkout's own, made on first use, so that no key is ever committed."""
    path = VAR_DIR / "secret_key"
    if not path.exists():
        # Linking a finished file lets processes that start together agree on one key.
        with tempfile.NamedTemporaryFile("w", dir=VAR_DIR) as draft, suppress(FileExistsError):
            draft.write(secrets.token_urlsafe(50))
            draft.flush()
            os.link(draft.name, path)
    return path.read_text().strip()
