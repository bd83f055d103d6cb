from datetime import datetime, timedelta
from secrets import token_hex
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django.utils import timezone
from django.utils.cache import add_never_cache_headers
from django.utils.translation import gettext_lazy as _

from mcp_tools.auth.models import DEFAULT_DAYS, IN_USE, OPERATOR_SCOPES, SCOPES, Token
from mcp_tools.auth.tokens import PREFIX, set_secret
from mcp_tools.model_admins import GoesWithItsOwner, can_search_users, user_search_fields

STATUSES = {"active": _("Active"), "expired": _("Expired"), "revoked": _("Revoked")}


def _new_start() -> str:
    return PREFIX + token_hex(3)


class TokenForm(forms.ModelForm):  # type: ignore[type-arg]
    scopes = forms.MultipleChoiceField(
        label=_("Scopes"),
        choices=[(scope, scope) for scope in SCOPES],
        initial=list(OPERATOR_SCOPES),
        widget=forms.CheckboxSelectMultiple,
        help_text=_("With “approve”, whoever holds the token can approve their own changes."),
    )
    # A token's first characters are chosen with its form, so a form that is sent again is known.
    start = forms.RegexField(
        rf"^{PREFIX}[0-9a-f]{{6}}\Z", initial=_new_start, required=False, widget=forms.HiddenInput
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        # Only a new token's form has the field. A saved token with no date never expires.
        if expiry := self.fields.get("expires_at"):
            expiry.help_text = _("If empty, {days} days from now.").format(days=DEFAULT_DAYS)

    def clean_expires_at(self) -> datetime:
        expires_at: datetime | None = self.cleaned_data["expires_at"]
        if expires_at and expires_at <= timezone.now():
            raise forms.ValidationError(_("This time has passed."))
        return expires_at or timezone.now() + timedelta(days=DEFAULT_DAYS)

    def clean(self) -> None:
        data = self.cleaned_data
        if issued := Token.objects.filter(user=data.get("user"), hint=data.get("start", "")).last():
            self.data = self.data.copy()  # type: ignore[attr-defined]
            self.data["start"] = _new_start()
            message = _(
                "This form has already issued the token %(token)s, which cannot be shown again. "
                "If you did not copy it, revoke it. Save only if you want a second one."
            )
            raise forms.ValidationError(message % {"token": issued})


class ConditionFilter(admin.SimpleListFilter):
    def conditions(self) -> dict[str, tuple[Any, Q]]:
        """Each choice's label, and what its rows meet."""
        raise NotImplementedError

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, Any]]:
        return [(value, label) for value, (label, _condition) in self.conditions().items()]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        chosen = self.conditions().get(self.value() or "")
        return queryset.filter(chosen[1]) if chosen else queryset


class StatusFilter(ConditionFilter):
    title, parameter_name = _("status"), "status"

    def conditions(self) -> dict[str, tuple[Any, Q]]:
        revoked, expired = Q(revoked_at__isnull=False), Q(expires_at__lte=timezone.now())
        return {
            "active": (STATUSES["active"], ~revoked & ~expired),
            "expired": (STATUSES["expired"], ~revoked & expired),
            "revoked": (STATUSES["revoked"], revoked),
        }


class UseFilter(ConditionFilter):
    title, parameter_name = _("last used"), "used"

    def conditions(self) -> dict[str, tuple[Any, Q]]:
        lately, days = Q(last_used_at__gte=timezone.now() - IN_USE), {"days": IN_USE.days}
        return {
            "lately": (_("In the last %(days)d days") % days, lately),
            "not-lately": (_("Not in the last %(days)d days") % days, ~lately),
            "never": (_("Never"), Q(last_used_at=None)),
        }


class KindFilter(ConditionFilter):
    title, parameter_name = _("kind"), "kind"

    def conditions(self) -> dict[str, tuple[Any, Q]]:
        return {
            "issued": (_("Issued by an operator or by code"), Q(login="", resource="")),
            "launcher": (_("The chat's, for one sign-in"), ~Q(login="")),
            "oauth": (_("A connected app's"), ~Q(resource="")),
        }


@admin.register(Token)
class TokenAdmin(GoesWithItsOwner):
    form = TokenForm
    raw_id_fields = ["user"]
    list_display = [
        "__str__",
        "user",
        "status",
        "last_used_at",
        "expires_at",
        "scope_list",
        "tenant",
    ]
    list_select_related = ["user"]
    list_filter = [StatusFilter, UseFilter, KindFilter]
    actions = ["revoke"]

    def get_search_fields(self, request: HttpRequest) -> list[str]:
        return ["name", "hint", "tenant", *user_search_fields()]

    def get_autocomplete_fields(self, request: HttpRequest) -> list[str]:
        return ["user"] if can_search_users(self.admin_site, request) else []

    def get_fields(self, request: HttpRequest, obj: Any = None) -> list[Any]:
        if obj is None:
            return ["user", "name", "tenant", "scopes", "expires_at", "start"]
        times = ["created_at", "expires_at", "last_used_at", "revoked_at"]
        return ["user", "name", "tenant", "scope_list", "status", *times]

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> list[Any]:
        return self.get_fields(request, obj) if obj else []

    def has_add_permission(self, request: HttpRequest) -> bool:
        # Whoever mints a token for a user, in a tenant, can act as that user there.
        return bool(getattr(request.user, "is_superuser", False))

    def has_change_permission(self, request: HttpRequest, obj: Token | None = None) -> bool:
        return False

    def has_revoke_permission(self, request: HttpRequest) -> bool:
        return super().has_change_permission(request) or self.has_delete_permission(request)

    def add_view(self, request: HttpRequest, form_url: str = "", extra_context: Any = None) -> Any:
        # Whichever button is pressed, the next page has to be the secret's.
        buttons = {"show_save_and_add_another": False, "show_save_and_continue": False}
        return super().add_view(request, form_url, buttons)

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        obj.secret = set_secret(obj, (form.cleaned_data["start"] or _new_start()) + token_hex(21))
        obj.save()

    def response_add(self, request: HttpRequest, obj: Any, *args: Any, **kw: Any) -> HttpResponse:
        # A page and not a message, because messages are kept in a cookie or in the session.
        context = {
            **self.admin_site.each_context(request),
            "title": _("Your new token"),
            "opts": self.opts,
            "secret": obj.secret,
        }
        response = TemplateResponse(request, "mcp_tools/token_issued.html", context)
        add_never_cache_headers(response)
        return response

    @admin.display(description=_("scopes"))
    def scope_list(self, token: Token) -> str:
        return ", ".join(token.scopes)

    @admin.display(description=_("status"))
    def status(self, token: Token) -> str:
        return str(STATUSES[token.status])

    @admin.action(description=_("Revoke the selected tokens"), permissions=["revoke"])
    def revoke(self, request: HttpRequest, queryset: QuerySet[Token]) -> None:
        count = Token.objects.filter(pk__in=queryset).revoke()
        messages.success(request, _("Tokens revoked: %(count)d.") % {"count": count})
