"""The frame of every HTML report: one offline file, in which users' text stays text.

A page's template extends "frame.html" and fills the blocks `subtitle` and `main`. "parts.html" holds
macros for cards, badges and bars. The content security policy allows the page's own style sheet and
script and `data:` images, and nothing else: no `style` or `on...` attribute has any effect.
"""

import base64
import hashlib
from collections.abc import Sequence
from pathlib import Path

from pytest_orcha_golden.figures import percent

_FRAME_FOLDER = Path(__file__).with_name("templates")


def render_page(
    template: Path,
    /,
    *,
    title: str,
    styles: Sequence[Path] = (),
    scripts: Sequence[Path] = (),
    **values: object,
) -> str:
    """Render a template with these values. Its `styles` and `scripts` follow the frame's own."""
    import jinja2
    from markupsafe import Markup

    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader([template.parent, _FRAME_FOLDER]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["percent"] = percent
    environment.filters["thousands"] = "{:,}".format
    style = _joined([_FRAME_FOLDER / "frame.css", *styles])
    script = _joined([_FRAME_FOLDER / "frame.js", *scripts])
    policy = (
        "default-src 'none'; img-src data:; base-uri 'none'; form-action 'none'; "
        f"style-src '{_digest(style)}'; script-src '{_digest(script)}'"
    )
    frame = {"style": Markup(style), "script": Markup(script), "policy": policy}
    page = environment.get_template(template.name).render(values, title=title, frame=frame)
    # Half a surrogate pair, which JSON allows, cannot be written as UTF-8.
    return page.encode(errors="backslashreplace").decode()


def _joined(paths: Sequence[Path]) -> str:
    return "\n".join(path.read_text(encoding="utf-8") for path in paths)


def _digest(content: str) -> str:
    return f"sha256-{base64.b64encode(hashlib.sha256(content.encode()).digest()).decode()}"
