"""Each sub-package is laid out like a small Django app, and is found by its modules' names."""

from importlib import import_module
from pathlib import Path
from pkgutil import iter_modules
from types import ModuleType

from django.urls import URLResolver, include, path

# Imported at start-up, for what they declare or register.
START_UP_MODULES = ("conf", "checks", "receivers", "tools")


def import_parts(app: str, *module_names: str) -> list[ModuleType]:
    """Import `app.PART.NAME` for each sub-package that has a module of such a name."""
    folder = Path(import_module(app).__path__[0])
    return [
        import_module(f"{app}.{part.name}.{module.name}")
        for part in iter_modules([str(folder)])
        for module in iter_modules([str(folder / part.name)])
        if part.ispkg and module.name in module_names
    ]


def routes_of(app: str) -> list[URLResolver]:
    return [path("", include(module)) for module in import_parts(app, "urls")]
