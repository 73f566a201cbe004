from pathlib import Path

from .render import render
from .source import load_documents

for name, document in load_documents().items():
    target = Path(__file__).parents[2] / "pdfs" / f"{name}.pdf"
    target.write_bytes(render(document))
    print(f"{target.name}: {target.stat().st_size // 1000} KB")
