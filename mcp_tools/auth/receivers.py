from typing import Any

from django.conf import settings
from django.contrib.auth.signals import user_logged_out
from django.db.models.signals import post_save
from django.dispatch import receiver
from django.http import HttpRequest

from mcp_tools.auth.logins import revoke_login_tokens
from mcp_tools.auth.models import Token
from mcp_tools.auth.tokens import revoke_outdated


@receiver(post_save, sender=settings.AUTH_USER_MODEL)
def revoke_on_deactivation(instance: Any, created: bool, **kwargs: Any) -> None:
    """Revoked, and not merely refused, so that reactivating the user revives none of them."""
    if not created and not instance.is_active:
        Token.objects.filter(user=instance).revoke()


@receiver(post_save, sender=settings.AUTH_USER_MODEL)
def revoke_on_password_change(
    instance: Any, created: bool, update_fields: Any, **kwargs: Any
) -> None:
    if not created and (update_fields is None or "password" in update_fields):
        revoke_outdated(instance)


@receiver(user_logged_out)
def revoke_on_logout(request: HttpRequest, **kwargs: Any) -> None:
    if hasattr(request, "session"):
        revoke_login_tokens(request)
