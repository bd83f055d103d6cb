"""Each model is defined beside the code that uses it, in its sub-package's `models.py`."""

from django.apps import apps
from django.core.exceptions import ImproperlyConfigured

from mcp_tools.parts import import_parts

# Without these no model can be imported, so Django would fail before any system check ran.
if missing := [app for app in ("usage", "mcp_tools") if not apps.is_installed(app)]:
    raise ImproperlyConfigured(
        f"(copilot.E001) The app 'copilot' needs {' and '.join(map(repr, missing))}.\n"
        'HINT: INSTALLED_APPS = ["copilot", "dashboards", "usage", "mcp_tools", *INSTALLED_APPS]'
    )

import_parts("copilot", "models")
