"""Why a quota rule or a price would match no call.

Units, tenants and models are the host's to name, and one may be new. So these only warn.
"""

from django.contrib.auth import get_user_model
from django.utils.translation import gettext as _

from copilot import conf
from copilot.preferences.catalogue import groups_for
from copilot.preferences.effective import preferences_for
from copilot.preferences.models import Preferences, ProviderConfig
from copilot.providers.vendors import VENDORS
from mcp_tools import Caller
from mcp_tools.auth.models import Token
from mcp_tools.errors import suggest
from usage.models import DailyUsage, ModelCall, ModelPrice, QuotaRule, Tally

# The host's adapter is asked about each, and a site may have millions.
MAX_USERS_ASKED = 500

_PENDING = ModelCall.objects.filter(rolled_up=False)


def warnings_for_rule(rule: QuotaRule) -> list[str]:
    warnings = []
    if rule.unit and rule.unit not in (units := _units(rule)):
        text = _("This rule matches nobody yet: no user is known to be in the unit “%(name)s”.")
        warnings.append(text % {"name": rule.unit} + suggest(rule.unit, units))
    if rule.tenant and rule.tenant not in (tenants := _tenants()):
        text = _("This rule matches nobody yet: the tenant “%(name)s” has not used the copilot.")
        warnings.append(text % {"name": rule.tenant} + suggest(rule.tenant, tenants))
    return warnings


def warnings_for_price(price: ModelPrice) -> list[str]:
    wanted = price.provider.lower()
    names = {model.lower() for provider, model in _models() if wanted in ("", provider)}
    if price.model.lower() in names:
        return []
    text = _("This price matches no call yet: no model “%(name)s” is set up or has been called.")
    return [text % {"name": price} + suggest(price.model.lower(), names)]


def _units(rule: QuotaRule) -> set[str]:
    accounts = Tally.objects.filter(period="total", account__startswith="unit:")
    units = {name.removeprefix("unit:") for name in accounts.values_list("account", flat=True)}
    units.update(_PENDING.values_list("unit", flat=True).distinct())
    for user in get_user_model()._default_manager.order_by("-pk")[:MAX_USERS_ASKED]:
        if rule.unit in units:
            break
        units.add(Caller(user, rule.tenant).unit)
    return units - {""}


def _tenants() -> set[str]:
    tables = (Token.objects, Preferences.objects, Tally.objects.filter(account="global:"), _PENDING)
    return {name for rows in tables for name in rows.values_list("tenant", flat=True).distinct()}


def _models() -> set[tuple[str, str]]:
    """Each with its provider: those that have been called, chosen or offered."""
    tables = (DailyUsage.objects, _PENDING, ProviderConfig.objects)
    found = {pair for rows in tables for pair in rows.values_list("provider", "model").distinct()}
    for tenant in {"", *Preferences.objects.values_list("tenant", flat=True)}:
        preferences = preferences_for(tenant)
        found |= {(provider, preferences.model(provider).value) for provider in VENDORS}
    for provider in VENDORS:
        found |= {(provider, m.id) for group in groups_for(provider, "") for m in group.models}
    return found | {("gateway", conf.gateway_mode())}
