from collections.abc import Iterator
from typing import Any, ClassVar

from django.contrib import admin, messages
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect, JsonResponse
from django.urls import URLPattern, path, reverse
from django.utils.decorators import method_decorator
from django.utils.translation import gettext_lazy as _
from django.views.decorators.debug import sensitive_post_parameters, sensitive_variables
from django.views.decorators.http import require_POST

from copilot import conf
from copilot.number_inputs import NUMBER_INPUTS
from copilot.preferences.effective import Effective, preferences_for
from copilot.preferences.forms import CLOUDS, PreferencesForm
from copilot.preferences.metering import LedgerMeter
from copilot.preferences.models import Preferences, ProviderFailure
from copilot.preferences.overview import overview
from copilot.preferences.verification import verify_default
from copilot.providers.vendors import VENDORS
from copilot.secret_inputs import KeepsTypedSecrets
from mcp_tools import Caller
from mcp_tools.api.http import never_atomic
from mcp_tools.caller import get_adapter
from mcp_tools.errors import Refusal
from mcp_tools.model_admins import OPENED_WITH, ChecksStalePages

_OUTCOMES = {
    "tools": (messages.SUCCESS, _("The model %(model)s answered, and can use tools.")),
    "text only": (
        messages.WARNING,
        _("The model %(model)s answered, but did not use the tool it was given."),
    ),
    "error": (messages.ERROR, _("The model %(model)s failed. %(detail)s")),
}


@admin.register(Preferences)
class PreferencesAdmin(ChecksStalePages, KeepsTypedSecrets):
    form = PreferencesForm
    formfield_overrides = NUMBER_INPUTS
    list_display = ["__str__", "provider", "maintenance_mode", "updated_at"]
    ordering = ["tenant"]
    fieldsets: ClassVar[Any] = [
        (None, {"fields": ["tenant", "provider", "max_steps", "max_tokens"]}),
        *((VENDORS[n].label, {"fields": [f"{n}_model", f"{n}_key"]}) for n in conf.VENDOR_KEYS),
        (
            _("Clouds"),
            {
                "fields": [f"{name}_model" for name in CLOUDS],
                "description": _("A cloud's address and credentials come from the environment."),
            },
        ),
        (
            _("Self-hosted"),
            {
                "fields": [
                    "base_url",
                    "openai_compatible_model",
                    "openai_compatible_key",
                    "local_model",
                ]
            },
        ),
        (None, {"fields": ["remove_keys"]}),
        (_("Access"), {"fields": ["free_daily_limit", "maintenance_mode", "allow_public_signup"]}),
    ]

    class Media:
        css = {"all": ["copilot/css/admin.css"]}

    def get_queryset(self, request: HttpRequest) -> QuerySet[Preferences]:
        rows = super().get_queryset(request)
        return rows.filter(tenant=tenant) if (tenant := confined_to(request)) else rows

    def has_add_permission(self, request: HttpRequest) -> bool:
        has_one = confined_to(request) and self.get_queryset(request).exists()
        return super().has_add_permission(request) and not has_one

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        return ["tenant"] if obj or confined_to(request) else []

    def get_fieldsets(self, request: HttpRequest, obj: Any = None) -> Any:
        if obj is None or self.has_change_permission(request, obj):
            return self.fieldsets
        # A read-only page has no form, and the keys exist only as its fields.
        parts = [(t, [f for f in s["fields"] if "_key" not in f]) for t, s in self.fieldsets]
        return [(title, {"fields": fields}) for title, fields in parts if fields]

    def get_form(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        form: Any = super().get_form(request, *args, **kwargs)  # a new class each time
        form.own_tenant = confined_to(request) or None
        return form

    @method_decorator([sensitive_post_parameters(), sensitive_variables()])
    def changeform_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        return super().changeform_view(request, *args, **kwargs)

    def render_change_form(
        self, request: HttpRequest, context: Any, *args: Any, **kwargs: Any
    ) -> Any:
        row = context["original"]
        context |= self._in_force(request, row.tenant if row else confined_to(request))
        return super().render_change_form(request, context, *args, **kwargs)

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        context = {**(extra_context or {}), **self._in_force(request, confined_to(request))}
        # A provider's message may describe the site's account, or quote any user.
        if self.has_change_permission(request) and not confined_to(request):
            context["failures"] = ProviderFailure.objects.order_by("-pk")
        return super().changelist_view(request, context)

    def get_urls(self) -> list[URLPattern]:
        # The ledger is written from other threads while this request waits for the model.
        view = never_atomic(self.admin_site.admin_view(require_POST(self.test_view)))
        return [path("test/", view, name="copilot_preferences_test"), *super().get_urls()]

    @method_decorator([sensitive_post_parameters(), sensitive_variables()])
    def test_view(self, request: HttpRequest) -> HttpResponse:
        """The form's script sends its fields and stays on the page, so no typed key is lost."""
        if not self.has_change_permission(request):
            raise PermissionDenied
        tenant = confined_to(request) or request.POST.get("tenant", "").strip()
        row = self.get_queryset(request).filter(tenant=tenant).first()
        outcomes = list(self._test(request, tenant, row))
        if not request.accepts("text/html"):
            tags = messages.DEFAULT_TAGS
            return JsonResponse({"messages": [[tags[level], text] for level, text in outcomes]})
        for level, text in outcomes:
            self.message_user(request, text, level)
        page, args = ("change", [row.pk]) if row else ("changelist", [])
        name = f"{self.admin_site.name}:copilot_preferences_{page}"
        return HttpResponseRedirect(reverse(name, args=args))

    def _test(
        self, request: HttpRequest, tenant: str, row: Preferences | None
    ) -> Iterator[tuple[int, str]]:
        typed = request.POST.copy()
        typed.pop(OPENED_WITH, None)  # nothing is saved, so the page may be stale
        form = self.get_form(request, row, change=bool(row))(typed, instance=row)
        if typed.keys().isdisjoint(form.fields.keys() - {"tenant"}):
            preferences = preferences_for(tenant)
        elif form.is_valid():
            site = Preferences.objects.filter(tenant="") if tenant else ()
            preferences = Effective([form.save(commit=False), *site])
        else:
            for name, errors in form.errors.items():
                label = f"{form[name].label}: " if name in form.fields else ""
                yield messages.ERROR, label + " ".join(errors)
            return

        meter = LedgerMeter(Caller(request.user, tenant), "verify")
        # What a provider says of the site's account is not for a tenant's staff.
        may_read = not confined_to(request) or preferences.is_tenants_own_account
        try:
            for model, verdict in verify_default(preferences, meter):
                level, text = _OUTCOMES[verdict.kind]
                detail = f"{verdict.detail} {verdict.report if may_read else ''}".strip()
                yield level, text % {"model": model, "detail": detail}
                if verdict.kind == "tools":
                    break  # of a pool, one that works is enough
        except Refusal as refusal:
            yield messages.ERROR, refusal.message

    def _in_force(self, request: HttpRequest, tenant: str) -> dict[str, Any]:
        preferences = preferences_for(tenant)
        return {
            "in_force": overview(preferences, shows_site_address=not confined_to(request)),
            "in_force_tenant": tenant,
            "what_is_missing": "" if conf.gateway_mode() else preferences.what_is_missing(),
            "may_test": self.has_change_permission(request),
        }


def confined_to(request: HttpRequest) -> str:
    """Staff who belong to a tenant see that tenant's preferences and no others."""
    return "" if getattr(request.user, "is_superuser", False) else get_adapter().get_tenant(request)
