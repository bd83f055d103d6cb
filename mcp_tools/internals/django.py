"""What Django's admin, forms, models and requests have no public way to do."""

from io import BytesIO
from typing import Any

from django.contrib.messages.storage.cookie import CookieStorage
from django.db.models import Model
from django.db.models.base import ModelState
from django.forms.models import _get_foreign_key


def admins_of(site: Any) -> list[Any]:
    return list(site._registry.values())


def key_to_parent(inline: Any, parent: type[Model]) -> Any:
    """The foreign key by which an inline's rows belong to a row of its admin."""
    return _get_foreign_key(parent, inline.model, inline.fk_name)


def fixed_choices(form_field: Any) -> list[Any]:
    """A form field's choices if they are a list. No queryset or callable is run."""
    choices = getattr(form_field, "_choices", None)
    return choices if isinstance(choices, list) else []


def empty_row(model: type[Model]) -> Any:
    """A saved row whose every field is deferred. The model's `__init__` does not run."""
    row = object.__new__(model)
    row._state = ModelState()
    row._state.adding = False
    return row


def start_messages(request: Any) -> None:
    """Let a request that passed no middleware collect messages, none of which is stored."""
    request._messages = CookieStorage(request)


def set_body(request: Any, body: bytes) -> None:
    request._stream, request._read_started = BytesIO(body), False
