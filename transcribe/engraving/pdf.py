"""Print a sheet as PDF, by drawing Verovio's SVG with Matplotlib.

General converters need Cairo, or lose the runs of text in the music font that tempo marks and
chord symbols have. Verovio uses only a few of SVG's elements, and its glyphs are outlines.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import Element, fromstring, parse

import numpy as np
import verovio
from fontTools.pens.recordingPen import RecordingPen
from fontTools.svgLib.path import parse_path
from matplotlib import rc_context
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.collections import PathCollection
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.path import Path as Outline
from matplotlib.transforms import Affine2D

from songsearch._transcribe.engraving.pages import A4_HEIGHT, A4_WIDTH, printed_pages
from songsearch._transcribe.engraving.pdf_text import Fonts, add_heading, text_width
from songsearch._transcribe.engraving.sheet import Sheet

SVG = "{http://www.w3.org/2000/svg}"
HREF = "{http://www.w3.org/1999/xlink}href"
UNITS_PER_INCH = 2540  # of Verovio's drawing
POINTS_PER_UNIT = 72 / UNITS_PER_INCH
PAGE_INCHES = (A4_WIDTH / 254, A4_HEIGHT / 254)
MUSIC_FONT = "Leipzig"
MUSIC_FONT_EM = 1000
BOLD_CLASSES = {"ending", "reh", "tempo"}
ITALIC_CLASSES = {"dir", "dynam", "mNum"}
ANCHORS = {"start": 0, "middle": 0.5, "end": 1}
CODES = {
    "moveTo": Outline.MOVETO,
    "lineTo": Outline.LINETO,
    "qCurveTo": Outline.CURVE3,
    "curveTo": Outline.CURVE4,
    "closePath": Outline.CLOSEPOLY,
}
NUMBER = re.compile(r"-?[0-9.]+(?:e-?[0-9]+)?")
CACHED_OUTLINES = 1024

Style = dict[str, str]  # an element's attributes, with those that it inherits


class _Run(NamedTuple):
    text: str
    style: Style


def save_pdf(sheet: Sheet, path: Path) -> None:
    """A4 pages of vector graphics, with their fonts embedded."""
    fonts = Fonts.for_sheet(sheet)
    metadata = {"Title": sheet.title, "Author": sheet.composer, "Creator": "songsearch"}
    with rc_context({"pdf.fonttype": fonts.pdf_type}), PdfPages(path, metadata=metadata) as pdf:
        for number, svg in enumerate(printed_pages(fonts.with_drawable_text(sheet)), 1):
            figure = _Page(fromstring(svg), fonts).figure
            add_heading(figure, sheet, number, fonts)
            pdf.savefig(figure)


def _numbers(text: str) -> list[float]:
    return [float(number) for number in NUMBER.findall(text)]


def _transform(element: Element) -> Affine2D:
    transform = Affine2D()
    for name, values in reversed(re.findall(r"(\w+)\(([^)]*)\)", element.get("transform", ""))):
        numbers = _numbers(values)
        if name == "rotate":
            degrees, x, y, *_ = [*numbers, 0, 0]
            transform.rotate_deg_around(x, y, degrees)
        else:
            getattr(transform, name)(*numbers)  # translate or scale
    return transform


@lru_cache(CACHED_OUTLINES)
def _outline(commands: str) -> Outline:
    """From the `d` of an SVG path."""
    parse_path(commands, pen := RecordingPen())
    steps = [(CODES[name], points or [(0, 0)]) for name, points in pen.value if name in CODES]
    vertices = np.reshape([point for _, points in steps for point in points], (-1, 2))
    return Outline(vertices, [code for code, points in steps for _ in points])


def _shape(tag: str, element: Element) -> Outline | None:
    def values(*names: str) -> list[float]:
        return [float(element.get(name, 0)) for name in names]

    if tag == "path":
        return _outline(element.get("d", ""))
    if tag in ("polygon", "polyline"):
        return _outline(f"M{element.get('points')}{'Z' if tag == 'polygon' else ''}")
    if tag == "rect":
        box = Affine2D().scale(*values("width", "height")).translate(*values("x", "y"))
        return Outline.unit_rectangle().transformed(box)
    if tag == "ellipse":
        box = Affine2D().scale(*values("rx", "ry")).translate(*values("cx", "cy"))
        return Outline.unit_circle().transformed(box)
    return None


@lru_cache(CACHED_OUTLINES)
def _music_glyph(character: str) -> tuple[Element, float]:
    """Its outline and its advance, in units of MUSIC_FONT_EM."""
    fonts, code = Path(verovio.__file__).with_name("data"), f"{ord(character):04X}"
    for font in (MUSIC_FONT, "Bravura"):
        if (box := parse(fonts / f"{font}.xml").find(f"g[@c='{code}']")) is not None:
            return parse(fonts / font / f"{code}.xml").getroot(), float(box.attrib["h-a-x"])
    return Element("g"), 0


def _runs(element: Element, style: Style) -> Iterator[_Run]:
    """One without text for each element that moves the pen, and one for each stretch of text."""
    style = style | element.attrib
    if "x" in element.attrib or "y" in element.attrib:
        yield _Run("", style)
    if element.text and not len(element):
        yield _Run(element.text, style)
    for child in element.iterfind(f"{SVG}tspan"):
        yield from _runs(child, style)


def _size(style: Style) -> float:
    return _numbers(style["font-size"])[0]


class _Page:
    def __init__(self, svg: Element, fonts: Fonts) -> None:
        self._fonts = fonts
        self.figure = Figure(PAGE_INCHES)
        width, height = (inches * UNITS_PER_INCH for inches in PAGE_INCHES)
        self._to_figure = Affine2D().scale(1 / width, -1 / height).translate(0, 1)
        self._glyphs = {f"#{glyph.get('id')}": glyph for glyph in svg.iterfind(f"{SVG}defs/*")}
        self._outlines: list[Outline] = []
        self._fills: list[str] = []
        self._line_widths: list[float] = []
        for drawing in svg.iterfind(f"{SVG}svg"):
            self._draw(drawing, Affine2D(), {"font-style": "normal", "font-weight": "normal"})
        shapes = PathCollection(
            self._outlines,
            facecolors=self._fills,
            edgecolors="black",
            linewidths=self._line_widths,
            transform=self._to_figure + self.figure.transFigure,
        )
        self.figure.add_artist(shapes)

    def _draw(self, element: Element, outer: Affine2D, style: Style) -> None:
        tag, classes = element.tag.removeprefix(SVG), set(element.get("class", "").split())
        if "placeholder" in classes or element.get("visibility") == "hidden":
            return
        transform = outer
        if "transform" in element.attrib:
            transform = Affine2D(outer.get_matrix() @ _transform(element).get_matrix())
        if classes & BOLD_CLASSES:
            style = style | {"font-weight": "bold"}
        if classes & ITALIC_CLASSES:
            style = style | {"font-style": "italic"}
        if tag == "use":
            self._draw(self._glyphs[element.attrib[HREF]], transform, style)
        elif tag == "text":
            self._text(element, transform, style)
        elif (shape := _shape(tag, element)) is not None:
            is_hollow = element.get("fill") == "none" or float(element.get("fill-opacity", 1)) == 0
            self._outlines.append(shape.transformed(transform))
            self._fills.append("none" if is_hollow else "black")
            self._line_widths.append(float(element.get("stroke-width", 0)) * POINTS_PER_UNIT)
        else:
            for child in element:
                self._draw(child, transform, style)

    def _text(self, element: Element, transform: Affine2D, style: Style) -> None:
        lines: list[list[_Run]] = []
        for run in _runs(element, style):
            if not run.text or not lines:
                lines.append([])
            lines[-1].append(run)
        for line in lines:
            start, runs = line[0].style, [run for run in line if run.text]
            widths = [self._width(run) for run in runs]
            x = float(start.get("x", 0)) - sum(widths) * ANCHORS[start.get("text-anchor", "start")]
            for run, width in zip(runs, widths, strict=True):
                self._run(run, x, float(start.get("y", 0)), transform)
                x += width

    def _font(self, style: Style) -> FontProperties:
        points = _size(style) * POINTS_PER_UNIT
        return self._fonts.font(points, style=style["font-style"], weight=style["font-weight"])

    def _width(self, run: _Run) -> float:
        if run.style.get("font-family") == MUSIC_FONT:
            return sum(_music_glyph(c)[1] for c in run.text) * _size(run.style) / MUSIC_FONT_EM
        return text_width(run.text, self._font(run.style)) / POINTS_PER_UNIT

    def _run(self, run: _Run, x: float, y: float, transform: Affine2D) -> None:
        if run.style.get("font-family") != MUSIC_FONT:
            left, baseline = (transform + self._to_figure).transform((x, y))
            self.figure.text(left, baseline, run.text, font=self._font(run.style), parse_math=False)
            return
        scale = _size(run.style) / MUSIC_FONT_EM
        for character in run.text:
            glyph, advance = _music_glyph(character)
            place = Affine2D().scale(scale).translate(x, y).get_matrix()
            self._draw(glyph, Affine2D(transform.get_matrix() @ place), run.style)
            x += advance * scale
