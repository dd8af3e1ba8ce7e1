import io

import pytest
from pdfs import blocks, scan, text
from PIL import Image, ImageOps

from docmill.errors import FileError
from docmill.readers.base import Limits
from docmill.readers.image import ImageReader
from docmill.readers.router import Router
from docmill.records import ByteStream

SIGN = "Moor only at the north quay"


def sign(words=SIGN):
    return scan(text(words, size=14), dpi=200).crop((150, 220, 800, 320)).convert("L")


def saved(image, format="PNG", **options):
    data = io.BytesIO()
    image.save(data, format, **options)
    return data.getvalue()


def read(data, **limits):
    return ImageReader().read(ByteStream(data), Router(limits=Limits(**limits)))


def on_glass(shade):
    image = Image.new("LA", sign().size, shade)
    image.putalpha(ImageOps.invert(sign()))
    return saved(image)


def from_a_phone():
    exif = Image.Exif()
    exif[0x0112] = 6
    return saved(sign().rotate(90, expand=True), "JPEG", exif=exif)


WAYS = {
    "plain": lambda: saved(sign()),
    "gif": lambda: saved(sign(), "GIF"),
    "webp": lambda: saved(sign(), "WEBP"),
    "cmyk": lambda: saved(sign().convert("CMYK"), "JPEG"),
    "16 bits": lambda: saved(sign().convert("I").point(lambda shade: shade * 200 + 9000).convert("I;16")),
    "black on transparent": lambda: on_glass(0),
    "white on transparent": lambda: on_glass(255),
    "turned by its tag": from_a_phone,
    "fax": lambda: saved(
        sign().resize((650, 50)).convert("1", dither=Image.Dither.NONE), "TIFF", compression="group4", dpi=(204, 98)
    ),
}


@pytest.mark.parametrize("way", WAYS)
def test_an_image_reads_the_same_however_it_is_saved(way):
    parsed = read(WAYS[way]())

    assert parsed.text == SIGN
    assert parsed.blocks[0].box == pytest.approx((0.08, 0.3, 0.83, 0.65), abs=0.08)


def test_every_page_of_a_tiff_is_read():
    pages = [Image.new("L", (650, 100), 255), sign("Fees are due on arrival")]

    parsed = read(saved(sign(), "TIFF", save_all=True, append_images=pages))

    assert blocks(parsed) == [SIGN, "Fees are due on arrival"]
    assert ([block.page for block in parsed.blocks], parsed.pages, parsed.problems) == ([1, 3], 3, ())


@pytest.mark.parametrize("image", [Image.new("RGB", (1, 1)), Image.radial_gradient("L")], ids=["dot", "gradient"])
def test_an_image_with_no_text_is_skipped(image):
    with pytest.raises(FileError, match="no text") as raised:
        read(saved(image))

    assert raised.value.skipped


def test_too_many_pixels_are_refused_by_the_name_of_the_limit():
    with pytest.raises(FileError, match=r"limits\.megapixels"):
        read(saved(Image.new("1", (2000, 2000))), megapixels=3)


def test_a_page_past_the_limit_is_listed_and_the_others_are_read():
    parsed = read(saved(Image.new("1", (2000, 2000)), "TIFF", save_all=True, append_images=[sign()]), megapixels=3)

    assert (parsed.text, parsed.unread_pages) == (SIGN, (1,))


def test_an_image_cut_short_is_refused():
    with pytest.raises(FileError, match="damaged"):
        read(saved(sign())[:900])
