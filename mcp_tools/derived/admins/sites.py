"""The admin sites that the host serves, and the requests that their pages would get."""

import copy
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from typing import Any

from django.contrib.admin import AdminSite, ModelAdmin
from django.contrib.admin.utils import quote
from django.http import HttpRequest
from django.urls import (
    NoReverseMatch,
    ResolverMatch,
    URLResolver,
    get_resolver,
    get_script_prefix,
    reverse,
)

from mcp_tools.caller import Caller


def mounted_sites(urlconf: Any = None) -> list[AdminSite]:
    """The admin sites that have a URL, in the URLs' order. Any other site admits nobody."""
    return _sites_under(get_resolver(urlconf))


@lru_cache(maxsize=8)
def _sites_under(resolver: URLResolver) -> list[AdminSite]:
    owners = (getattr(view, "model_admin", view) for view in _views(resolver.url_patterns))
    sites = (getattr(owner, "admin_site", None) for owner in owners)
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
    object_id = None if pk is None else str(quote(pk))
    prefix = get_script_prefix()
    request.path, request.resolver_match = _page(admin, view, object_id, caller.language, prefix)
    request.path_info = "/" + request.path.removeprefix(prefix)
    request.current_app = admin.admin_site.name
    return request  # type: ignore[no-any-return]


@lru_cache(maxsize=4096)
def _page(
    admin: "ModelAdmin[Any]", view: str, object_id: str | None, language: str, prefix: str
) -> tuple[str, ResolverMatch]:
    """An admin page's URL and match. The cache is keyed by prefix and language, as URLs are."""
    site, path = admin.admin_site.name, prefix
    name = f"{admin.opts.app_label}_{admin.opts.model_name}_{view}"
    kwargs = {} if object_id is None else {"object_id": object_id}
    with suppress(NoReverseMatch):
        path = reverse(f"{site}:{name}", kwargs=kwargs)
    return path, ResolverMatch(getattr(admin, f"{view}_view"), (), kwargs, name, ["admin"], [site])
