from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _


class UsageConfig(AppConfig):
    name = "usage"
    label = "copilot_usage"
    verbose_name = _("Copilot usage")
    default_auto_field = "django.db.models.BigAutoField"
