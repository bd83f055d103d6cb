"""From an upload to an image that is safe to keep, and that every provider takes and can read.

- An image that has EXIF data, is animated or exceeds 3.5 MB is re-encoded, upright and without its
  metadata.
- One that exceeds 2,000 px is shrunk to that. The browser shrinks a large JPEG before it sends it,
  so the limits on bytes and pixels seldom apply to a photo.
- A long one is kept up to 1,400 px broad instead, and goes to the model as up to eight overlapping
  tiles. Long means an upright PNG or GIF, or anything more than twice as long as it is broad. If it
  would have to shrink by more than a further third to fit the tiles, it is refused.
- A transparent one is put on white, black or grey, whichever sets off what is drawn on it.
- 16-bit grey and CMYK are converted to 8-bit RGB.
"""

from io import BytesIO
from math import ceil

from django.utils.translation import gettext as _
from PIL import Image, ImageFilter, ImageOps

from copilot import conf
from mcp_tools.errors import Refusal

FORMATS = ("PNG", "JPEG", "WEBP", "GIF")
DRAWING_FORMATS = ("PNG", "GIF")  # such as a screenshot, whose text JPEG blurs
# Providers scale anything larger down themselves, and one refuses more than 5 MB of base64.
MAX_SIDE = 2000
MAX_BYTES = 3_500_000

# A long image keeps its breadth, and reaches the model as tiles. They overlap, so that each line
# of text is whole in one of them.
TILE_BREADTH = 1400
TILE_LENGTH = 1500
TILE_OVERLAP = 100
MAX_TILES = 8
MAX_LENGTH = MAX_TILES * (TILE_LENGTH - TILE_OVERLAP) + TILE_OVERLAP
MIN_READABLE_SCALE = 2 / 3


def clean_image(data: bytes) -> tuple[bytes, str]:
    """The bytes to store and their media type, which the content decides, never the name."""
    try:
        with Image.open(BytesIO(data), formats=FORMATS) as image:
            if image.width * image.height > conf.MAX_IMAGE_PIXELS.get():
                raise Image.DecompressionBombError
            size = _stored_size(image)
            is_small = size == image.size and len(data) <= MAX_BYTES
            image.draft(None, size)  # A JPEG is then decoded at as little as an eighth of its size.
            image.load()
            if is_small and _is_plain(image):
                return data, Image.MIME[str(image.format)]
            return _encode(_flatten(image, size), is_drawing=image.format in DRAWING_FORMATS)
    except Image.DecompressionBombError:
        message = _("The image has more than %(limit)d pixels (%(setting)s).")
        limit = {"limit": conf.MAX_IMAGE_PIXELS.get(), "setting": conf.MAX_IMAGE_PIXELS.name}
        raise Refusal("too_large", message % limit, 413) from None
    except (OSError, SyntaxError, ValueError):
        message = _("This is not a readable image. Use PNG, JPEG, WebP or GIF.")
        raise Refusal("not_an_image", message) from None


def split_into_tiles(data: bytes) -> list[tuple[bytes, str]]:
    """A stored image as a model gets it: whole, or in order from its top or its left."""
    with Image.open(BytesIO(data), formats=FORMATS) as image:
        width, height = image.size
        length = max(width, height)
        if length <= MAX_SIDE:
            return [(data, Image.MIME[str(image.format)])]
        count = ceil((length - TILE_OVERLAP) / (TILE_LENGTH - TILE_OVERLAP))
        step = ceil((length - TILE_OVERLAP) / count)
        tiles = []
        for start in range(0, count * step, step):
            end = min(start + step + TILE_OVERLAP, length)
            box = (0, start, width, end) if height > width else (start, 0, end, height)
            tiles.append(_encode(image.crop(box), is_drawing=image.format in DRAWING_FORMATS))
        return tiles


def _stored_size(image: Image.Image) -> tuple[int, int]:
    breadth, length = sorted(image.size)
    is_page = image.format in DRAWING_FORMATS and image.height > image.width
    if length > MAX_SIDE and (is_page or length > 2 * breadth):
        wanted = min(1, TILE_BREADTH / breadth)
        scale = min(wanted, MAX_LENGTH / length)
        if scale < wanted * MIN_READABLE_SCALE:
            message = _("This image is too long to be read. Attach the part that matters.")
            raise Refusal("too_large", message, 413)
        scale = max(scale, MAX_SIDE / length)
    else:
        scale = min(1, MAX_SIDE / length)
    return max(1, round(image.width * scale)), max(1, round(image.height * scale))


def _is_plain(image: Image.Image) -> bool:
    # A photo's metadata says where it was taken, which its owner did not mean to send.
    if image.getexif() or "xmp" in image.info or getattr(image, "is_animated", False):
        return False
    # Each provider has its own way with transparency and with unusual colours.
    if image.mode == "RGBA":
        return image.getchannel("A").getextrema() == (255, 255)
    return image.mode in ("RGB", "L", "P") and not image.has_transparency_data


def _flatten(image: Image.Image, size: tuple[int, int]) -> Image.Image:
    """Upright, opaque, in eight bits a channel and without metadata."""
    if image.mode.startswith("I"):
        image = _to_eight_bits(image)
    # A palette comes off first, since Pillow shrinks such an image by dropping pixels.
    mode = "RGBA" if image.has_transparency_data else "RGB"
    coloured = image if image.mode == mode else image.convert(mode)
    upright = ImageOps.exif_transpose(coloured.resize(size, Image.Resampling.LANCZOS))
    mask = upright.getchannel("A") if mode == "RGBA" else None
    flat = Image.new("RGB", upright.size, _background(upright, mask) if mask else "white")
    flat.paste(upright, mask=mask)
    return flat


def _to_eight_bits(image: Image.Image) -> Image.Image:
    """Pillow's own conversion of 16-bit grey makes every level above 255 white."""
    levels, wide = range(2**16), image.convert("I")
    grey = wide.point([level >> 8 for level in levels], "L")
    if (clear := grey.info.pop("transparency", None)) is not None:
        grey.putalpha(wide.point([0 if level == clear else 255 for level in levels], "L"))
    return grey


def _background(image: Image.Image, alpha: Image.Image) -> str:
    """A colour that sets off what borders on the transparent parts, such as a chart's labels."""
    edges = ImageOps.expand(alpha, 1, fill=255).filter(ImageFilter.FIND_EDGES)
    levels = image.convert("L").histogram(mask=ImageOps.crop(edges, 1))
    few = sum(levels) / 50
    if sum(levels[208:]) <= few:
        return "white"
    return "black" if sum(levels[:64]) <= few else "gray"


def _encode(image: Image.Image, *, is_drawing: bool) -> tuple[bytes, str]:
    if is_drawing and len(data := _save(image, "PNG")) <= MAX_BYTES:
        return data, "image/png"
    return _save(image, "JPEG"), "image/jpeg"


def _save(image: Image.Image, format: str) -> bytes:
    buffer = BytesIO()
    image.save(buffer, format, quality=85)
    return buffer.getvalue()
