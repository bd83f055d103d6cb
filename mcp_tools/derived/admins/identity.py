from typing import Any

from django.contrib.auth import get_user_model
from django.contrib.auth.models import Group, Permission
from django.contrib.contenttypes.models import ContentType
from django.db.models import Model


def is_identity(model: type[Model]) -> bool:
    """Whether its rows say who someone is or what they may do. The admin's tools change none."""
    user = get_user_model()
    links = [field.remote_field.through for m in (user, Group) for field in m._meta.many_to_many]
    kinds: tuple[Any, ...] = (
        user._meta.concrete_model or user,
        Group,
        Permission,
        ContentType,
        *filter(None, links),
    )
    related = [field.related_model for field in (*model._meta.fields, *model._meta.many_to_many)]
    return (
        issubclass(model, kinds)
        or model._meta.concrete_model in user._meta.get_parent_list()
        or Permission in related  # a role, or a permission on one object
    )
