"""The admin sites that the host serves, and the requests that their pages would get."""

import copy
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from typing import Any

from django.contrib.admin import AdminSite, ModelAdmin
from django.contrib.admin.utils import quote
from django.http import HttpRequest
from django.urls import NoReverseMatch, ResolverMatch, URLResolver, get_resolver, reverse

from mcp_tools.caller import Caller


def mounted_sites(urlconf: Any = None) -> list[AdminSite]:
    """In the order of the URLs. A site without one admits nobody, whatever it has registered."""
    return _sites_under(get_resolver(urlconf))


@lru_cache(maxsize=8)
def _sites_under(resolver: URLResolver) -> list[AdminSite]:
    sites = (getattr(view, "admin_site", None) for view in _views(resolver.url_patterns))
    return list(dict.fromkeys(site for site in sites if isinstance(site, AdminSite)))


def _views(patterns: Iterable[Any]) -> Iterator[Any]:
    for pattern in patterns:
        if isinstance(pattern, URLResolver):
            yield from _views(pattern.url_patterns)
        else:
            yield pattern.callback


def admin_request(
    caller: Caller, admin: "ModelAdmin[Any]", view: str = "changelist", pk: Any = None
) -> HttpRequest:
    """The caller's request at one of the admin's pages, since admins ask where they are."""
    request: Any = copy.copy(caller.request)
    site = admin.admin_site.name
    name = f"{admin.opts.app_label}_{admin.opts.model_name}_{view}"
    kwargs = {} if pk is None else {"object_id": str(quote(pk))}
    request.current_app = site
    request.resolver_match = ResolverMatch(
        getattr(admin, f"{view}_view"), (), kwargs, name, ["admin"], [site]
    )
    with suppress(NoReverseMatch):
        request.path = request.path_info = reverse(f"{site}:{name}", kwargs=kwargs)
    return request  # type: ignore[no-any-return]
