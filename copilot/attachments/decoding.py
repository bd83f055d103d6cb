"""From an upload to an image that is safe to keep and that every provider takes."""

from io import BytesIO

from django.utils.translation import gettext as _
from PIL import Image, ImageOps

from copilot import conf
from mcp_tools.errors import Refusal

FORMATS = ("PNG", "JPEG", "WEBP", "GIF")
# Providers scale anything larger down themselves, and one refuses more than 5 MB of base64.
MAX_SIDE = 2000
MAX_BYTES = 3_500_000


def clean_image(data: bytes) -> tuple[bytes, str]:
    """The bytes to store and their media type, which the content decides, never the name."""
    try:
        with Image.open(BytesIO(data), formats=FORMATS) as image:
            if image.width * image.height > conf.MAX_IMAGE_PIXELS.get():
                raise Image.DecompressionBombError
            image.load()
            if len(data) <= MAX_BYTES and _is_plain(image):
                return data, Image.MIME[str(image.format)]
            return _reencode(image)
    except Image.DecompressionBombError:
        message = _("The image has more than %(limit)d pixels (%(setting)s).")
        limit = {"limit": conf.MAX_IMAGE_PIXELS.get(), "setting": conf.MAX_IMAGE_PIXELS.name}
        raise Refusal("too_large", message % limit, 413) from None
    except (OSError, SyntaxError, ValueError):
        message = _("This is not a readable image. Use PNG, JPEG, WebP or GIF.")
        raise Refusal("not_an_image", message) from None


def _is_plain(image: Image.Image) -> bool:
    # A photo's metadata says where it was taken, which its owner did not mean to send.
    has_metadata = image.getexif() or "xmp" in image.info
    is_animated = getattr(image, "is_animated", False)
    return max(image.size) <= MAX_SIDE and not (has_metadata or is_animated)


def _reencode(image: Image.Image) -> tuple[bytes, str]:
    is_drawing = image.format in ("PNG", "GIF")  # such as a screenshot, whose text JPEG blurs
    image.thumbnail((MAX_SIDE, MAX_SIDE))
    upright = ImageOps.exif_transpose(image).convert("RGBA")
    flat = Image.new("RGB", upright.size, "white")
    flat.paste(upright, mask=upright)
    if is_drawing and len(data := _encode(flat, "PNG")) <= MAX_BYTES:
        return data, "image/png"
    return _encode(flat, "JPEG"), "image/jpeg"


def _encode(image: Image.Image, format: str) -> bytes:
    buffer = BytesIO()
    image.save(buffer, format, quality=85)
    return buffer.getvalue()
