from typing import Any

from django.conf import settings
from django.core.checks import CheckMessage, Error, Warning, register
from django.core.exceptions import ImproperlyConfigured

from mcp_tools import conf
from mcp_tools.derived.admins.sites import mounted_sites


@register("mcp_tools")
def check_admins(**kwargs: Any) -> list[CheckMessage]:
    try:
        if conf.ADMIN.get() == "off" or not getattr(settings, "ROOT_URLCONF", None):
            return []
    except ImproperlyConfigured:
        return []  # reported with the other settings
    sites = mounted_sites()
    if not sites:
        text = f"{conf.ADMIN.name} is on, but no admin site has URLs, so it gives no tools."
        return [Warning(text, "Add the site's `urls` to the URLconf.", id="mcp_tools.W020")]
    messages: list[CheckMessage] = []
    for admin in (admin for site in sites for admin in site._registry.values()):
        for owner in (admin, *admin.inlines):
            for name in getattr(owner, "mcp_masked", ()):
                fields = [field.name for field in owner.model._meta.concrete_fields]
                if name not in fields:
                    text = f"'mcp_masked' names '{name}', which is not a field."
                    hint = f"Make it a list of some of: {', '.join(fields)}."
                    messages.append(Error(text, hint, obj=type(admin), id="mcp_tools.E020"))
                    break
    return messages
