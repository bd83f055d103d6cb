from typing import Any

from django.core import checks
from django.core.exceptions import ImproperlyConfigured

from usage import conf


@checks.register()
def check_settings(**kwargs: Any) -> list[checks.CheckMessage]:
    errors: list[checks.CheckMessage] = []
    for name in conf.DEFAULTS:
        try:
            conf.get(name)
        except ImproperlyConfigured as error:
            errors.append(checks.Error(str(error), id="copilot_usage.E001"))
    return errors
