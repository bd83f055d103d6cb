from datetime import datetime, timedelta
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django.utils import timezone
from django.utils.cache import add_never_cache_headers
from django.utils.text import format_lazy
from django.utils.translation import gettext_lazy as _

from mcp_tools.auth.models import DEFAULT_DAYS, OPERATOR_SCOPES, SCOPES, Token
from mcp_tools.auth.tokens import set_secret


class TokenForm(forms.ModelForm):  # type: ignore[type-arg]
    scopes = forms.MultipleChoiceField(
        label=_("Scopes"),
        choices=[(scope, scope) for scope in SCOPES],
        initial=list(OPERATOR_SCOPES),
        widget=forms.CheckboxSelectMultiple,
        help_text=_("With “approve”, whoever holds the token can approve their own changes."),
    )

    class Meta:
        help_texts = {
            "expires_at": format_lazy(_("If empty, {days} days from now."), days=DEFAULT_DAYS)
        }

    def clean_expires_at(self) -> datetime:
        return self.cleaned_data["expires_at"] or timezone.now() + timedelta(days=DEFAULT_DAYS)


@admin.register(Token)
class TokenAdmin(admin.ModelAdmin):  # type: ignore[type-arg]
    form = TokenForm
    fields = ["user", "name", "tenant", "scopes", "expires_at"]
    raw_id_fields = ["user"]
    list_display = [
        "__str__",
        "user",
        "tenant",
        "scope_list",
        "is_live",
        "expires_at",
        "last_used_at",
    ]
    list_select_related = ["user"]
    search_fields = ["name", "hint", "tenant"]
    actions = ["revoke"]

    def has_add_permission(self, request: HttpRequest) -> bool:
        # Whoever mints a token for a user, in a tenant, can act as that user there.
        return bool(getattr(request.user, "is_superuser", False))

    def has_change_permission(self, request: HttpRequest, obj: Token | None = None) -> bool:
        return False

    def has_revoke_permission(self, request: HttpRequest) -> bool:
        return super().has_change_permission(request) or self.has_delete_permission(request)

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        obj.secret = set_secret(obj)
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

    @admin.display(description=_("active"), boolean=True)
    def is_live(self, token: Token) -> bool:
        return token.status == "active"

    @admin.action(description=_("Revoke the selected tokens"), permissions=["revoke"])
    def revoke(self, request: HttpRequest, queryset: QuerySet[Token]) -> None:
        count = Token.objects.filter(pk__in=queryset).revoke()
        messages.success(request, _("Tokens revoked: %(count)d.") % {"count": count})
