"""What images and files have in common: each is uploaded first, and then sent with a message."""

from collections.abc import Sequence
from datetime import timedelta
from typing import Any

from django.utils import timezone
from django.utils.translation import gettext as _

from copilot import conf
from copilot.attachments.models import Attachment
from mcp_tools import Caller
from mcp_tools.errors import Refusal
from mcp_tools.features import Feature

UNSENT_LIFETIME = timedelta(days=1)


def delete_abandoned() -> None:
    cutoff = timezone.now() - UNSENT_LIFETIME
    Attachment.objects.filter(conversation=None, created_at__lt=cutoff).delete()


def keep_unsent(caller: Caller, attachment: Attachment, content: bytes) -> Attachment:
    delete_abandoned()
    limit = conf.MAX_UNSENT_IMAGES
    if Attachment.objects.of(caller).filter(conversation=None).count() >= limit.get():
        message = _("You have %(limit)d unsent attachments (%(setting)s). Try again tomorrow.")
        values = {"limit": limit.get(), "setting": limit.name}
        raise Refusal("too_many_images", message % values, 429)
    attachment.user, attachment.tenant = caller.user, caller.tenant
    attachment.write(content)
    attachment.save(force_insert=True)
    return attachment


def find_attachments(caller: Caller, ids: Sequence[str]) -> list[Attachment]:
    """The caller's own with these ids, for a new message."""
    ids = list(dict.fromkeys(ids))
    if not ids:
        return []
    caller.require(Feature.ATTACH_FILES)
    if len(ids) > (limit := conf.MAX_IMAGES.get()):
        message = _("A message can have up to %(limit)d attachments (%(setting)s).")
        raise Refusal(
            "too_many_images", message % {"limit": limit, "setting": conf.MAX_IMAGES.name}
        )
    found = {str(one.pk): one for one in Attachment.objects.of(caller).with_ids(ids)}
    if not found.keys() >= set(ids):
        raise Refusal("not_found", _("An attachment was not found. Attach it again."), 404)
    return [found[id] for id in ids]


def attach(attachments: Sequence[Attachment], conversation: Any) -> None:
    """From now on they live as long as the conversation."""
    if not attachments:
        return
    rows = Attachment.objects.filter(pk__in=[each.pk for each in attachments])
    rows.filter(conversation=None).update(conversation=conversation)
    if any(each.is_file for each in attachments) and rows.files().exclude(
        conversation=conversation
    ):
        message = _("This file belongs to another conversation. Attach it again.")
        raise Refusal("not_found", message, 404)
