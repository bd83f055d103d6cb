"""The tab that answers "which rule applies to this user?"."""

from typing import Any

from django import forms
from django.contrib.auth import get_user_model
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _

from copilot.console import meter
from copilot.console.registry import page
from copilot.console.selection import ReportScope, users_matching
from copilot.preferences.metering import spender_for
from mcp_tools.auth.models import Token
from mcp_tools.caller import Caller
from usage.models import QuotaRule
from usage.quotas.limits import limits_for, rank, rules_covering
from usage.quotas.sums import standings
from usage.quotas.wording import amounts_of

SUGGESTIONS = 5


class RuleLookupForm(forms.Form):
    user = forms.CharField(label=_("User"), max_length=255)
    context = forms.CharField(label=_("Context"), max_length=64, required=False)
    tenant = forms.CharField(label=_("Tenant"), max_length=255, required=False)
    token = forms.IntegerField(label=_("Token id"), min_value=1, required=False)

    def __init__(self, data: Any, own_tenant: str) -> None:
        super().__init__(data or None, label_suffix="", initial={"tenant": own_tenant})
        self.own_tenant = own_tenant
        self.fields["tenant"].disabled = bool(own_tenant)
        self.fields["context"].widget.attrs["placeholder"] = meter.CHAT_CONTEXT
        self.fields["user"].widget.attrs["placeholder"] = _("Username, name or email")

    def clean_user(self) -> Any:
        typed, field = self.cleaned_data["user"], get_user_model().USERNAME_FIELD
        users = users_matching(typed).order_by(field)
        if self.own_tenant:
            users = users.filter(pk__in=Token.objects.filter(tenant=self.own_tenant).values("user"))
        found = (
            list(users.filter(**{field: typed}))
            or list(users.filter(**{f"{field}__iexact": typed})[:SUGGESTIONS])
            or list(users[:SUGGESTIONS])
        )
        if not found:
            raise forms.ValidationError(_("No user matches “%s”.") % typed)
        if len(found) > 1:
            names = ", ".join(str(user.get_username()) for user in found)
            raise forms.ValidationError(_("Several users match, such as: %s.") % names)
        return found[0]

    def clean_token(self) -> Token | None:
        if (pk := self.cleaned_data["token"]) is None or "user" not in self.cleaned_data:
            return None
        tokens = Token.objects.filter(user=self.cleaned_data["user"], pk=pk)
        if token := (tokens.filter(tenant=self.own_tenant) if self.own_tenant else tokens).first():
            return token
        raise forms.ValidationError(_("This user has no token with that id."))


@page("rules", _("Which rule applies?"), position=70, filters=())
def rules(request: HttpRequest, selection: ReportScope) -> dict[str, Any]:
    form = RuleLookupForm(request.GET if "user" in request.GET else None, selection.tenant)
    if not form.is_valid():
        return {"form": form}
    asked = form.cleaned_data
    token = asked["token"]
    caller = Caller(asked["user"], token.tenant if token else asked["tenant"], token)
    spender = spender_for(caller, asked["context"].lower() or meter.CHAT_CONTEXT)
    found = standings(limits_for(spender))
    if selection.tenant:
        found = list(filter(meter.may_be_shown, found))
    covering = sorted(rules_covering(spender), key=lambda rule: (rule.period, rank(rule)))
    in_force = {standing.limit.rule for standing in found if not standing.limit.is_default}
    return {
        "form": form,
        "caller": caller,
        "spender": spender,
        "limits": [meter.describe(standing) for standing in found],
        "rules": [
            {
                "rule": rule,
                "amounts": amounts_of(rule),
                "verdict": _verdict(rule, covering, in_force),
            }
            for rule in covering
        ],
        "free": meter.free_allowance(spender),
    }


def _verdict(rule: QuotaRule, covering: list[QuotaRule], in_force: set[QuotaRule]) -> Any:
    if rule in in_force:
        return _("Applies on top") if rule.pooled else _("Applies")
    rivals = [other for other in covering if other.period == rule.period and not other.pooled]
    if any(rank(other) < rank(rule) for other in rivals):
        return _("A more specific rule wins")
    return _("A higher limit wins") if amounts_of(rule) else _("Exempts this user")
