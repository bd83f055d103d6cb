"""Describes what a program can name. It runs under either release, and so imports no test."""

import inspect
import json
import pkgutil
import sys

import django
from django.apps import apps
from django.contrib.auth.management import _get_all_permissions
from django.core.management import get_commands, load_command_class
from django.template import engines

APPS = ("copilot", "dashboards", "mcp_tools", "usage")


def parameters(function):
    found = inspect.signature(function).parameters.values()
    return [[one.name, one.kind.name, one.default is not one.empty] for one in found]


def describe_object(name):
    try:
        found = pkgutil.resolve_name(name)
    except (ImportError, AttributeError):
        return None
    if inspect.isclass(found):
        names = {*dir(found), *getattr(found, "__dataclass_fields__", ())}
        members = {name: inspect.getattr_static(found, name, None) for name in names}
        public = {name: one for name, one in members.items() if not name.startswith("_")}
        return {n: parameters(one) if inspect.isfunction(one) else [] for n, one in public.items()}
    return {"()": parameters(found)} if inspect.isfunction(found) else {}


def arguments_of(app, command):
    actions = load_command_class(app, command).create_parser("manage.py", command)._actions
    return sorted(name for action in actions for name in action.option_strings or [action.dest])


def describe(names):
    from mcp_tools.setting import Setting

    libraries = engines["django"].engine.template_libraries
    models = [model for model in apps.get_models() if model.__module__.startswith(APPS)]
    return {
        "objects": {name: describe_object(name) for name in names},
        "commands": {n: arguments_of(app, n) for n, app in get_commands().items() if app in APPS},
        "settings": {name: setting.default for name, setting in Setting.declared.items()},
        "tags": {name: sorted(one.tags) for name, one in libraries.items() if "copilot" in name},
        "permissions": [
            f"{model._meta.app_label}.{codename}"
            for model in models
            for codename, _name in _get_all_permissions(model._meta)
        ],
    }


if __name__ == "__main__":
    django.setup()
    print(json.dumps(describe(sys.argv[1:])))
