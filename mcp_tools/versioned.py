"""Rows that seldom change, kept in the process under a version that one query reads.

A row's version is its own content, as the database writes it in JSON. So there is nothing to
invalidate: a change by any process, by `update()` or by raw SQL, shows at the next read. Only a
row that the process has not seen in that state is loaded through the ORM.
"""

import copy
import logging
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cache
from operator import attrgetter
from typing import Any, Generic, Protocol, TypeVar

from django.db import DatabaseError, router
from django.db.models import Expression, Model, Q, QuerySet, TextField, Value
from django.db.models.functions import Cast, JSONArray

from mcp_tools.internals.statements import Select

logger = logging.getLogger("mcp_tools")

M = TypeVar("M", bound=Model)

MAX_KEPT_ROWS = 5000


class Reader(Protocol):
    """The part of a caller that this module needs."""

    user: Any
    tenant: str
    prefetched: dict[Any, list[Any]]

    @property
    def needs_activating(self) -> bool: ...


class VersionedRows(Generic[M]):
    """The rows of one model that bear on a caller. `where` gets a user's key and a tenant."""

    def __init__(self, model: type[M], where: Callable[[Any, Any], Q] = lambda *_: Q()) -> None:
        self.model, self.where = model, where
        self._kept: dict[str, M] = {}

    def applies_to(self, caller: Reader) -> bool:
        return True

    def of(self, caller: Reader) -> list[M]:
        """In the order of their keys. It takes a query unless they were prefetched."""
        if (rows := caller.prefetched.get(self)) is not None:
            return rows
        return list(self.select(caller.user.pk, caller.tenant).order_by("pk"))

    def select(self, user: Any, tenant: Any) -> QuerySet[M]:
        # From the primary, since a replica may still have a right that was taken away.
        rows = self.model._default_manager.using(router.db_for_write(self.model))
        return rows.filter(self.where(user, tenant)).order_by()

    def at(self, versions: list[str], caller: Reader) -> list[M]:
        rows = [row for version in versions if (row := self._kept.get(version))]
        if len(rows) < len(versions):
            # Read with their versions again, since they may have changed in between.
            found: QuerySet[Any] = self.select(caller.user.pk, caller.tenant).annotate(
                mcp_version=self.version()
            )
            rows = list(found)
            if len(self._kept) > MAX_KEPT_ROWS:
                self._kept = {}
            self._kept.update({vars(row).pop("mcp_version"): row for row in rows})
        # Copies, so that a related object which one turn loads is not kept for the next.
        return sorted(map(copy.copy, rows), key=attrgetter("pk"))

    def version(self) -> Expression:
        names = (field.attname for field in self.model._meta.concrete_fields)
        return Cast(JSONArray(*names), TextField())


def prefetch(caller: Reader, wanted: Iterable[VersionedRows[Any]]) -> None:
    """Give the caller all of these as they now stand, with one query for each database."""
    by_database = defaultdict(list)
    for rows in wanted:
        if rows not in caller.prefetched and rows.applies_to(caller):
            by_database[router.db_for_write(rows.model)].append(rows)
    for alias, group in by_database.items():
        try:
            for rows, versions in zip(group, _read_versions(caller, alias, group), strict=True):
                caller.prefetched[rows] = rows.at(versions, caller)
        except DatabaseError:
            # Each part then reads for itself, and decides what its own failure means.
            logger.exception("A turn's rules could not be read together.")


def _read_versions(caller: Reader, alias: str, group: list[VersionedRows[Any]]) -> list[list[str]]:
    versions: list[list[str]] = [[] for _rows in group]
    for number, version in _union_of(*group).rows(alias, caller.user, caller.tenant):
        versions[number].append(version)
    return versions


@cache
def _union_of(*group: VersionedRows[Any]) -> Select:
    def build(user: Any, tenant: Any) -> QuerySet[Any, Any]:
        first, *others = (
            rows.select(user, tenant).values_list(Value(number), rows.version())
            for number, rows in enumerate(group)
        )
        # Django 6.1 would give the union the default ordering of its first model.
        return first.union(*others, all=True).order_by()

    return Select(build)


def of_site_or_tenant(user: Any, tenant: Any) -> Q:
    return Q(tenant="") | Q(tenant=tenant)
