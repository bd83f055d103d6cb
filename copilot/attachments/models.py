import secrets
import uuid
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from io import BytesIO
from typing import IO, TYPE_CHECKING, Any

from cryptography.fernet import Fernet
from django.conf import settings
from django.core.files.base import ContentFile
from django.core.files.storage import Storage, storages
from django.db import models, transaction
from django.db.models.signals import post_delete
from django.dispatch import receiver
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from copilot import conf

if TYPE_CHECKING:
    from mcp_tools import Caller

TABLES_TYPE = "application/x-tables"  # what is stored of a spreadsheet


def get_storage() -> Storage:
    return storages[conf.ATTACHMENT_STORAGE.get()]


class AttachmentQuerySet(models.QuerySet["Attachment"]):
    def of(self, caller: "Caller") -> "AttachmentQuerySet":
        return self.filter(user=caller.user, tenant=caller.tenant)

    def files(self) -> "AttachmentQuerySet":
        return self.filter(media_type=TABLES_TYPE)

    def with_ids(self, ids: Iterable[str]) -> "AttachmentQuerySet":
        """An id that is no UUID matches nothing."""
        keys = []
        for id in ids:
            with suppress(ValueError):
                keys.append(uuid.UUID(id))
        return self.filter(pk__in=keys)


class Attachment(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    tenant = models.CharField(max_length=255, blank=True)
    # Empty until it is sent.
    conversation = models.ForeignKey(
        "copilot.Conversation", models.CASCADE, null=True, related_name="attachments"
    )
    path = models.CharField(max_length=255)
    # The file is encrypted, since a site's storage is often public. Version 0.1.0 stored no key.
    key = models.CharField(max_length=64, blank=True, default="", editable=False)
    media_type = models.CharField(max_length=32)
    # Of a spreadsheet: its name, and each table's outline. The cells are in the stored file.
    name = models.CharField(max_length=255, blank=True, default="")
    tables = models.JSONField(default=list, blank=True)
    created_at = models.DateTimeField(default=timezone.now)

    objects = AttachmentQuerySet.as_manager()

    class Meta:
        verbose_name = _("attachment")
        verbose_name_plural = _("attachments")
        default_permissions = ()

    def __str__(self) -> str:
        return str(self.id)

    @property
    def is_file(self) -> bool:
        """Whether it is a spreadsheet, and not an image."""
        return self.media_type == TABLES_TYPE

    def write(self, content: bytes) -> None:
        """Put the file in the storage. The row is the caller's to save."""
        self.key = Fernet.generate_key().decode()
        encrypted = ContentFile(Fernet(self.key).encrypt(content))
        self.path = get_storage().save(f"copilot/attachments/{secrets.token_hex(24)}", encrypted)

    def open(self) -> IO[bytes]:
        with get_storage().open(self.path) as file:
            stored = file.read()
        return BytesIO(Fernet(self.key).decrypt(stored) if self.key else stored)


@receiver(post_delete, sender=Attachment)
def delete_file(instance: Attachment, using: str, **kwargs: Any) -> None:
    transaction.on_commit(partial(get_storage().delete, instance.path), using, robust=True)
