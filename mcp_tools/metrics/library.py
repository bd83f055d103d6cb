"""The metrics of a model, declared and defined, before anyone's rights are asked."""

from weakref import WeakKeyDictionary

from django.db.models import QuerySet

from mcp_tools.caller import Caller
from mcp_tools.metrics.arguments import Measure
from mcp_tools.metrics.definitions import Metric
from mcp_tools.metrics.models import MetricDefinition
from mcp_tools.metrics.names import name_of
from mcp_tools.tables.table import Table
from mcp_tools.versioned import VersionedRows, of_site_or_tenant

METRICS = VersionedRows(MetricDefinition, of_site_or_tenant)

# Like a caller's rights, definitions are read once for each caller.
_defined: WeakKeyDictionary[Caller, dict[str, dict[str, Metric]]] = WeakKeyDictionary()


def declared_on(table: Table) -> dict[str, Metric]:
    return dict(table.manifest.metrics) if table.manifest else {}


def metrics_on(caller: Caller, table: Table) -> dict[str, Metric]:
    """The host's code wins over an operator, and the whole site's operator over a tenant's."""
    return defined_for(caller).get(name_of(table), {}) | declared_on(table)


def defined_for(caller: Caller) -> dict[str, dict[str, Metric]]:
    """Operators' metrics by model and name."""
    if caller not in _defined:
        found: dict[str, dict[str, Metric]] = {}
        for row in sorted(METRICS.of(caller), key=lambda row: (row.tenant, row.name)):
            found.setdefault(row.model, {}).setdefault(row.name, metric_of(row))
        _defined[caller] = found
    return _defined[caller]


def assume(caller: Caller, defined: dict[str, dict[str, Metric]]) -> None:
    """Give this caller other definitions than the stored ones, as a preview or a check does."""
    _defined[caller] = defined


def definitions_in(tenant: str) -> QuerySet[MetricDefinition]:
    return MetricDefinition.objects.filter(tenant__in={"", tenant})


def metric_of(row: MetricDefinition) -> Metric:
    """Its expression is a measure as a question would have it."""
    measure = Measure.model_construct(
        name=row.name,
        measure=row.measure or None,
        of=row.of or None,
        formula=row.formula or None,
        filters=row.filters or None,
    )
    synonyms = [word.strip() for word in row.synonyms.split(",") if word.strip()]
    return Metric(
        measure, label=row.label, description=row.description, unit=row.unit, synonyms=synonyms
    )
