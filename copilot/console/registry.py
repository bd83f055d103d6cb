"""Where other modules add to the console. Register from a module that is imported at start-up."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

from django.http import HttpRequest, HttpResponse
from django.utils.functional import Promise

from copilot.console.selection import ReportScope

Provider = Callable[[HttpRequest, ReportScope], dict[str, Any] | HttpResponse]
Section = TypeVar("Section", bound=Callable[[ReportScope], Any])
Probe = Callable[[], bool | None]


@dataclass(frozen=True)
class Page:
    slug: str
    title: str | Promise
    template: str
    provide: Provider  # the template's context, or a whole response
    position: int
    filters: tuple[str, ...]


pages: dict[str, Page] = {}
overview_sections: dict[str, Callable[[ReportScope], Any]] = {}
probes: dict[str, Probe] = {}


def page(
    slug: str,
    title: str | Promise,
    *,
    template: str = "",
    position: int = 50,
    filters: tuple[str, ...] = ("dates",),
) -> Callable[[Provider], Provider]:
    """Add a tab. `filters` may hold "dates" and "search". The console checks the permission."""

    def register(provide: Provider) -> Provider:
        name = template or f"admin/copilot/console/{slug}.html"
        pages[slug] = Page(slug, title, name, provide, position, filters)
        return provide

    return register


def overview_section(key: str) -> Callable[[Section], Section]:
    """Add a key to the answer of `GET /api/admin/copilot/overview`."""

    def register(section: Section) -> Section:
        overview_sections[key] = section
        return section

    return register


def probe(name: str) -> Callable[[Probe], Probe]:
    """Add a readiness check. False or an exception is a failure, and None means "not in use"."""
    return lambda check: probes.setdefault(name, check)
