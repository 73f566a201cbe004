"""A document's pages as text and as pictures. A document is a PDF or an image file."""

import io
import threading
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from itertools import islice
from typing import TYPE_CHECKING, Any, NamedTuple

from pytest_orcha_golden.errors import InputError, needs_extra

if TYPE_CHECKING:
    from PIL.Image import Image

_PDFIUM_LOCK = threading.Lock()  # pdfium is not thread-safe, even across documents
_IMAGE_FORMATS = ("JPEG", "PNG", "TIFF", "WEBP", "GIF", "BMP")
# A picture is at most this many widths high, so that an endless receipt cannot exhaust memory.
_TALLEST = 4
_MOST_PIXELS = 80_000_000  # A3 at 600 dpi has 70 million
# Distances between pieces of text, in heights of that text.
_WORD_GAP, _CELL_GAP, _SAME_ROW = 0.12, 0.8, 0.45


class Box(NamedTuple):
    """A piece of text and its place. `middle` grows down the page."""

    text: str
    left: float
    right: float
    middle: float
    height: float


Row = list[Box]


def page_count(content: bytes) -> int:
    if _is_pdf(content):
        with _open_pdf(content) as pdf:
            return len(pdf)
    with _open_image(content) as image:
        return getattr(image, "n_frames", 1)


def page_texts(content: bytes) -> list[str]:
    """Each page's text layer, a row to a line, cells two spaces apart; "" for a page without one."""
    return ["\n".join(map(row_text, rows)) for rows in page_rows(content)]


def page_rows(content: bytes) -> list[list[Row]]:
    """Each page's text layer as rows of cells, whatever order the file draws them in."""
    if not _is_pdf(content):
        return [[] for _ in range(page_count(content))]
    with _open_pdf(content) as pdf:
        return [arrange(_words(page)) for page in pdf]


def has_hidden_text(content: bytes) -> bool:
    """Scanners lay what they have recognised over the picture, in letters that are not drawn."""
    if not _is_pdf(content):
        return False
    with _open_pdf(content) as pdf:
        from pypdfium2 import raw

        return any(
            raw.FPDFTextObj_GetTextRenderMode(piece.raw) == raw.FPDF_TEXTRENDERMODE_INVISIBLE
            for page in pdf
            for piece in page.get_objects(filter=[raw.FPDF_PAGEOBJ_TEXT])
        )


def page_images(content: bytes, *, width: int, limit: int) -> list[bytes]:
    """The first `limit` pages as JPEG, `width` pixels wide. An image file is never enlarged."""
    return [_jpeg(page_picture(content, index, width)) for index in range(min(limit, page_count(content)))]


def page_picture(content: bytes, index: int, width: int) -> "Image":
    """One page in RGB, upright and on white."""
    with needs_extra("pdf", "Showing a document's pages"):
        from PIL import Image, ImageOps, ImageSequence

    if _is_pdf(content):
        with _open_pdf(content) as pdf:
            page = pdf[index]
            scale = width / max(page.get_width(), page.get_height() / _TALLEST)
            # pdfium rounds the size up, which would turn a float's last digit into a pixel.
            with closing(page.render(scale=scale * (1 - 1e-9))) as bitmap:
                rendered: Image.Image = bitmap.to_pil().convert("RGB")
                return rendered
    with _open_image(content) as image:
        frame = next(islice(ImageSequence.Iterator(image), index, None))
        if frame.width * frame.height > _MOST_PIXELS:
            raise InputError(
                f"The image has over {_MOST_PIXELS // 1_000_000} million pixels. Scan it at a lower resolution."
            )
        # Grey takes a quarter of the memory, until the picture has been made smaller.
        is_grey = frame.mode in ("1", "L") and not frame.has_transparency_data
        picture = frame.convert("L" if is_grey else "RGBA")
    ImageOps.exif_transpose(picture, in_place=True)
    picture.thumbnail((width, width * _TALLEST))
    paper = Image.new("RGBA", picture.size, "white")
    return Image.alpha_composite(paper, picture.convert("RGBA")).convert("RGB")


