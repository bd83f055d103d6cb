from io import BytesIO

import pytest
from PIL import Image, ImageDraw

from copilot.attachments.decoding import clean_image, split_into_tiles
from mcp_tools.errors import Refusal


def encoded(image, format="PNG", **options):
    buffer = BytesIO()
    image.save(buffer, format, **options)
    return buffer.getvalue()


def stored(image, format="PNG", **options):
    return Image.open(BytesIO(clean_image(encoded(image, format, **options))[0]))


def tiles(image, format="PNG"):
    data, _type = clean_image(encoded(image, format))
    return [Image.open(BytesIO(tile)) for tile, _type in split_into_tiles(data)]


@pytest.mark.parametrize("length", [2001, 2900, 2901, 7777, 11_300])
@pytest.mark.parametrize("is_wide", [False, True])
def test_every_line_of_a_long_image_is_whole_and_unshrunk_in_some_tile(length, is_wide):
    rows = b"".join(bytes([y // 256, y % 256, 0]) * 8 for y in range(length))
    page = Image.frombytes("RGB", (8, length), rows)
    seen = []
    for tile in tiles(page.transpose(Image.Transpose.TRANSPOSE) if is_wide else page):
        assert min(tile.size) == 8 and max(tile.size) <= 1568
        ends = [tile.getpixel(at) for at in ((0, 0), (tile.width - 1, tile.height - 1))]
        seen.append([red * 256 + green for red, green, _blue in ends])
    assert (seen[0][0], seen[-1][1]) == (0, length - 1)
    assert all(seen[n - 1][1] - seen[n][0] >= 99 for n in range(1, len(seen)))
    assert len(seen) <= 8


@pytest.mark.parametrize(
    ("size", "format", "width", "count"),
    [
        ((1920, 3400), "PNG", 1400, 2),
        ((1080, 6000), "JPEG", 1080, 5),
        ((300, 14_125), "PNG", 240, 8),
        ((2048, 2200), "PNG", 1862, 1),
        ((2560, 1440), "PNG", 2000, 1),
        ((2250, 3000), "JPEG", 1500, 1),
    ],
)
def test_only_long_images_are_tiled(size, format, width, count):
    assert [tile.width for tile in tiles(Image.new("L", size), format)] == [width] * count


def test_an_image_too_long_to_be_read_is_refused():
    with pytest.raises(Refusal, match="too long to be read"):
        stored(Image.new("L", (400, 20_000)))


def test_thin_lines_survive_when_a_palette_image_shrinks():
    stripes = Image.frombytes("L", (4000, 2000), b"\x00\xff" * 4_000_000).convert("P")
    assert 100 < stored(stripes).convert("L").getpixel((1000, 0)) < 155


def test_sixteen_bit_grey_keeps_its_shades():
    shades = Image.new("I;16", (4, 1))
    shades.putdata([0, 64 * 257, 128 * 257, 65535])
    assert stored(shades).convert("L").tobytes() == bytes([0, 64, 128, 255])
    shades.putdata([0, 64 * 257, 128 * 257, 128 * 257 + 1])
    partly_clear = stored(shades, transparency=128 * 257)
    assert partly_clear.convert("L").tobytes() == bytes([0, 64, 255, 128])


@pytest.mark.parametrize("inks", [["black"], ["white"], ["yellow"], ["black", "white"]])
@pytest.mark.parametrize(
    ("mode", "format"), [("RGBA", "PNG"), ("LA", "PNG"), ("P", "PNG"), ("RGBA", "GIF")]
)
def test_what_is_drawn_on_transparency_stands_out(inks, mode, format):
    drawing = Image.new("RGBA", (40, 40))
    for n, ink in enumerate(inks):
        ImageDraw.Draw(drawing).line([(5, 10 + n * 10), (35, 10 + n * 10)], ink)
    result = stored(drawing.convert(mode), format)
    assert not result.has_transparency_data
    grey = result.convert("L")
    for n in range(len(inks)):
        assert abs(grey.getpixel((20, 10 + n * 10)) - grey.getpixel((0, 0))) > 120


def test_the_labels_around_a_white_chart_decide_its_background():
    chart = Image.new("RGBA", (100, 100))
    ImageDraw.Draw(chart).rectangle([10, 0, 99, 90], "white", "black")
    assert stored(chart).getpixel((0, 99)) == (255, 255, 255)


def test_an_opaque_screenshot_is_kept_as_it_is():
    data = encoded(Image.new("RGBA", (40, 20), "teal"))
    assert clean_image(data) == (data, "image/png")


def test_a_cmyk_photo_becomes_rgb():
    assert stored(Image.new("CMYK", (8, 8)), "JPEG").mode == "RGB"


def test_a_photo_of_fifty_megapixels_is_accepted():
    assert stored(Image.new("L", (8192, 6144)), "JPEG").size == (2000, 1500)
