"""A user's groups and permissions, read with a turn's other rows instead of by three queries.

The host's backends and adapter still decide. A site that keeps these elsewhere is asked as usual.
"""

from typing import Any, Literal

from django.contrib.auth.models import Group, Permission
from django.db.models import Q, TextField, Value
from django.db.models.functions import Concat

from mcp_tools.internals.permissions import cache_permissions, reads_permissions_as_usual
from mcp_tools.versioned import Reader, VersionedRows


class _Memberships(VersionedRows[Any]):
    def applies_to(self, caller: Reader) -> bool:
        return _has_djangos_relations(caller.user) and not caller.needs_activating


class _Permissions(_Memberships):
    """Their names go into the cache that `ModelBackend` keeps on the user, for all who ask it."""

    def __init__(self, source: Literal["user", "group"], path: str) -> None:
        super().__init__(Permission, lambda user, tenant: Q(**{path: user}))
        self.source = source

    def applies_to(self, caller: Reader) -> bool:
        is_superuser = getattr(caller.user, "is_superuser", False)
        return not is_superuser and reads_permissions_as_usual() and super().applies_to(caller)

    def version(self) -> Concat:
        return Concat("content_type__app_label", Value("."), "codename", output_field=TextField())

    def at(self, versions: list[str], caller: Reader) -> list[str]:
        cache_permissions(caller.user, self.source, set(versions))
        return versions


GROUPS = _Memberships(Group, lambda user, tenant: Q(user=user))
OWN_PERMISSIONS = _Permissions("user", "user")
GROUP_PERMISSIONS = _Permissions("group", "group__user")


def _has_djangos_relations(user: Any) -> bool:
    """A user model may lack them, or declare them anew under other names."""
    fields = {field.name: field for field in user._meta.many_to_many}
    return all(
        name in fields
        and fields[name].related_model is model
        and fields[name].related_query_name() == "user"
        for name, model in (("groups", Group), ("user_permissions", Permission))
    )
