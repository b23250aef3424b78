"""Engrave a sheet as SVG pages, with Verovio."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import verovio

from songsearch._transcribe.core.errors import InputError
from songsearch._transcribe.core.written import Signs
from songsearch._transcribe.engraving.clefs import MIDDLE_LINE_PITCH
from songsearch._transcribe.engraving.musicxml import to_musicxml
from songsearch._transcribe.engraving.note_values import SHORTEST, VALUES
from songsearch._transcribe.engraving.sheet import Head, Sheet, Symbol, Tempo

# Lengths are in tenths of a millimetre.
A4_WIDTH = 2100
A4_HEIGHT = 2970
MARGIN = 130
TOP_MARGIN = 260  # which holds the heading
MAX_PAGE_HEIGHT = 60_000  # Verovio's limit
HALF_SPACES = {1: 8.5, 2: 8, 3: 7}  # between the lines of a staff, by the number of staves
SMALLEST_HALF_SPACE = 5.5
OPTIONS = {
    "header": "none",
    "footer": "none",
    "defaultBottomMargin": 1.3,  # in half spaces; with less, a tempo mark touches the staff
    "condenseFirstPage": True,
    "systemDivider": "none",
    "spacingNonLinear": 0.55,  # a little tighter than Verovio's own
}


def printed_pages(sheet: Sheet) -> Iterator[str]:
    """A4, with room for a heading. The more staves there are, the smaller they are printed."""
    margins = {f"pageMargin{side}": MARGIN for side in ("Bottom", "Left", "Right")}
    margins["pageMarginTop"] = TOP_MARGIN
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
    )
    return str(toolkit.renderToSVG(1))


def _loaded(sheet: Sheet, **options: Any) -> verovio.toolkit:
    """A staff that rests throughout a system is left out of it."""
    verovio.enableLog(verovio.LOG_OFF)
    toolkit = verovio.toolkit()
    toolkit.setOptions(OPTIONS | options)
    if len(sheet.parts) > 1:
        # Only MEI can ask for that, so Verovio first converts the sheet.
        toolkit.setOptions({"breaks": "none"})
        _load(toolkit, to_musicxml(_with_top_staff_kept(sheet)))
        text = toolkit.getMEI().replace("<scoreDef ", '<scoreDef optimize="true" ', 1)
        toolkit.setOptions({"breaks": "auto"})
    else:
        text = to_musicxml(sheet)
    _load(toolkit, text)
    return toolkit


def _load(toolkit: verovio.toolkit, text: str) -> None:
    if not toolkit.loadData(text):
        raise InputError("Verovio cannot engrave this music: write MusicXML instead")


def _with_top_staff_kept(sheet: Sheet) -> Sheet:
    """Marks would vanish with the top staff, so an unseen note keeps it wherever it has one."""
    measures = []
    held: tuple[Tempo | None, bool] = (None, False)
    for measure in sheet.measures:
        is_marked = (
            measure.chords or measure.signs != Signs() or held != (measure.tempo, measure.swing)
        )
        held = measure.tempo, measure.swing
        top, *others = measure.staves
        if is_marked and not any(s.heads for s in top.symbols):
            heads = (Head(MIDDLE_LINE_PITCH[top.clef], 0),)
            unseen = Symbol(0, measure.ticks, heads, VALUES[SHORTEST], is_hidden=True)
            top = replace(top, voices={**top.voices, 1: [unseen]})
        measures.append(replace(measure, staves=[top, *others]))
    return replace(sheet, measures=measures)
