"""Draw similarities: of two pieces, of a piece with itself, and of its bars with its patterns."""

import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from matplotlib.ticker import FuncFormatter
from matplotlib.typing import ColorType

from songsearch._symbolic_search.shared_passages import Likeness
from songsearch._transcribe.core.chroma import CHROMA_RATE
from songsearch._transcribe.core.notes import Floats
from songsearch._transcribe.structure.sections import Part

MAX_PIXELS = 1500  # along either side of a cross-similarity matrix
MAX_SECTION_LABELS = 60
MAX_TITLE_CHARACTERS = 100
DOTS_PER_INCH = 110
WHITE_CROSS_SIMILARITY = -1
BLACK_CROSS_SIMILARITY = 2.5
BLACK_SELF_SIMILARITY = 0.8
PASSAGE_COLOURS = {"recording": "tab:green", "harmony": "tab:red", "melody": "tab:blue"}
CLOCK = FuncFormatter(lambda seconds, _: f"{seconds // 60:.0f}:{seconds % 60:02.0f}")


class Section(Protocol):
    @property
    def start(self) -> float: ...
    @property
    def end(self) -> float: ...
    @property
    def label(self) -> str: ...


def draw_comparison(likeness: Likeness, names: tuple[str, str], path: Path) -> None:
    """The cross-similarity matrix of two pieces, with a line along each shared passage."""
    figure = Figure((8, 8), layout="constrained")
    axes = figure.subplots()
    similarity = likeness.similarity
    height, width = np.array(similarity.shape) / CHROMA_RATE
    rows, columns = (size // MAX_PIXELS + 1 for size in similarity.shape)
    axes.imshow(
        similarity[::rows, ::columns],
        "Greys",
        vmin=WHITE_CROSS_SIMILARITY,
        vmax=BLACK_CROSS_SIMILARITY,
        origin="lower",
        aspect="auto",
        extent=(0, width, 0, height),
    )
    for shared in likeness.passages:
        y, x = shared.path.T
        axes.plot(x, y, color=PASSAGE_COLOURS[shared.kind], linewidth=2.5, alpha=0.7)
    axes.set_ylabel(printable(names[0]), parse_math=False)
    axes.set_xlabel(printable(names[1]), parse_math=False)
    axes.yaxis.set_major_formatter(CLOCK)
    axes.xaxis.set_major_formatter(CLOCK)
    save_figure(figure, path)


def draw_structure(parts: list[Part], sections: Sequence[Section], name: str, path: Path) -> None:
    """The self-similarity matrix of the bars, under a strip of the sections."""
    figure = Figure((8, 8.6), layout="constrained")
    strip, axes = figure.subplots(2, sharex=True, height_ratios=(1, 20))
    for part in parts:
        bars = part.cuts[-1]
        edges, similarity = part.edges[: bars + 1], part.similarity[:bars, :bars]
        axes.pcolormesh(
            edges,
            edges,
            similarity,
            cmap="Greys",
            vmin=0,
            vmax=BLACK_SELF_SIMILARITY,
            rasterized=True,
        )
    for section, colour in zip(sections, _draw_sections(strip, sections), strict=True):
        size = section.end - section.start
        axes.add_patch(Rectangle((section.start,) * 2, size, size, fill=False, color=colour, lw=2))
    axes.invert_yaxis()
    axes.yaxis.set_major_formatter(CLOCK)
    strip.set_title(printable(name), parse_math=False)
    save_figure(figure, path)


def draw_patterns(
    edges: Floats, strengths: Floats, sections: Sequence[Section], path: Path
) -> None:
    """Each pattern's share of each bar. `strengths` is (patterns, bars); `edges` are seconds."""
    figure = Figure((12, 4.5), layout="constrained")
    strip, axes = figure.subplots(2, sharex=True, height_ratios=(1, 10))
    _draw_sections(strip, sections)
    rows = np.arange(len(strengths) + 1) + 0.5
    axes.pcolormesh(edges, rows, strengths / (strengths.sum(axis=0) + 1e-9), cmap="Greys")
    axes.set(yticks=rows[1:] - 0.5, ylabel="pattern", ylim=rows[[-1, 0]], xlim=edges[[0, -1]])
    save_figure(figure, path)


def _draw_sections(strip: Axes, sections: Sequence[Section]) -> list[ColorType]:
    """Gives each section's colour."""
    letters = list(dict.fromkeys(section.label.rstrip("'") for section in sections))
    colours: list[ColorType] = [
        colormaps["tab10"](letters.index(s.label.rstrip("'")) % 10) for s in sections
    ]
    for section, colour in zip(sections, colours, strict=True):
        strip.axvspan(section.start, section.end, facecolor=colour, edgecolor="white", alpha=0.5)
        if len(sections) <= MAX_SECTION_LABELS:
            strip.text(
                (section.start + section.end) / 2, 0.45, section.label, ha="center", va="center"
            )
    strip.set(yticks=[], frame_on=False, xlim=(0, sections[-1].end))
    strip.xaxis.set_major_formatter(CLOCK)
    return colours


def printable(text: str) -> str:
    """Short enough for a figure, and without control characters."""
    return "".join(filter(str.isprintable, text))[:MAX_TITLE_CHARACTERS]


def save_figure(figure: Figure, path: Path) -> None:
    with warnings.catch_warnings(action="ignore"):  # about letters that the font lacks
        figure.savefig(path, dpi=DOTS_PER_INCH)
