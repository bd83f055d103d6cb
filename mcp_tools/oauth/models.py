from django.db import models
from django.utils.translation import gettext_lazy as _

from mcp_tools.auth.models import Token


class Connection(models.Model):
    """A user's consent to one client. It lasts as long as its token, whose secret is renewed.

    The client holds one grant at a time: first the authorization code, and then each refresh
    token in turn. They are all of one family, by which a used one is still recognised.
    """

    token = models.OneToOneField(Token, models.CASCADE, related_name="+")
    client_id = models.TextField()
    redirect_uri = models.TextField()
    code_challenge = models.TextField()
    family_digest = models.CharField(max_length=64, unique=True)
    grant_digest = models.CharField(max_length=64)

    class Meta:
        verbose_name = _("connected app")
        verbose_name_plural = _("connected apps")
        default_permissions = ()

    def __str__(self) -> str:
        return self.token.name
