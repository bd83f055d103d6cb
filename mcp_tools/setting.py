"""A setting that may come from Django's settings or from the environment."""

import os
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, Literal, TypeVar, cast

import environ
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from pydantic import TypeAdapter, ValidationError

T = TypeVar("T")

_PARSERS: dict[type, TypeAdapter[Any]] = {kind: TypeAdapter(kind) for kind in (bool, int, float)}


@dataclass(frozen=True, eq=False)
class Setting(Generic[T]):
    """Read on each use, so that `override_settings` works. The default's type is the value's."""

    name: str
    default: T
    choices: tuple[T, ...] = ()
    minimum: int | None = None
    check_id: str = "mcp_tools.E001"  # of the system check that reports a bad value

    declared: ClassVar[dict[str, "Setting[Any]"]] = {}

    def __post_init__(self) -> None:
        self.declared[self.name] = self

    @property
    def source(self) -> Literal["setting", "environment", "default"]:
        if getattr(settings, self.name, None) is not None:
            return "setting"
        # `NAME=` in a .env file means "not set", whatever the type.
        return "environment" if os.environ.get(self.name, "").strip() else "default"

    def get(self) -> T:
        match self.source:
            case "setting":
                return self._parse(getattr(settings, self.name))
            case "environment":
                return self._parse(os.environ[self.name])
        return self.default

    def _parse(self, value: Any) -> T:
        kind = type(self.default)
        if isinstance(value, str):
            value = value.strip()
            if kind is list:
                value = [item.strip() for item in environ.Env.parse_value(value, list)]
        if kind in _PARSERS:
            try:
                value = _PARSERS[kind].validate_python(value)
            except ValidationError:
                problem = f"{self.name} must be of type {kind.__name__}, not {value!r}."
                raise ImproperlyConfigured(problem) from None
        if self.minimum is not None and value < self.minimum:
            raise ImproperlyConfigured(f"{self.name} must be {self.minimum} or more, not {value}.")
        if self.choices and value != self.default and value not in self.choices:
            raise ImproperlyConfigured(
                f"{self.name} must be one of {', '.join(map(str, self.choices))}, not {value!r}."
            )
        return cast(T, value)
