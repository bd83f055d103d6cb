from django.conf import settings
from django.db import models
from django.utils.translation import gettext_lazy as _


class JwtAccount(models.Model):
    """An account that public sign-up made, and the subject that it was made for."""

    issuer = models.CharField(max_length=255)
    subject = models.CharField(max_length=255)
    user = models.OneToOneField(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")

    class Meta:
        verbose_name = _("linked account")
        verbose_name_plural = _("linked accounts")
        default_permissions = ()
        constraints = [
            models.UniqueConstraint(fields=["issuer", "subject"], name="copilot_jwtaccount_subject")
        ]

    def __str__(self) -> str:
        return self.subject
