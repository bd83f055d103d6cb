"""Whether a user may still read what they once read, by tool, table, column and mask.

Rows are no part of it: one that has since left the user's queryset is history.
"""

from collections.abc import Iterable, Iterator
from functools import cache

from django.apps import apps
from django.db.models import Model
from django.utils.functional import cached_property

from mcp_tools.caller import Caller
from mcp_tools.policy.matrix import Matrix
from mcp_tools.tables.table import Table, db_name_of
from mcp_tools.tools.base import ModelTool, Tool
from mcp_tools.tracing import Read


class Rights:
    """One caller's rights of this moment. Each read is judged once, however many turns made it."""

    def __init__(self, caller: Caller) -> None:
        self.caller = caller
        self._verdicts: dict[Read, bool] = {}

    def allow(self, reads: Iterable[Read]) -> bool:
        return all(map(self._allows, reads))

    def tools_on(self, model: type[Model]) -> list[ModelTool]:
        """Permitted or not."""
        return self._model_tools.get(db_name_of(model), [])

    def _allows(self, read: Read) -> bool:
        if read not in self._verdicts:
            with self.caller.activated():
                self._verdicts[read] = self._judge(read)
        return self._verdicts[read]

    def _judge(self, read: Read) -> bool:
        match read:
            case Read("table", name):
                return self._listed(name) is not None
            case Read("record", name):
                return any(self._views(name))
            case Read("column" | "value" as kind, name, field):
                columns = (table.columns.get(field) for table in self._views(name))
                return any(c and (kind == "column" or not c.is_masked) for c in columns)
        tool = self.caller.access.named(read.name)
        if tool is None or not self._has_right_to(tool):
            return False
        if read.kind == "key":
            return read.field in tool.result_keys(self.caller)
        return read.kind == "tool" or read.field not in tool.masked_keys(self.caller)

    def _has_right_to(self, tool: Tool) -> bool:
        """A narrow token, a lost feature or the switch that stops writes takes no data away."""
        return self.caller.access.permits(tool) or (
            tool.is_entitled(self.caller) and not self._matrix.denial_reason(tool)
        )

    def _listed(self, name: str) -> Table | None:
        model, access = models_by_table().get(name), self.caller.access
        table = access.table(model) if model else None
        # Finding all tables is slow on a large site, so it is left for those of no manifest.
        return table if table and table.db_name == name else access.tables.get(name)

    def _views(self, name: str) -> Iterator[Table]:
        """The table as each of the caller's tools shows it, and as SQL does."""
        for tool in filter(self._has_right_to, self._model_tools.get(name, ())):
            yield tool.table(self.caller)
        if table := self._listed(name):
            yield table

    @cached_property
    def _matrix(self) -> Matrix:
        return Matrix(self.caller)

    @cached_property
    def _model_tools(self) -> dict[str, list[ModelTool]]:
        found: dict[str, list[ModelTool]] = {}
        for tool in self.caller.access.known.values():
            if isinstance(tool, ModelTool):
                found.setdefault(db_name_of(tool.manifest.model), []).append(tool)
        return found


@cache
def models_by_table() -> dict[str, type[Model]]:
    models = sorted(apps.get_models(include_auto_created=True), key=lambda m: m._meta.managed)
    return {db_name_of(model): model for model in models if not model._meta.proxy}
