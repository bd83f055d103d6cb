"""What a SELECT's keys and equalities say about its rows: which columns decide which others."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from mcp_tools.sql.compiler.values import ANYTHING, GROUP, Source, Sql


@dataclass
class Facts:
    """Columns and expressions go by their `key`, and a source's whole row by its alias."""

    sources: list[Source]
    joined: list[tuple[Sql, Sql]] = field(default_factory=list)  # equal columns of two sources
    _rules: list[tuple[frozenset[str], set[str]]] = field(default_factory=list)
    _equal: list[tuple[str, str]] = field(default_factory=list)

    def equate(self, left: Sql, right: Sql, optional: Source | None = None) -> None:
        """Note an equality. That of an outer join holds only where its `optional` side is there."""

        def is_optional(side: Sql) -> bool:
            reads, prefix = side.lineage.reads, optional.key_of("") if optional else ""
            return bool(reads) and all(key.startswith(prefix) for key in reads)

        if optional and not (is_optional(left) or is_optional(right)):
            return
        if left.source in self.sources and right.source in self.sources:
            self.joined.append((left, right))
        for known, decided in ((left, right), (right, left)):
            causes, effects = frozenset(filter(self.is_own, known.lineage.reads)), {decided.key}
            if optional and not is_optional(decided):
                causes |= {f"with {optional.alias}"}
                effects |= {f"with {decided.source.alias}"} if decided.source else set()
            else:
                self._equal.append((decided.key, known.key))
            self._rules.append((causes, effects))

    def is_own(self, key: str) -> bool:
        """False for a constant, and for an enclosing query's column, which is a constant here."""
        prefixes = tuple(source.key_of("") for source in self.sources)
        return key in (ANYTHING, GROUP) or key.startswith(prefixes)

    def equal_to(self, key: str) -> list[str]:
        found = [key]
        for each in found:
            found += {other for one, other in self._equal if one == each and other not in found}
        return found

    def decided_by(self, keys: Iterable[str], rows: Iterable[Source] = ()) -> set[str]:
        """All that has one value, among rows which agree in these keys and these sources' rows."""
        known = {*keys, *(name for row in rows for name in (row.alias, f"with {row.alias}"))}
        size = -1
        while size < len(known):
            size = len(known)
            for causes, effects in self._rules:
                known |= effects if causes <= known else set()
            for source in self.sources:
                columns = {source.key_of(o.sql_name): o.sql_name for o in source.outputs}
                given = frozenset(columns[key] for key in known & columns.keys())
                is_decided = source.inputs.reads <= known and source.relation.is_unique(given)
                if source.alias in known or is_decided:
                    known |= {source.alias, *columns}
        return known

    def decides(self, known: set[str], value: Sql) -> bool:
        return value.key in known or all(
            key in known for key in value.lineage.reads if self.is_own(key)
        )
