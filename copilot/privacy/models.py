from django.utils.translation import gettext_lazy as _

from copilot.conversations.models import Conversation

EXPORT = "copilot.export_personal_data"
ERASE = "copilot.erase_personal_data"


class PersonalData(Conversation):
    """Gives export and erasure their place in the admin and their permissions."""

    class Meta:
        proxy = True
        verbose_name = _("personal data")
        verbose_name_plural = _("personal data")
        default_permissions = ()
        permissions = [
            ("export_personal_data", "Can export all that the copilot holds on a user"),
            ("erase_personal_data", "Can erase all that the copilot holds on a user"),
        ]
