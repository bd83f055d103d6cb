from django.utils.translation import gettext_lazy as _

from usage.models import DailyUsage

VIEW = "copilot.view_console"
CHANGE = "copilot.change_preferences"  # what the routes change, the admin changes there


class Console(DailyUsage):
    """Gives the console its place in the admin and its permission."""

    class Meta:
        proxy = True
        verbose_name = _("console")
        verbose_name_plural = _("console")
        default_permissions = ["view"]
