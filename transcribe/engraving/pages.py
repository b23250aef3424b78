"""Engrave a sheet as SVG pages, with Verovio."""

from collections.abc import Iterator
from typing import Any

import verovio

from songsearch._transcribe.engraving.musicxml import to_musicxml
from songsearch._transcribe.engraving.sheet import Sheet

# Lengths are in tenths of a millimetre.
A4_WIDTH = 2100
A4_HEIGHT = 2970
MARGIN = 130
MAX_PAGE_HEIGHT = 60_000  # Verovio's limit
HALF_SPACES = {1: 8.5, 2: 8, 3: 7}  # between the lines of a staff, by the number of staves
SMALLEST_HALF_SPACE = 5.5


def printed_pages(sheet: Sheet) -> Iterator[str]:
    """A4, with the title. The more staves there are, the smaller they are printed."""
    margins = {f"pageMargin{side}": MARGIN for side in ("Top", "Bottom", "Left", "Right")}
    unit = HALF_SPACES.get(sheet.parts[-1].staves.stop, SMALLEST_HALF_SPACE)
    toolkit = _loaded(sheet, pageWidth=A4_WIDTH, pageHeight=A4_HEIGHT, unit=unit, **margins)
    for page in range(1, toolkit.getPageCount() + 1):
        yield toolkit.renderToSVG(page)


def one_page(sheet: Sheet, width: int) -> str:
    """As tall as the music needs, for a screen."""
    toolkit = _loaded(
        sheet,
        pageWidth=width,
        pageHeight=MAX_PAGE_HEIGHT,
        adjustPageHeight=True,
        svgViewBox=True,
        header="none",
    )
    return str(toolkit.renderToSVG(1))


def _loaded(sheet: Sheet, **options: Any) -> verovio.toolkit:
    """A staff that rests throughout a system is left out of it."""
    verovio.enableLog(verovio.LOG_OFF)
    toolkit = verovio.toolkit()
    toolkit.setOptions({"footer": "none", "condense": "auto", "condenseFirstPage": True, **options})
    if not toolkit.loadData(to_musicxml(sheet)):
        raise RuntimeError("Verovio could not read the sheet")
    return toolkit
