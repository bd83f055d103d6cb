"""Reading and compiling the `Query` inside a queryset, for which Django has no public way."""

from collections.abc import Iterable, Iterator
from typing import Any

from django.core.exceptions import FieldError
from django.db.models import F, Q, QuerySet
from django.db.models.expressions import Col
from django.db.models.lookups import Exact
from django.db.models.sql.datastructures import Join
from django.db.models.sql.query import Query
from django.db.models.sql.where import AND, WhereNode


def each_row_once(scope: QuerySet[Any]) -> QuerySet[Any]:
    """The same rows, each once and in no order, ready to be filtered and selected from."""
    query = scope.query
    if _is_simple(query):
        return scope.order_by().select_related(None).prefetch_related(None).defer(None)
    everything: QuerySet[Any] = scope.model._base_manager.using(scope.db).order_by()
    return everything.filter(pk__in=scope.values("pk"))


def may_hide_rows(rows: QuerySet[Any]) -> bool:
    query = rows.query
    # Soft deletion has a query class of its own, which adds its filter while compiling.
    return bool(query.where) or type(query) is not Query or not _is_simple(query)


def _multiplies_rows(query: Query) -> bool:
    return bool(query.extra_tables) or any(
        isinstance(join, Join)
        and (join.join_field.one_to_many or join.join_field.many_to_many)  # type: ignore[attr-defined]
        and query.alias_refcount[alias]
        for alias, join in query.alias_map.items()
    )


def fields_read(node: Any) -> set[Any]:
    """The fields that a queryset's conditions and annotations, or a resolved expression, read."""
    if isinstance(node, QuerySet):
        node = node.query
    if isinstance(node, Col):
        return {node.target}
    if isinstance(node, Query):
        parts = [node.where, *node.annotations.values(), *node.select, *node.combined_queries]
    else:
        parts = node.get_source_expressions() if hasattr(node, "get_source_expressions") else []
    return set().union(*map(fields_read, parts))


def fields_sifted_by(rows: QuerySet[Any]) -> set[Any]:
    """The fields that decide which rows it has, and in what order."""
    return fields_read(rows.query.where).union(*(fields_at(rows, by) for by in rows.query.order_by))


def fields_at(rows: QuerySet[Any], path: Any) -> set[Any]:
    """The fields behind an expression, or a name such as `-customer__email`."""
    expression = F(path.removeprefix("-")) if isinstance(path, str) else path
    try:
        return fields_read(expression.resolve_expression(rows.all().query))
    except FieldError:  # "?", or a name that ends in a look-up
        return set()


def any_of(conditions: Iterable[Q | tuple[str, Any]]) -> Q:
    return Q(*conditions, _connector=Q.OR)


def has_conditions(rows: QuerySet[Any]) -> bool:
    return bool(rows.query.where)


def is_sliced(rows: QuerySet[Any]) -> bool:
    return rows.query.is_sliced


def groups_or_repeats_rows(rows: QuerySet[Any]) -> bool:
    return rows.query.group_by is not None or _multiplies_rows(rows.query)


def annotations_of(rows: QuerySet[Any]) -> dict[str, Any]:
    """The resolved expressions that it selects, by name."""
    return rows.query.annotation_select


def fixes_value(rows: QuerySet[Any], field: Any) -> bool:
    """Whether its conditions give the field one value, as with an owner or a tenant."""
    where = rows.query.where
    return (where.connector, where.negated) == (AND, False) and any(
        isinstance(test, Exact)
        and test.rhs_is_direct_value()
        and isinstance(test.lhs, Col)
        and (test.lhs.alias, test.lhs.target) == (field.model._meta.db_table, field)
        for test in where.children
    )


def only_conditions_on(
    rows: QuerySet[Any], fields: set[Any]
) -> tuple[QuerySet[Any], set[Any]] | None:
    """The queryset with only the conditions that these fields decide, and the fields they read."""
    rows = rows.all()
    query = rows.query
    if query.combinator or query.is_sliced:
        return None
    is_all_of = query.where.connector == AND and not query.where.negated
    every = query.where.children if is_all_of else [query.where]
    if not (kept := [one for one in every if set() < _fields_behind(query, one) <= fields]):
        return None
    query.where = WhereNode(kept)
    return rows, _fields_behind(query, query.where)


def _fields_behind(query: Any, condition: Any) -> set[Any]:
    """The model's own fields that a condition reads, or the relations that it follows from them."""
    fields = set()
    for column in Query._gen_cols([condition], include_external=True):  # type: ignore[attr-defined]
        field, table = column.target, query.alias_map.get(column.alias)
        while isinstance(table, Join):
            field, table = table.join_field, query.alias_map[table.parent_alias]
        fields.add(field)
    return fields


def models_in(expression: Any, own: Any) -> Iterator[Any]:
    """The models that its sub-queries read."""
    if not isinstance(expression, Query):
        for part in getattr(expression, "get_source_expressions", list)():
            yield from models_in(part, own)
        return
    joined = [getattr(table, "join_field", None) for table in expression.alias_map.values()]
    yield from (field.related_model._meta.concrete_model for field in joined if field)
    if expression.model and expression.model is not own:
        yield expression.model._meta.concrete_model
    for part in expression.annotations.values():
        yield from models_in(part, own)


def resolved(expression: Any, **names: Any) -> Any:
    """A Django expression or `Q` that reads no table, but only the expressions named here."""
    query = Query(None)
    query.annotations.update(names)
    return expression.resolve_expression(query)


def expression_sql(expression: Any, connection: Any) -> tuple[str, Any]:
    """Raises `EmptyResultSet` or `FullResultSet` for a condition whose answer is known."""
    sql, params = Query(None).get_compiler(connection=connection).compile(expression)
    return sql, params


def select_sql(rows: QuerySet[Any], cells: list[Any], connection: Any) -> tuple[str, Any]:
    """The SQL and parameters that select these expressions as `mcp_0`, `mcp_1`… in no order."""
    query = rows.values(**{f"mcp_{index}": cell for index, cell in enumerate(cells)}).query
    query.clear_ordering(force=True)
    sql, params = query.get_compiler(connection=connection).as_sql()
    return sql, params


def _is_simple(query: Query) -> bool:
    return not (
        query.annotations
        or query.combinator
        or query.distinct
        or query.extra
        or query.is_sliced
        or query.select_for_update
        or query.values_select
        or _multiplies_rows(query)
    )
