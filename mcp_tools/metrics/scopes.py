"""Leaving out a scope that another in the same join already ensures.

A line's scope is often "its invoice's customer is mine", and an invoice's "its customer is mine".
Applying both would read each table twice. So a scope is taken apart into facts about rows, and is
left out only if every one of them is known to hold. Whatever is not understood here becomes a fact
that equals no other, which keeps its scope in the query.
"""

from collections.abc import Hashable, Iterable

from mcp_tools.internals.row_facts import Place, exists, facts_of, is_key
from mcp_tools.metrics.joins import Node, in_order

Facts = set[Hashable]


class Scopes:
    def __init__(self) -> None:
        self._facts: dict[Node, Facts] = {}

    def arrange(
        self, nodes: set[Node], inner: set[Node], outside: Iterable[Node] = ()
    ) -> tuple[set[Node], set[Node]]:
        """The nodes that can be inner-joined, and those that need their own scope.

        For a sub-query, `outside` are the outer query's nodes that surely have a visible row.
        """
        inner, scoped = set(inner), {*nodes, *outside}
        if len(scoped) == 1:
            return inner, scoped
        for node in in_order(nodes - inner):
            known = self._known(inner, inner & scoped)
            if node.parent in inner and {exists(_place(node)), *self._of(node)} <= known:
                inner.add(node)
        for node in sorted(in_order(nodes), key=lambda node: -len(self._of(node))):
            present = {*inner, *node.line}
            is_ensured = self._of(node) <= self._known(present, present & scoped - {node})
            if is_ensured and not node.has_annotation:
                scoped.remove(node)
        return inner, scoped

    def _known(self, present: set[Node], scoped: set[Node]) -> Facts:
        return {exists(_place(node)) for node in present}.union(*map(self._of, scoped))

    def _of(self, node: Node) -> Facts:
        if node not in self._facts:
            self._facts[node] = facts_of(node.table.rows(), node.table.model, _place(node))
        return self._facts[node]


def _place(node: Node) -> Place:
    if node.parent is None:
        return ()
    above = _place(node.parent)
    local, remote = node.parent.field(node.local), node.field(node.remote)
    if is_key(local) and local.target_field == remote:
        # The node is joined anew, even if its key leads back to an earlier row.
        return (*above, local)
    return (*above, (remote if is_key(remote) and remote.target_field == local else None, node))
