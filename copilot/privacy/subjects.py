"""Finds a subject's rows from the models' own keys, so that a new table needs no mention here."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from django.apps import apps
from django.contrib.auth import get_user_model
from django.db import models, router
from django.db.models import Model, Q, QuerySet

from copilot.conversations.models import cascade_unread
from mcp_tools.internals.queries import any_of

APP_LABELS = ("copilot_dashboards", "copilot", "copilot_mcp", "copilot_usage")


@dataclass(frozen=True)
class Subject:
    """A user, a tenant, or a user within one tenant."""

    user: Any = None
    tenant: str | None = None

    def __post_init__(self) -> None:
        if self.user is None and not self.tenant:
            raise ValueError("Name a user or a tenant.")

    @property
    def lookups(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if value is not None}


@dataclass(frozen=True)
class Treatment:
    """How exporting or erasing a table differs from the default."""

    omit: Sequence[str] = ()  # fields that no export holds
    extra: Callable[[Any], dict[str, Any]] | None = None  # more to export with a row
    batch: int = 200  # how many rows an export loads at once
    erase: Callable[[QuerySet[Any], Subject], object] | None = None  # instead of deleting the rows
    # Those of the rows that an erasure leaves, with no name on them.
    kept: Callable[[QuerySet[Any], Subject], QuerySet[Any]] | None = None


treatments: dict[type[Model], Treatment] = {}


def treatment_of(rows: QuerySet[Any]) -> Treatment:
    return treatments.get(rows.model, Treatment())


def querysets_of(subject: Subject) -> Iterator[QuerySet[Any]]:
    """The subject's rows in each table that can have any."""
    for model in our_models():
        conditions = []
        if subject.user is not None:
            conditions.append([Q((path, subject.user.pk)) for path in _paths(model, user_keys)])
        if subject.tenant is not None:
            conditions.append([Q((path, subject.tenant)) for path in _paths(model, _tenant_field)])
        if all(conditions):
            rows = model._base_manager.using(router.db_for_write(model))
            yield rows.filter(*map(any_of, conditions))


def our_models() -> list[type[Model]]:
    return [
        model
        for label in APP_LABELS
        if label in apps.app_configs
        for model in apps.get_app_config(label).get_models(include_auto_created=True)
        if not model._meta.proxy
    ]


def user_keys(model: type[Model]) -> list[str]:
    return [key.name for key in _keys(model) if key.related_model is get_user_model()]


def _tenant_field(model: type[Model]) -> list[str]:
    return [field.name for field in model._meta.fields if field.name == "tenant"]


def _keys(model: type[Model]) -> list[Any]:
    return [field for field in model._meta.fields if field.is_relation]


def _paths(model: type[Model], own: Callable[[type[Model]], list[str]]) -> list[str]:
    """A model's own fields of some kind, or else those of the rows that it is a part of."""
    return own(model) or [
        f"{key.name}__{path}"
        for key in _keys(model)
        if key.remote_field.on_delete in (models.CASCADE, cascade_unread)
        and key.related_model is not model
        and key.related_model._meta.app_label in APP_LABELS
        for path in _paths(key.related_model, own)
    ]
