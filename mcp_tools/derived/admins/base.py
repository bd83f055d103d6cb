import logging
from collections.abc import Callable, Sequence
from typing import Any
from weakref import WeakKeyDictionary

from django.core.exceptions import PermissionDenied
from django.http import Http404

from mcp_tools.caller import Caller
from mcp_tools.derived.admins.fields import email_fields
from mcp_tools.errors import Refusal
from mcp_tools.tables.manifest import ModelTools
from mcp_tools.tables.table import key_fields

logger = logging.getLogger("mcp_tools")

ADDED_OPTIONS = [
    *("annotations", "description", "examples", "glossary", "metrics", "overwrite_masked"),
    *("not_masked", "record_starters", "starters", "time_field", "units"),
]


class DerivedTools(ModelTools):
    """The host's code decides, and where that code fails the answer is no."""

    def __init__(self, admin: Any, addition: ModelTools | None = None) -> None:
        super().__init__(admin.model)
        self.admin = admin
        self.addition = addition = addition or ModelTools(admin.model)
        for option in ADDED_OPTIONS:
            setattr(self, option, getattr(addition, option))
        masks = getattr(admin, "mcp_masked", email_fields(admin.model))
        # Where both mask a field, the manifest's `unmask_permission` lifts it.
        self._own_masks = [name for name in masks if name not in addition.masked]
        self.masked = [*self._own_masks, *addition.masked]
        self._fields: WeakKeyDictionary[Caller, list[str]] = WeakKeyDictionary()
        self._faults: set[type[Exception]] = set()

    @property
    def named_fields(self) -> Sequence[str]:
        return getattr(self.admin, "mcp_not_secret", ())

    def get_masked(self, caller: Caller) -> Sequence[str]:
        return [*self._own_masks, *self.addition.get_masked(caller)]

    def get_fields(self, caller: Caller) -> Sequence[str]:
        """None at all where the admin is closed to the caller, or cannot be used."""
        if caller not in self._fields:
            shown = self.attempt(lambda: self.find_shown(caller)) or set()
            meta = self.model._meta
            self._fields[caller] = [
                field.name
                for field in (*meta.concrete_fields, *meta.many_to_many)
                if not shown.isdisjoint({field.name, field.attname})
            ]
        return self._fields[caller]

    def find_shown(self, caller: Caller) -> set[Any]:
        raise NotImplementedError

    def attempt(self, ask: Callable[[], Any]) -> Any:
        """The answer, or None. Each kind of fault is logged once."""
        try:
            return ask()
        except Refusal:
            raise  # the tool's time is up, which says nothing of the admin
        except (PermissionDenied, Http404):
            return None
        except Exception as error:
            if type(error) not in self._faults:
                self._faults.add(type(error))
                text = (
                    "The admin %s of %s failed. The tools that need this part of it are left out."
                )
                name = type(self.admin).__qualname__
                logger.warning(text, name, self.model._meta.label, exc_info=error)
            return None

    @property
    def key_names(self) -> set[str]:
        """Every link in the admin gives the key away."""
        return {field.name for field in key_fields(self.model)}
