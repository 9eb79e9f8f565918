"""Type the demo's documents, as PDF files with a text layer."""

import textwrap
from pathlib import Path

from matplotlib import rc_context
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure

_BODY = "Invented for the demo. No such paper was ever filed, and nobody named in it ever lived."


def type_document(path: Path, title: str, year: str, pages: int) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with rc_context({"pdf.use14corefonts": True}), PdfPages(path, metadata={"CreationDate": None}) as document:
        for page in range(1, pages + 1):
            figure = Figure((5.5, 7), facecolor="#f4ecd8")
            texts = {0.9: "TOWN OF DEMO FALLS", 0.86: f"{year}, page {page}", 0.74: title.upper(), 0.56: _BODY}
            for top, text in texts.items():
                wrapped = textwrap.fill(text, 32)
                figure.text(0.12, top, wrapped, family="Courier", weight="medium", size=15, va="top", color="#2b2620")
            document.savefig(figure)
