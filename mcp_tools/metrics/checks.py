"""System checks for metrics and `time_field`, made as someone who may read all that is exposed."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from django.apps import apps
from django.core.checks import CheckMessage, Error, Tags, Warning, register
from django.db import connections, models, router

from mcp_tools import conf
from mcp_tools.caller import Caller
from mcp_tools.errors import ToolError
from mcp_tools.metrics import library
from mcp_tools.metrics.catalog import is_date
from mcp_tools.metrics.definitions import Metric
from mcp_tools.metrics.measures import check_name, define
from mcp_tools.metrics.models import MetricDefinition
from mcp_tools.metrics.names import name_of
from mcp_tools.policy.access import Access
from mcp_tools.registry import registry
from mcp_tools.sql.examples import widest_table
from mcp_tools.tables import links
from mcp_tools.tables.secrets import is_secret_model
from mcp_tools.tables.table import Table


class WidestAccess(Access):
    """It runs none of the host's code that needs a user, and reads no rows."""

    def table(self, model: type[models.Model]) -> Table | None:
        is_exposed = model in registry.manifests or conf.ADMIN.get() != "off"
        if is_secret_model(model) or not (is_exposed or links.is_tag_model(model)):
            return None
        return replace(widest_table(model), manifest=registry.manifests.get(model))

    def link(self, field: Any, model: type[models.Model] | None = None) -> Table | None:
        near, far = links.link_ends(field, model)
        source, target = self.table(near.related_model), self.table(far.related_model)
        return links.link_table(field, source, target) if source and target else None


@register("mcp_tools")
def check_metrics(**kwargs: Any) -> list[CheckMessage]:
    access = WidestAccess(Caller(user=None))
    library.assume(access.caller, {})  # the host's code cannot count on an operator's metric
    messages: list[CheckMessage] = []
    for model, manifest in registry.manifests.items():
        if (manifest.metrics or manifest.time_field) and (table := access.table(model)):
            for message in _check_manifest(access, table):
                message.obj = f"{type(manifest).__module__}.{type(manifest).__qualname__}"
                messages.append(message)
    return messages


@register(Tags.database)
def check_definitions(databases: Sequence[str] | None = None, **kwargs: Any) -> list[CheckMessage]:
    """A warning, since an error would stop `migrate`, and only the running admin can mend it."""
    alias = router.db_for_read(MetricDefinition)
    if alias not in (databases or ()):
        return []
    if MetricDefinition._meta.db_table not in connections[alias].introspection.table_names():
        return []
    messages: list[CheckMessage] = []
    for row in MetricDefinition.objects.order_by("model", "name"):
        access = WidestAccess(Caller(user=None, tenant=row.tenant))
        named = (m for m in apps.get_models() if row.model.endswith(f".{m._meta.model_name}"))
        tables = [t for t in map(access.table, named) if t and name_of(t) == row.model]
        metric = library.metric_of(row)
        fault = _fault(access, tables[0], row.name, metric) if tables else "Its model is gone."
        if fault:
            text = f"The metric '{row}', which an operator defined, cannot be computed."
            messages.append(Warning(text, fault, id="mcp_tools.W201"))
    return messages


def _check_manifest(access: Access, table: Table) -> Iterator[CheckMessage]:
    assert table.manifest
    if (name := table.manifest.time_field) and not is_date(access, table, name):
        hint = "Name an exposed date or datetime, or a path to one."
        yield Error(f"'time_field' names '{name}', which is no date.", hint, id="mcp_tools.E202")
    for name, metric in table.manifest.metrics.items():
        if fault := _fault(access, table, name, metric):
            yield Error(f"The metric '{name}' is not valid.", fault, id="mcp_tools.E201")


def _fault(access: Access, table: Table, name: str, metric: Any) -> str | None:
    if not isinstance(metric, Metric):
        return "Wrap its expression in mcp_tools.Metric()."
    if isinstance(metric.synonyms, str):
        return "'synonyms' must be a list."
    try:
        check_name(table, name)
        define(access, table, name, metric)
    except ToolError as error:
        return error.message
    return None
