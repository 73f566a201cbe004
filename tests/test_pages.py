import io
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from PIL import Image
from reportlab.pdfgen.canvas import Canvas

from pytest_orcha_golden.errors import InputError, MissingExtraError
from pytest_orcha_golden.pages import page_count, page_images, page_picture, page_texts

READERS = [page_count, page_texts, lambda content: page_images(content, width=100, limit=1)]


def make_pdf(*pages, size=(600, 800), **options):
    canvas = Canvas(io.BytesIO(), pagesize=size, **options)
    for page in pages:
        for x, y, text in page:
            canvas.drawString(x, y, text)
        canvas.showPage()
    return canvas.getpdfdata()


def saved(image, kind, **options):
    buffer = io.BytesIO()
    image.save(buffer, kind, **options)
    return buffer.getvalue()


def pictures(content, width=300, limit=5):
    return [Image.open(io.BytesIO(jpeg)) for jpeg in page_images(content, width=width, limit=limit)]


def test_rows_are_restored_from_a_table_drawn_column_by_column():
    cells = [(400, 680, "2,00"), (400, 700, "1.190,00 €"), (50, 680, "Porto"), (50, 701, "Wartung März")]
    assert page_texts(make_pdf(cells, [])) == ["Wartung März  1.190,00 €\nPorto  2,00", ""]


def test_a_number_drawn_digit_by_digit_stays_whole():
    assert page_texts(make_pdf([(50 + 6.7 * i, 700, digit) for i, digit in enumerate("471102")])) == [
        "471102"
    ]


def test_a_hyphen_at_the_end_of_a_line_is_kept():
    assert page_texts(make_pdf([(50, 700, "Positions-"), (50, 686, "betrag")])) == ["Positions-\nbetrag"]


@pytest.mark.parametrize("angle", [90, 180, 270])
def test_a_rotated_page_is_read_as_it_is_shown(angle):
    canvas = Canvas(io.BytesIO(), pagesize=(600, 600))
    canvas.setPageRotation(angle)
    canvas.translate(300, 300)
    canvas.rotate(angle)
    for x, y, text in [(-100, 20, "Netto"), (100, 20, "10,00"), (-100, 0, "Brutto")]:
        canvas.drawString(x, y, text)
    assert page_texts(canvas.getpdfdata()) == ["Netto  10,00\nBrutto"]


def test_images_are_the_first_pages_at_the_given_width():
    content = make_pdf([], [], [])
    assert page_count(content) == 3
    assert [(p.format, p.size) for p in pictures(content, limit=2)] == [("JPEG", (300, 400))] * 2


def test_an_endless_page_gives_a_bounded_picture():
    assert pictures(make_pdf([], size=(10, 14000)))[0].height == 1200


def test_an_image_file_is_one_page_on_white_and_is_not_enlarged():
    content = saved(Image.new("RGBA", (80, 40), (0, 0, 0, 0)), "PNG")
    [picture] = pictures(content)
    assert (page_count(content), page_texts(content)) == (1, [""])
    assert (picture.format, picture.size, picture.getpixel((5, 5))) == ("JPEG", (80, 40), (255, 255, 255))


def test_a_photo_is_turned_upright():
    exif = Image.Exif()
    exif[0x0112] = 6
    assert pictures(saved(Image.new("RGB", (80, 40)), "JPEG", exif=exif))[0].size == (40, 80)


def test_a_fax_has_a_page_for_each_frame():
    fax = saved(Image.new("1", (600, 60)), "TIFF", save_all=True, append_images=[Image.new("1", (50, 70))])
    assert [picture.size for picture in pictures(fax)] == [(300, 30), (50, 70)]


@pytest.mark.parametrize("reader", READERS)
@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "neither a PDF nor an image"),
        (b"<Invoice/>", "neither a PDF nor an image"),
        (make_pdf([(50, 700, "Rechnung")])[:400], "damaged"),
        (make_pdf([], encrypt="letmein"), "encrypted"),
    ],
    ids=["empty", "xml", "truncated", "encrypted"],
)
def test_an_unreadable_file_is_named_as_such(reader, content, cause):
    with pytest.raises(InputError, match=cause):
        reader(content)


def test_a_truncated_image_is_named_as_damaged():
    with pytest.raises(InputError, match="damaged"):
        pictures(saved(Image.effect_noise((200, 200), 50), "PNG")[:500])


def test_a_huge_image_is_refused_before_it_is_decoded():
    with pytest.raises(InputError, match="over 80 million pixels"):
        pictures(saved(Image.new("1", (9000, 9000)), "PNG")[:500])


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF", "WEBP"])
@pytest.mark.parametrize("mode", ["L", "RGB"])
def test_a_picture_taken_sideways_is_upright_in_every_format(kind, mode):
    exif = Image.Exif()
    exif[0x0112] = 6
    assert page_picture(saved(Image.new(mode, (40, 20)), kind, exif=exif), 0, 100).size == (20, 40)


def test_a_missing_library_gives_the_extra_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "pypdfium2", None)
    with pytest.raises(MissingExtraError, match=r"\[pdf\]"):
        page_count(make_pdf([]))


def test_many_threads_read_at_once():
    contents = [make_pdf([(50, 700, f"Nr. {number}")]) for number in range(40)]

    def read(content):
        return page_texts(content), len(page_images(content, width=50, limit=1))

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(read, contents)) == [([f"Nr. {number}"], 1) for number in range(40)]
