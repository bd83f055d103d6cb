"""The modules that hold this app's models, each beside the code that uses them."""

from django.apps import apps
from django.core.exceptions import ImproperlyConfigured

# Without these no model can be imported, so Django would fail before any system check ran.
if missing := [app for app in ("usage", "mcp_tools") if not apps.is_installed(app)]:
    raise ImproperlyConfigured(
        f"(copilot.E001) The app 'copilot' needs {' and '.join(map(repr, missing))}.\n"
        'HINT: INSTALLED_APPS = ["copilot", "dashboards", "usage", "mcp_tools", *INSTALLED_APPS]'
    )

import copilot.attachments.models
import copilot.console.models
import copilot.conversations.models
import copilot.hosts.models
import copilot.learning.models
import copilot.outside.models
import copilot.preferences.models
import copilot.privacy.models
import copilot.verified.models  # noqa: F401
