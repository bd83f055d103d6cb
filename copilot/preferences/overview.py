"""The table of values in force that the admin shows, with where each comes from."""

from dataclasses import dataclass
from typing import Any

from django.utils.translation import gettext as _

from copilot import conf
from copilot.preferences.effective import Effective, Sourced
from copilot.providers.vendors import VENDORS


@dataclass(frozen=True)
class Line:
    label: str
    value: str
    source: str


def overview(preferences: Effective, *, shows_site_address: bool) -> list[Line]:
    lines = []
    if mode := conf.gateway_mode():
        switch = conf.PROXY if mode == "proxy" else conf.CODING_PLAN
        lines.append(_line(_("Provider"), Sourced(_("A gateway"), switch.source, switch.name)))
    elif provider := preferences.provider.value:
        lines.append(_line(_("Provider"), preferences.provider, str(VENDORS[provider].label)))
        lines.append(_line(_("Model"), preferences.model(provider)))
        url = preferences.base_url(provider)
        if url.value and (shows_site_address or url.source in ("tenant", "default")):
            lines.append(_line(_("Address"), url))
    lines.append(_line(_("Steps in a turn"), preferences.max_steps))
    lines.append(_line(_("Tokens in a reply"), preferences.max_tokens))
    for name in conf.PROVIDERS:
        if (key := preferences.key(name)).value:
            label = _("Key for %(provider)s") % {"provider": VENDORS[name].label}
            lines.append(_line(label, key, shown=_("Set")))
    return lines


def _line(label: str, sourced: Sourced[Any], shown: str = "") -> Line:
    sources = {
        "tenant": _("This tenant's preferences"),
        "site": _("The site's preferences"),
        "setting": _("The Django setting %(name)s") % {"name": sourced.name},
        "environment": _("The environment variable %(name)s") % {"name": sourced.name},
        "default": _("The default"),
    }
    return Line(label, shown or str(sourced.value), sources[sourced.source])
