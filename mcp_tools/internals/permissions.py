"""The cache of permissions that Django's `ModelBackend` keeps on a user."""

from typing import Any

from django.contrib.auth import get_backends

# A backend that has its own version of any of these may keep its own answer in that cache.
_READERS = (
    *("_get_permissions", "_get_user_permissions", "_get_group_permissions"),
    *("get_all_permissions", "get_user_permissions", "get_group_permissions"),
    *("has_perm", "has_module_perms"),
)


def reads_permissions_as_usual() -> bool:
    """Whether no backend would put anything in that cache but the rows of Django's own tables."""
    # Not at the top, since it needs the user model, and hosts import us from their models.
    from django.contrib.auth.backends import BaseBackend, ModelBackend

    return all(
        getattr(type(backend), name, None)
        in (None, getattr(BaseBackend, name, None), getattr(ModelBackend, name))
        for backend in get_backends()
        for name in _READERS
    )


def cache_permissions(user: Any, source: str, names: set[str]) -> None:
    """`source` is "user" or "group"."""
    vars(user).setdefault(f"_{source}_perm_cache", names)
