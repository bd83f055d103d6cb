"""Storing images, and what a turn asks about them."""

from base64 import b64encode
from collections.abc import Sequence
from dataclasses import replace

from django.utils.translation import gettext as _

from copilot import conf
from copilot.agent.messages import Image, Message, UserMessage
from copilot.attachments.decoding import clean_image, split_into_tiles
from copilot.attachments.keeping import keep_unsent
from copilot.attachments.models import Attachment
from mcp_tools import Caller
from mcp_tools.errors import Refusal
from mcp_tools.features import Feature

LEFT_OUT = "The user attached an image to this message, which you cannot see now."
TILED = (
    "Images {first} to {last} of this message are one long image, cut into parts in order. "
    "The parts overlap, so count what two of them show only once."
)


def store_image(caller: Caller, upload: bytes) -> Attachment:
    caller.require(Feature.ATTACH_FILES)
    data, media_type = clean_image(upload)
    return keep_unsent(caller, Attachment(media_type=media_type), data)


def no_vision_refusal() -> Refusal:
    message = _("This model cannot see images. Ask in words, or choose another model in Settings.")
    return Refusal("model_cannot_see", message)


def images_among(attachments: Sequence[Attachment], *, sees_images: bool) -> tuple[Image, ...]:
    images = tuple(Image(str(one.pk), one.media_type) for one in attachments if not one.is_file)
    if images and not sees_images:
        raise no_vision_refusal()
    return images


def load_images(caller: Caller, messages: Sequence[Message], *, sees_images: bool) -> list[Message]:
    """The messages with their latest images read from storage, and a note in place of the rest."""
    ids = [
        image.attachment_id
        for message in reversed(messages)
        if isinstance(message, UserMessage)
        for image in message.images
    ]
    if not ids:
        return list(messages)
    room = max(conf.MAX_HISTORY_IMAGES.get(), conf.MAX_IMAGES.get()) if sees_images else 0
    found = Attachment.objects.of(caller).with_ids(ids[:room])
    contents = {str(attachment.pk): _read(attachment) for attachment in found}
    return [
        _fill(message, contents) if isinstance(message, UserMessage) else message
        for message in messages
    ]


def _read(attachment: Attachment) -> list[Image]:
    try:
        with attachment.open() as file:
            tiles = split_into_tiles(file.read())
    except FileNotFoundError:
        return []
    return [Image(str(attachment.pk), type, b64encode(data).decode()) for data, type in tiles]


def _fill(message: UserMessage, contents: dict[str, list[Image]]) -> UserMessage:
    images: list[Image] = []
    notes = [message.preamble]
    for image in message.images:
        tiles = contents.get(image.attachment_id, [])
        if len(tiles) > 1:
            notes.append(TILED.format(first=len(images) + 1, last=len(images) + len(tiles)))
        elif not tiles and LEFT_OUT not in notes:
            notes.append(LEFT_OUT)
        images += tiles
    return replace(message, preamble="\n".join(filter(None, notes)), images=tuple(images))
