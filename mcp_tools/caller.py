"""Who acts, and the adapter through which the host answers questions about them."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any
from zoneinfo import ZoneInfo

from django.conf import settings
from django.contrib.auth import get_user_model
from django.contrib.auth.models import Group
from django.contrib.sessions.backends.signed_cookies import SessionStore
from django.db.models import Model, QuerySet
from django.http import HttpRequest
from django.http.request import split_domain_port
from django.urls import NoReverseMatch, reverse
from django.utils import timezone, translation
from django.utils.functional import cached_property
from django.utils.module_loading import import_string
from django.utils.translation import gettext as _

from mcp_tools import conf
from mcp_tools.auth.memberships import GROUPS
from mcp_tools.auth.models import DEFAULT_SCOPES, Token
from mcp_tools.errors import Refusal
from mcp_tools.features import USE_COPILOT, Feature
from mcp_tools.files import FileTables
from mcp_tools.internals.django import start_messages
from mcp_tools.tracing import Read

if TYPE_CHECKING:
    from mcp_tools.policy.access import Access


@dataclass(eq=False)
class Caller:
    """Who acts. It remembers its rights, so make a new one for each turn and each approval."""

    user: Any
    tenant: str = ""
    token: Token | None = None
    time_zone: ZoneInfo = field(default_factory=timezone.get_default_timezone)
    language: str = field(default_factory=lambda: settings.LANGUAGE_CODE)
    entrance: str = "api"  # for the audit log: chat, api, mcp, widget, export, …
    has_own_time_zone: bool = False  # their client named it
    is_on_page: bool = False  # a person reads their refusals, and not a program
    site_url: str = ""  # the scheme and host of their request, for links that outlive it
    confirms_every_write: bool = False  # low-risk writes get a card too
    # An operator or the host's code stands behind them with something other than `token`.
    is_vouched_for: bool = False
    runs_shared_query: bool = False  # written by someone else, so it needs no feature
    # If it is set, it is told of each call's tool and of what the call read.
    on_read: Callable[[str, set[Read]], None] | None = None
    # If it is set, it gives the tables of the attached files that SQL may name.
    get_files: Callable[[], FileTables] | None = None
    # An evaluation keeps from the model the examples, by their question, that give its answer away.
    hides_example: Callable[[str], bool] = lambda question: False
    # The rules and preferences that `versioned.prefetch` has read for it in one query.
    prefetched: dict[Any, list[Any]] = field(default_factory=dict, init=False, repr=False)

    @classmethod
    def of_request(cls, request: HttpRequest) -> Caller:
        """The signed-in user of a page, in the time zone and the language that are active."""
        zone: Any = timezone.get_current_timezone()
        language = translation.get_language() or settings.LANGUAGE_CODE
        return cls(request.user, get_adapter().get_tenant(request), None, zone, language)

    @property
    def scopes(self) -> Sequence[str]:
        return self.token.scopes if self.token else DEFAULT_SCOPES

    @property
    def token_id(self) -> str:
        return str(self.token.pk) if self.token else ""

    @property
    def is_superuser(self) -> bool:
        return bool(getattr(self.user, "is_superuser", False))

    @property
    def is_staff(self) -> bool:
        return self.is_superuser or bool(getattr(self.user, "is_staff", False))

    @property
    def is_invited(self) -> bool:
        """Whether an operator or the host's code issued or signed what they came in with."""
        return self.is_vouched_for or bool(self.token and self.token.is_issued)

    @property
    def name(self) -> str:
        full_name = self.user.get_full_name() if hasattr(self.user, "get_full_name") else ""
        return str(full_name or self.user.get_username())

    @property
    def language_name(self) -> str:
        """The English name of the caller's language, for a prompt."""
        try:
            return f"{translation.get_language_info(self.language)['name']} ({self.language})"
        except KeyError:
            return self.language

    @cached_property
    def groups(self) -> Sequence[Group]:
        with self.activated():
            return list(get_adapter().get_groups(self))

    @cached_property
    def unit(self) -> str:
        with self.activated():
            return get_adapter().get_unit(self)

    @cached_property
    def is_admitted(self) -> bool:
        with self.activated():
            return bool(self.user.is_active and get_adapter().can_use(self))

    @cached_property
    def access(self) -> Access:
        # `Access` passes this caller to the host's manifests and tools, so each needs the other.
        from mcp_tools.policy.access import Access

        return Access(self)

    @cached_property
    def request(self) -> HttpRequest:
        """A stand-in for the request that admins and viewsets expect."""
        request: Any = HttpRequest()
        hosts = [split_domain_port(host.lstrip("."))[0] for host in settings.ALLOWED_HOSTS]
        request.META.update(SERVER_NAME=next(filter(None, hosts), "localhost"), SERVER_PORT="80")
        request.method, request.path, request.path_info = "GET", "/", "/"
        request.user = self.user
        request.session = SessionStore()
        start_messages(request)
        request.LANGUAGE_CODE = self.language
        return request  # type: ignore[no-any-return]

    def has_perm(self, permission: str) -> bool:
        return hasattr(self.user, "has_perm") and bool(self.user.has_perm(permission))

    @property
    def needs_activating(self) -> bool:
        """Whether the host has an `activate` of its own, which may switch to a tenant's tables."""
        return type(get_adapter()).activate is not Adapter.activate

    def require_admitted(self) -> None:
        if not self.is_admitted:
            raise Refusal("not_permitted", _("You do not have permission to use the copilot."), 403)

    def can(self, feature: Feature) -> bool:
        """It may query the database the first time that it is asked of a feature."""
        return self.access.feature_denial_reason(feature) is None

    @property
    def features(self) -> list[Feature]:
        return [feature for feature in Feature if self.can(feature)]

    def require(self, feature: Feature) -> None:
        if not self.can(feature):
            message = _("You do not have permission for this: %(feature)s.")
            raise Refusal("not_permitted", message % {"feature": feature.label}, 403)

    @contextmanager
    def activated(self) -> Iterator[None]:
        """Run host code and SQL as this caller: in their tenant, time zone and language."""
        # Hosts' context managers need not be re-entrant, so only the outermost use enters one.
        if _active.get() is self:
            yield
            return
        previous = _active.set(self)
        try:
            with (
                timezone.override(self.time_zone),
                translation.override(self.language),
                get_adapter().activate(self),
            ):
                yield
        finally:
            _active.reset(previous)


_active: ContextVar[Caller | None] = ContextVar("active_caller", default=None)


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
        if GROUPS in caller.prefetched:
            return GROUPS.of(caller)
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
