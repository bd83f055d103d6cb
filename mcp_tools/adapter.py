from __future__ import annotations

from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING, Any

from django.contrib.auth import get_user_model
from django.contrib.auth.models import Group
from django.db.models import Model, QuerySet
from django.http import HttpRequest
from django.urls import NoReverseMatch, reverse
from django.utils.module_loading import import_string

from mcp_tools import conf
from mcp_tools.features import USE_COPILOT, Feature

if TYPE_CHECKING:
    from mcp_tools.caller import Caller


class Adapter:
    """Answers what only the host knows. Subclass it and name it in `MCP_TOOLS_ADAPTER`."""

    def get_tenant(self, request: HttpRequest) -> str:
        """The tenant of a signed-in request, fixed in the token that is minted for it."""
        return ""

    def can_use(self, caller: Caller) -> bool:
        """Whether this caller may use any entrance at all."""
        return caller.is_staff or caller.is_invited or caller.has_perm(USE_COPILOT)

    def has_feature(self, caller: Caller, feature: Feature) -> bool:
        """Whether this caller is granted a feature. A tool rule can still deny it."""
        return caller.is_staff or caller.has_perm(feature.permission)

    def activate(self, caller: Caller) -> AbstractContextManager[Any]:
        """Wraps all host code and SQL. Do here what the host's middleware does for a request."""
        return nullcontext()

    def get_groups(self, caller: Caller) -> Sequence[Group]:
        """The groups that the matrix, quotas, roles and shares see."""
        groups = getattr(caller.user, "groups", None)
        return list(groups.all()) if groups is not None else []

    def get_unit(self, caller: Caller) -> str:
        """The department or cost centre that quotas and the ledger know the caller by."""
        return ""

    def get_share_targets(self, caller: Caller) -> tuple[QuerySet[Any], QuerySet[Group]]:
        """The users and the groups that the caller may share a dashboard with."""
        groups = Group.objects.filter(pk__in=[group.pk for group in caller.groups])
        users = get_user_model()._default_manager.exclude(pk=caller.user.pk)
        # A group may span tenants, and only the host knows which of its members are in this one.
        has_tenants = caller.tenant or type(self).get_tenant is not Adapter.get_tenant
        if has_tenants or not hasattr(caller.user, "groups"):
            return users.none(), groups
        return users.filter(groups__in=groups).distinct(), groups

    def get_record_url(self, caller: Caller, model: type[Model], pk: Any) -> str | None:
        """The page of a record that the caller may see: by default its admin page, for staff."""
        if not getattr(caller.user, "is_staff", False):
            return None
        from django.contrib.admin.utils import quote

        try:
            name = f"admin:{model._meta.app_label}_{model._meta.model_name}_change"
            return reverse(name, args=[quote(pk)])
        except NoReverseMatch:
            return None

    def get_instructions(self, caller: Caller) -> str:
        """Extra lines for the system prompt. Keep them steady, so that providers can cache it."""
        return ""


def get_adapter() -> Adapter:
    adapter_class: type[Adapter] = import_string(conf.ADAPTER.get())
    return adapter_class()
