"""Text on a printed page: the fonts that have its letters, and the heading."""

import textwrap
import unicodedata
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any

from anyascii import anyascii
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, findfont, fontManager, get_font
from matplotlib.textpath import text_to_path

from songsearch._transcribe.engraving.pages import A4_HEIGHT, A4_WIDTH, MARGIN
from songsearch._transcribe.engraving.sheet import Sheet, Symbol

OWN_FAMILIES = ("STIXGeneral", "DejaVu Sans")  # both come with Matplotlib; the first is like Times
BOX_FAMILY = "Last Resort"  # whose glyphs are all placeholders
REGULAR_WEIGHT = 400
TRUETYPE = 42  # ways to embed a font in PDF
OUTLINES = 3
# Lengths are in tenths of a millimetre, and heights count from the top of the page.
POINTS_PER_LENGTH = 72 / 254
LINE_LENGTH = A4_WIDTH - 2 * MARGIN
TITLE_BASELINE = 175
COMPOSER_BASELINE = 240
TITLE_POINTS = (18, 16, 14, 12)  # the largest at which it fits is taken
TITLE_LINES = 2  # at the smallest size
SMALL_POINTS = (10,)
MAX_LINE_LETTERS = 200  # more than a line ever holds
WRAP_STEP_LETTERS = 5


@dataclass(frozen=True)
class Fonts:
    families: tuple[str, ...]  # each letter is drawn in the first that has it
    missing: frozenset[str]  # the letters that none has

    @classmethod
    def for_sheet(cls, sheet: Sheet) -> "Fonts":
        """Matplotlib's own, and as many of the installed ones as the sheet's text needs."""
        texts = [sheet.title, sheet.composer, *(part.name for part in sheet.parts)]
        texts += [lyric.text for symbol in _symbols(sheet) for lyric in symbol.lyrics]
        missing, families = set("".join(texts)), list(OWN_FAMILIES)
        for family, file in _font_files().items():
            if not missing:
                break
            if found := _letters_in(file, missing):
                missing -= found
                families.append(family)
        return cls(tuple(dict.fromkeys(families)), frozenset(missing))

    @property
    def pdf_type(self) -> int:
        """An installed font need not be TrueType."""
        return TRUETYPE if self.families == OWN_FAMILIES else OUTLINES

    def font(self, points: float, **options: Any) -> FontProperties:
        """Only marks are bold or italic, and an installed family may lack those faces."""
        is_regular = set(options.values()) <= {"normal"}
        families = self.families if is_regular else OWN_FAMILIES
        return FontProperties(family=families, size=points, **options)

    def suited_to(self, text: str) -> "Fonts":
        """With the family first that has most of a text, as another would pile up its accents."""
        files = _font_files()
        ranked = sorted(self.families, key=lambda name: -len(_letters_in(files[name], set(text))))
        return replace(self, families=tuple(ranked))

    def drawable(self, text: str) -> str:
        """Letters that no font has are transliterated, and such emoji are left out."""
        spelled = {c: "" if unicodedata.category(c) == "So" else anyascii(c) for c in self.missing}
        return text.translate(str.maketrans(spelled))

    def with_drawable_text(self, sheet: Sheet) -> Sheet:
        """The names of the parts, and the lyrics."""
        if not self.missing:
            return sheet
        parts = [replace(part, name=self.drawable(part.name)) for part in sheet.parts]
        sheet = replace(sheet, parts=parts, measures=deepcopy(sheet.measures))
        for symbol in _symbols(sheet):
            symbol.lyrics = [one._replace(text=self.drawable(one.text)) for one in symbol.lyrics]
        return sheet


def _symbols(sheet: Sheet) -> list[Symbol]:
    return [s for measure in sheet.measures for staff in measure.staves for s in staff.symbols]


def _font_files() -> dict[str, str]:
    """The regular face of each family: Matplotlib's own, and then the others by name."""
    regular = {
        font.name: font.fname
        for font in sorted(fontManager.ttflist, key=lambda font: font.name)
        if font.weight == REGULAR_WEIGHT
        and font.style == font.stretch == "normal"
        and not font.name.startswith(BOX_FAMILY)
    }
    return {family: findfont(family) for family in OWN_FAMILIES} | {
        family: file for family, file in regular.items() if family not in OWN_FAMILIES
    }


def _letters_in(file: str, letters: set[str]) -> set[str]:
    with suppress(OSError, RuntimeError):  # it has gone since Matplotlib listed it
        font = get_font(file)
        return {letter for letter in letters if font.get_char_index(ord(letter))}
    return set()


def text_width(text: str, font: FontProperties) -> float:
    """In points."""
    between_bars, bars = (  # so that spaces at either end count
        text_to_path.get_text_width_height_descent(padded, font, ismath=False)[0]
        for padded in (f"|{text}|", "||")
    )
    return between_bars - bars


def add_heading(figure: Figure, sheet: Sheet, page: int, fonts: Fonts) -> None:
    """The title and composer on page 1. Later pages have their number and the title, small."""

    def write(text: str, baseline: int, align: str, sizes: tuple[int, ...], lines: int = 1) -> None:
        x = 0.5 if align == "center" else 1 - MARGIN / A4_WIDTH
        suited = fonts.suited_to(text)
        text, font = _fitted(fonts.drawable(text), [suited.font(size) for size in sizes], lines)
        figure.text(x, 1 - baseline / A4_HEIGHT, text, font=font, ha=align, parse_math=False)

    if page == 1:
        write(sheet.title, TITLE_BASELINE, "center", TITLE_POINTS, TITLE_LINES)
        write(sheet.composer, COMPOSER_BASELINE, "right", SMALL_POINTS)
    else:
        write(f"{page}   {sheet.title}".strip(), TITLE_BASELINE, "center", SMALL_POINTS)


def _fitted(text: str, fonts: list[FontProperties], most_lines: int) -> tuple[str, FontProperties]:
    """In the first font in which it fits between the margins, or else wrapped in the last."""

    def fits(line: str, font: FontProperties) -> bool:
        return text_width(line, font) <= LINE_LENGTH * POINTS_PER_LENGTH

    text = text[: most_lines * MAX_LINE_LETTERS]
    for font in fonts:
        if fits(text, font):
            return text, font
    for letters in range(min(len(text), MAX_LINE_LETTERS), 0, -WRAP_STEP_LETTERS):
        lines = textwrap.wrap(text, letters, max_lines=most_lines, placeholder="…")
        if all(fits(line, font) for line in lines):
            break
    return "\n".join(lines), font
