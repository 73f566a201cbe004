"""What an office scanner makes of a page: skewed, blurred, grainy and without a text layer."""

import io
import random

from PIL import Image, ImageChops, ImageDraw, ImageFilter, ImageOps
from reportlab.lib.pagesizes import A4
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas

from pytest_orcha_golden.pages import page_picture

_WIDTH = 1654  # 200 dpi


def scanned(pdf: bytes, *, skew: float = 1.3, seed: int = 5) -> bytes:
    rng = random.Random(seed)
    page = page_picture(pdf, 0, _WIDTH).convert("L")
    pen = ImageDraw.Draw(page)
    for share in (0.36, 0.64):  # punched holes
        pen.circle((70, page.height * share), 22, fill=90)
    pen.line((0, page.height * 2 // 3, page.width, page.height * 2 // 3), fill=215, width=3)  # a fold
    for _ in range(120):  # dust
        pen.circle((rng.randrange(page.width), rng.randrange(page.height)), 1, fill=rng.randrange(120, 200))
    page = page.rotate(skew, Image.Resampling.BICUBIC, fillcolor=235).filter(ImageFilter.GaussianBlur(0.8))
    page = ImageOps.colorize(page, "#202020", "#f4f4f4").convert("L")
    grain = Image.frombytes("L", page.size, rng.randbytes(page.width * page.height)).point(lambda v: v // 12)
    picture = io.BytesIO()
    ImageChops.subtract(page, grain).save(picture, "JPEG", quality=38)
    canvas = Canvas(io.BytesIO(), pagesize=A4, invariant=1)
    canvas.drawImage(ImageReader(picture), 0, 0, *A4)
    return canvas.getpdfdata()