def row_text(row: Row) -> str:
    return "  ".join(cell.text for cell in row)


def arrange(words: Iterable[Box]) -> list[Row]:
    """Sort words into rows, and join the neighbours in a row into cells."""
    rows: list[Row] = []
    for word in sorted(words, key=lambda word: word.middle):
        if rows and _level(rows[-1][0], word):
            rows[-1].append(word)
        else:
            rows.append([word])
    return [_cells(row) for row in rows]


def _level(a: Box, b: Box) -> bool:
    return abs(a.middle - b.middle) <= _SAME_ROW * min(a.height, b.height)


def _cells(words: Row) -> Row:
    cells: Row = []
    for word in sorted(words, key=lambda word: word.left):
        if cells and word.left - cells[-1].right < _CELL_GAP * min(word.height, cells[-1].height):
            cells[-1] = cells[-1]._replace(text=f"{cells[-1].text} {word.text}", right=word.right)
        else:
            cells.append(word)
    return cells


def _words(page: Any) -> Iterator[Box]:
    word: Box | None = None
    for letter in _letters(page):
        if (
            word
            and letter
            and _level(word, letter)
            and word.left <= letter.left <= word.right + _WORD_GAP * word.height
        ):
            word = Box(word.text + letter.text, word.left, letter.right, word.middle, word.height)
            continue
        if word:
            yield word
        word = letter
    if word:
        yield word


def _letters(page: Any) -> Iterator[Box | None]:
    """The page's characters as they are seen after the page's rotation; None for white space."""
    from pypdfium2 import raw

    quarter_turns = page.get_rotation() // 90
    box = raw.FS_RECTF()
    with closing(page.get_textpage()) as text:
        handle = text.raw
        for index in range(text.count_chars()):
            code = raw.FPDFText_GetUnicode(handle, index)
            # pdfium reports a hyphen at the end of a line as 2.
            letter = "-" if code == 2 else chr(min(code, 0x10FFFF))
            if letter == " " or not letter.isprintable():
                yield None
                continue
            raw.FPDFText_GetLooseCharBox(handle, index, box)
            left, right, top, bottom = box.left, box.right, -box.top, -box.bottom
            for _ in range(quarter_turns):
                left, right, top, bottom = -bottom, -top, left, right
            yield Box(letter, left, right, (top + bottom) / 2, bottom - top)


def _jpeg(picture: "Image") -> bytes:
    buffer = io.BytesIO()
    picture.save(buffer, "JPEG", quality=80)
    return buffer.getvalue()


def _is_pdf(content: bytes) -> bool:
    return b"%PDF-" in content[:1024]


@contextmanager
def _open_pdf(content: bytes) -> Iterator[Any]:
    with needs_extra("pdf", "Reading a PDF"):
        import pypdfium2

    try:
        with _PDFIUM_LOCK, closing(pypdfium2.PdfDocument(content)) as pdf:
            yield pdf
    except pypdfium2.PdfiumError as error:
        if error.err_code in (pypdfium2.raw.FPDF_ERR_PASSWORD, pypdfium2.raw.FPDF_ERR_SECURITY):
            raise InputError("The PDF is encrypted. Save a copy without a password.") from error
        raise InputError("The PDF is damaged or incomplete. Export or download it again.") from error


@contextmanager
def _open_image(content: bytes) -> Iterator["Image"]:
    with needs_extra("pdf", "Reading an image"):
        from PIL import Image, UnidentifiedImageError

    try:
        with Image.open(io.BytesIO(content), formats=_IMAGE_FORMATS) as image:
            yield image
    except UnidentifiedImageError as error:
        raise InputError(
            f"The file is neither a PDF nor an image ({', '.join(_IMAGE_FORMATS)}). Convert it to one."
        ) from error
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise InputError(f"The image is damaged or too large ({error}). Save or scan it again.") from error
