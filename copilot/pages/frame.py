"""The base of the pages that live in an iframe."""

import secrets
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.middleware.csrf import get_token
from django.template.loader import render_to_string
from django.templatetags.static import static
from django.utils import translation
from django.utils.decorators import method_decorator
from django.utils.safestring import mark_safe
from django.views import View
from django.views.decorators.cache import never_cache
from django.views.decorators.clickjacking import xframe_options_exempt
from django.views.i18n import JavaScriptCatalog

from copilot import conf
from copilot.pages.assets import import_map
from copilot.pages.csp import ancestor_patterns, content_security_policy
from copilot.pages.embedding import api_root, script_json

if TYPE_CHECKING:
    from django_stubs_ext import StrOrPromise


@method_decorator([login_not_required, xframe_options_exempt, never_cache], name="dispatch")
class FramePage(View):
    """An empty page under a strict CSP that starts one ES module, which renders into `#app`.

    It holds no data and needs no login: the module gets a token from the page around it (see
    `lib/host.js`). A subclass names its `title`, `module` and `stylesheets`.
    """

    title: "StrOrPromise"
    module: str
    stylesheets: tuple[str, ...] = ()
    # The apps whose modules and JavaScript translations the page uses.
    packages: tuple[str, ...] = ("copilot",)

    def get(self, request: HttpRequest, **kwargs: Any) -> HttpResponse:
        nonce = secrets.token_urlsafe(16)
        with translation.override(requested_language(request)):
            context = {
                "title": self.title,
                "nonce": nonce,
                "module": self.module,
                "stylesheets": [*self.stylesheets, *conf.EXTRA_STYLESHEETS.get()],
                "import_map": script_json(import_map(self.packages)),
                "config": self.get_config(),
                "catalog": self.get_catalog(),
            }
            page = render_to_string("copilot/frame.html", context)
        policy = content_security_policy(nonce)
        return HttpResponse(page, headers={"Content-Security-Policy": policy})

    def get_config(self) -> dict[str, Any]:
        """What `lib/config.js` exports."""
        config: dict[str, Any] = {
            "root": api_root(),
            "parents": ancestor_patterns(),
            "extensions": [static(path) for path in conf.EXTRA_SCRIPTS.get()],
            "linkHosts": [host.lower() for host in conf.LINK_HOSTS.get()],
            "shortcut": conf.SHORTCUT.get().lower(),
        }
        user = getattr(self.request, "user", None)
        if user and user.is_authenticated:
            config["csrfToken"] = get_token(self.request)
        return config

    def get_catalog(self) -> str:
        script = JavaScriptCatalog(packages=list(self.packages)).get(self.request).content.decode()
        return mark_safe(script.replace("</", r"<\/"))


def requested_language(request: HttpRequest) -> str | None:
    """The host page's language, since a frame on another site gets no language cookie."""
    with suppress(LookupError):
        return translation.get_supported_language_variant(request.GET.get("language", "").lower())
    return translation.get_language()
