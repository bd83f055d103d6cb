import mimetypes
import re
from typing import Any

from django.apps import apps
from django.conf import settings
from django.core import checks

from copilot import conf
from copilot.pages.csp import other_ancestors

ORIGIN = re.compile(r"\*|(https?://)?(\*\.)?[a-z0-9.-]+(:(\d+|\*))?")


@checks.register()
def check_pages(**kwargs: Any) -> list[checks.CheckMessage]:
    return [*_app_order(), *_ancestors(), *_script_type(), *_storage()]


def _app_order() -> list[checks.CheckMessage]:
    names = [app.name for app in apps.get_app_configs()]
    ahead = set(names[: names.index("copilot")]) & {"django.contrib.admin", "unfold"}
    return [
        checks.Warning(
            f"The admin has no Copilot button, because the templates of {name} come first.",
            hint=f'List "copilot" before "{name}" in INSTALLED_APPS.',
            id="copilot.W301",
        )
        for name in sorted(ahead)
    ]


def _ancestors() -> list[checks.CheckMessage]:
    return [
        checks.Error(
            f"{conf.FRAME_ANCESTORS.name} holds {source!r}, which is not an origin.",
            hint="Write it as https://app.example.com or https://*.example.com, with no path.",
            id="copilot.E302",
        )
        for source in other_ancestors()
        if not ORIGIN.fullmatch(source)
    ]


def _script_type() -> list[checks.CheckMessage]:
    if "javascript" in (mimetypes.guess_type("module.js")[0] or ""):
        return []
    message = "This machine serves .js files with a type that browsers refuse for modules."
    hint = 'Call mimetypes.add_type("text/javascript", ".js") in your settings.'
    return [checks.Warning(message, hint=hint, id="copilot.W303")]


def _storage() -> list[checks.CheckMessage]:
    setting = conf.ATTACHMENT_STORAGE
    if setting.get() in settings.STORAGES:
        return []
    message = f"{setting.name} is {setting.get()!r}, which is not in STORAGES."
    hint = f"Name one of: {', '.join(settings.STORAGES)}."
    return [checks.Error(message, hint=hint, id="copilot.E304")]
