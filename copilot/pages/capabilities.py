"""What a user can ask: a section for each family of their tools, with questions to start from."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from itertools import chain, islice, zip_longest
from typing import Any

from django.apps import apps
from django.utils.module_loading import import_string
from django.utils.text import capfirst, get_text_list
from django.utils.translation import gettext as _

from copilot import conf
from copilot.outside.tools import OutsideTool
from copilot.pages.starters import chart_starters, model_starters, record_starters
from copilot.turns.page_context import Page
from copilot.verified.library import verified_starters
from mcp_tools import Caller
from mcp_tools.tables.manifest import ModelTools
from mcp_tools.tools.base import ModelTool, Tool

PAGE_STARTERS = 4
NAMED_TOOLS = 12  # of each outside server


@dataclass
class Section:
    key: str  # a model's label such as "shop.customer", a namespace, or "charts"
    title: Any
    description: Any = ""
    starters: list[Any] = field(default_factory=list)


# For optional apps, such as `dashboards`. A section replaces the one whose key it has.
section_sources: list[Callable[[Caller], Iterable[Section]]] = []


def sections_for(caller: Caller) -> list[Section]:
    verbs: dict[ModelTools, list[str]] = {}
    others: dict[str, list[Tool]] = {}
    servers: dict[str, list[OutsideTool]] = {}
    for tool in caller.access.tools:
        if isinstance(tool, ModelTool):
            verbs.setdefault(tool.manifest, []).append(tool.verb)
        elif isinstance(tool, OutsideTool):
            servers.setdefault(tool.namespace, []).append(tool)
        elif tool.namespace:
            others.setdefault(tool.namespace, []).append(tool)

    with caller.activated():
        sections = [
            *(_model_section(caller, manifest, verbs[manifest]) for manifest in verbs),
            *(_namespace_section(namespace, tools) for namespace, tools in others.items()),
            *(_server_section(namespace, tools) for namespace, tools in servers.items()),
            *_chart_section(caller, verbs),
            *(section for source in section_sources for section in source(caller)),
        ]
        sections = list({section.key: section for section in sections}.values())
        if curator := conf.CAPABILITIES.get():
            sections = list(import_string(curator)(caller, sections))
    return sections


def verified_first(caller: Caller, page: Page | None, questions: list[str]) -> list[str]:
    """Except on a record's page, where the questions about that record lead."""
    verified = list(islice(verified_starters(caller), PAGE_STARTERS))
    is_on_record = page and page.row is not None
    ordered = [*questions, *verified] if is_on_record else [*verified, *questions]
    return list(dict.fromkeys(ordered))[:PAGE_STARTERS]


def starters_for(caller: Caller, sections: list[Section], page: Page | None) -> list[Any]:
    """The verified starters, the page's own questions, then the best of each section in turn."""
    key = page.model._meta.label_lower if page else None
    own = [starter for section in sections if section.key == key for starter in section.starters]
    if page and page.row is not None:
        with caller.activated():
            own = [*record_starters(caller, page.tool.manifest), *own]
    in_turn = chain.from_iterable(zip_longest(*(section.starters for section in sections)))
    return verified_first(caller, page, list(map(str, filter(None, [*own, *in_turn]))))


def _model_section(caller: Caller, manifest: ModelTools, verbs: list[str]) -> Section:
    meta = manifest.model._meta
    words = {
        "list": _("search"),
        "get": _("view"),
        "create": _("add"),
        "update": _("change"),
        "delete": _("delete"),
    }
    actions = get_text_list([word for verb, word in words.items() if verb in verbs], _("and"))
    return Section(
        meta.label_lower,
        capfirst(meta.verbose_name_plural),
        _("You can %(actions)s them.") % {"actions": actions} if actions else "",
        model_starters(caller, manifest, verbs),
    )


def _namespace_section(namespace: str, tools: list[Tool]) -> Section:
    app = apps.app_configs.get(namespace)
    name = app.verbose_name if app else capfirst(namespace.replace("_", " "))
    labels = [str(tool.label or tool.name.rpartition(".")[2]) for tool in tools]
    return Section(
        namespace,
        _("%(name)s actions") % {"name": name},
        " · ".join(labels),
        [_("Help me with this: %(action)s") % {"action": label} for label in labels[:2]],
    )


def _server_section(namespace: str, tools: list[OutsideTool]) -> Section:
    name = tools[0].server.name
    return Section(
        namespace,
        name,
        " · ".join(tool.listed.name.replace("_", " ") for tool in tools[:NAMED_TOOLS]),
        [_("What can you do with %(name)s?") % {"name": name}],
    )


def _chart_section(caller: Caller, manifests: Iterable[ModelTools]) -> list[Section]:
    tables = [table for manifest in manifests if (table := caller.access.table(manifest.model))]
    if not tables:
        return []
    description = _("Ask for any answer as a chart, a table or a few key figures.")
    return [Section("charts", _("Charts"), description, chart_starters(tables))]
