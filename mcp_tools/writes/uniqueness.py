"""The constraints that a form skips, and those that two rows of one card would break together."""

from collections.abc import Collection
from functools import cache, lru_cache
from typing import Any

from django.core.exceptions import ValidationError
from django.utils.translation import gettext as _

from mcp_tools.writes import inputs


def check_constraints(obj: Any, unset: Collection[str], changed: Collection[str] | None) -> None:
    """A form skips each constraint that involves a field which it lacks, such as the tenant.

    A stored row can clash only through what has `changed`, so its other keys cost no query.
    """
    model: Any = type(obj)
    settled = set(unset) if changed is None else _settled(model, *changed)
    try:
        if settled != _names_of(model):
            obj.validate_unique(set(settled))
        obj.validate_constraints(set(unset))
    except ValidationError as error:
        raise inputs.invalid({inputs.NOT_A_FIELD: error.messages}) from None


class TakenKeys:
    """The unique values that earlier rows of a card would take."""

    def __init__(self, model: Any) -> None:
        keys = {*_keys_of(model), *(frozenset(c.fields) for c in _total_constraints(model))}
        self._keys = {key: [model._meta.get_field(name) for name in sorted(key)] for key in keys}
        self._taken: set[tuple[Any, ...]] = set()

    def take(self, obj: Any, changed: Collection[str]) -> None:
        wanted = set()
        for key, fields in self._keys.items():
            if not key.isdisjoint(changed):
                values = [getattr(obj, field.attname) for field in fields]
                if not any(value in (None, "") for value in values):
                    wanted.add((key, repr(values)))
        if not wanted.isdisjoint(self._taken):
            problem = _("An earlier row of this card has the same value, which must be unique.")
            raise inputs.invalid({inputs.NOT_A_FIELD: [problem]})
        self._taken |= wanted


@lru_cache(maxsize=1024)
def _settled(model: Any, *changed: str) -> set[str]:
    at_stake = {name for key in _keys_of(model) if not key.isdisjoint(changed) for name in key}
    return _names_of(model) - at_stake - _dated_keys_of(model)


@cache
def _names_of(model: Any) -> set[str]:
    return {field.name for field in model._meta.fields}


@cache
def _keys_of(model: Any) -> list[frozenset[str]]:
    """The sets of fields that `validate_unique` looks at."""
    metas = [each._meta for each in (model, *model._meta.all_parents)]
    together = [names for meta in metas for names in meta.unique_together]
    single = [[field.name] for field in model._meta.concrete_fields if field.unique]
    return [
        frozenset(model._meta.get_field(name).name for name in names)
        for names in (*single, *together)
    ]


@cache
def _dated_keys_of(model: Any) -> set[str]:
    return {
        field.name
        for field in model._meta.fields
        if field.unique_for_date or field.unique_for_month or field.unique_for_year
    }


def _total_constraints(model: Any) -> list[Any]:
    metas = [each._meta for each in (model, *model._meta.all_parents)]
    return [constraint for meta in metas for constraint in meta.total_unique_constraints]
