"""Draw notes as a piano roll, coloured by instrument."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection, PolyCollection
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.path import Path as Outline

from songsearch._transcribe.core.beats import Music
from songsearch._transcribe.core.instruments import DRUM_OF_KEY, DRUMS, family_name
from songsearch._transcribe.core.notes import Floats, Notes
from songsearch._transcribe.core.parts import ProgramNamer, split_parts

ROW_SECONDS = 30
MAX_ROWS = 8
MAX_ROW_BAR_LINES = 500  # more would only paint the row grey
MIN_NOTE_WIDTH = 0.002  # of a row's, so that a drum hit of a millisecond shows
PITCH_MARGIN_SEMITONES = 2
DRUM_LANE_SEMITONES = 3
MIDDLE_C = 60
LEGEND_COLUMNS = 7
DOTS_PER_INCH = 110
# The layout is fixed, since Matplotlib's own draws everything twice.
WIDTH_INCHES = 15
ROW_INCHES = 3.4
LEFT_INCHES = 0.75
RIGHT_INCHES = 0.2
BOTTOM_INCHES = 0.55
LEGEND_ROW_INCHES = 0.22
LEGEND_MARGIN_INCHES = 0.25
ROW_GAP = 0.11  # of a row's height

COLOURS = [colormaps["tab20"](i) for i in (*range(0, 20, 2), *range(1, 20, 2))]
NOTE_STYLE: dict[str, Any] = {"edgecolor": "white", "linewidth": 0.3}


@dataclass(frozen=True)
class Layer:
    """The notes of one colour."""

    name: str
    colour: Any
    notes: Notes


def draw_notes(axes: Axes, onset: Floats, offset: Floats, pitch: Floats, **style: Any) -> None:
    """A bar for each note, from seconds and MIDI pitches. `style` goes to the PolyCollection."""
    corners = list(_corners(onset, offset, pitch))
    axes.add_collection(PolyCollection(corners, **NOTE_STYLE | style))


def label_pitches(axes: Axes, low: float, high: float) -> None:
    """Show the MIDI pitches from `low` to `high` on the y axis, with a line at each C."""
    low, high = low - PITCH_MARGIN_SEMITONES, high + PITCH_MARGIN_SEMITONES
    octaves = [c for c in range(12, 128, 12) if low <= c <= high]
    axes.set_yticks(octaves, [f"C{c // 12 - 1}" for c in octaves])
    axes.set_ylim(low, high)
    axes.grid(axis="y", color="0.92")
    axes.set_axisbelow(True)


def save_piano_roll(music: Music, path: Path, namer: ProgramNamer = family_name) -> None:
    """Rows of equal length, with the drums in lanes under the lowest note. PNG or SVG by suffix."""
    notes = music.notes.copy()
    is_drum = notes["is_drum"]
    pitches = np.array([MIDDLE_C]) if is_drum.all() else notes["pitch"][~is_drum]
    low = pitches.min() - PITCH_MARGIN_SEMITONES
    high = pitches.max() + PITCH_MARGIN_SEMITONES
    kinds = [DRUM_OF_KEY.get(round(key), len(DRUMS)) for key in notes["pitch"][is_drum].tolist()]
    lane_names = [drum.name for drum in DRUMS] + (["other"] if len(DRUMS) in kinds else [])
    lanes = low - PITCH_MARGIN_SEMITONES - DRUM_LANE_SEMITONES * np.arange(len(lane_names), 0, -1)
    notes["pitch"][is_drum] = lanes[kinds]
    layers = _layers(notes, namer)

    end = max(notes["offset"].max(initial=0), 1)
    rows = min(int(np.ceil(end / ROW_SECONDS)), MAX_ROWS)
    figure = _figure(rows, layers)
    downbeats = music.beats["time"][music.beats["position"] == 1]
    for row, axes in enumerate(figure.axes):
        _draw_row(axes, layers, downbeats, end * row / rows, end * (row + 1) / rows)
        label_pitches(axes, low, high)
        if is_drum.any():
            top = low if is_drum.all() else high
            axes.set_yticks(lanes, lane_names, minor=True, fontsize="x-small")
            axes.set_ylim(lanes[0] - PITCH_MARGIN_SEMITONES, top + PITCH_MARGIN_SEMITONES)
    figure.axes[-1].set_xlabel("seconds")
    figure.savefig(path, dpi=DOTS_PER_INCH)


def _layers(notes: Notes, namer: ProgramNamer) -> list[Layer]:
    """Parts of one name share a colour."""
    named = defaultdict(list)
    for part in split_parts(notes):
        named[part.name(namer)].append(part.notes)
    return [
        Layer(
            name,
            "black" if name == "drums" else COLOURS[i % len(COLOURS)],
            np.concatenate(parts),
        )
        for i, (name, parts) in enumerate(named.items())
    ]


def _figure(rows: int, layers: list[Layer]) -> Figure:
    """Empty rows under a legend."""
    legend_inches = LEGEND_MARGIN_INCHES + LEGEND_ROW_INCHES * np.ceil(len(layers) / LEGEND_COLUMNS)
    height = BOTTOM_INCHES + ROW_INCHES * rows + legend_inches
    figure = Figure((WIDTH_INCHES, height))
    margins = {
        "left": LEFT_INCHES / WIDTH_INCHES,
        "right": 1 - RIGHT_INCHES / WIDTH_INCHES,
        "bottom": BOTTOM_INCHES / height,
        "top": 1 - legend_inches / height,
        "hspace": ROW_GAP,
    }
    figure.subplots(rows, gridspec_kw=margins)
    if layers:
        keys = [Patch(color=layer.colour, label=layer.name) for layer in layers]
        figure.legend(handles=keys, loc="upper center", ncols=LEGEND_COLUMNS, frameon=False)
    return figure


def _draw_row(
    axes: Axes, layers: list[Layer], downbeats: Floats, start: float, stop: float
) -> None:
    # A layer is one compound path, which draws far faster than a polygon for each note.
    outlines = []
    for layer in layers:
        seen = layer.notes[(layer.notes["offset"] > start) & (layer.notes["onset"] < stop)]
        offset = np.maximum(seen["offset"], seen["onset"] + MIN_NOTE_WIDTH * (stop - start))
        corners = _corners(seen["onset"], offset, seen["pitch"])
        outlines.append(Outline.make_compound_path_from_polys(corners))
    colours = [layer.colour for layer in layers]
    axes.add_collection(PathCollection(outlines, facecolors=colours, **NOTE_STYLE), autolim=False)
    bar_lines = downbeats[(downbeats >= start) & (downbeats <= stop)]
    if len(bar_lines) <= MAX_ROW_BAR_LINES:
        whole_height = axes.get_xaxis_transform()
        axes.vlines(bar_lines, 0, 1, "0.85", linewidth=0.6, zorder=0, transform=whole_height)
    axes.set_xlim(start, stop)


def _corners(onset: Floats, offset: Floats, pitch: Floats) -> Floats:
    """Shape (notes, 4, 2)."""
    x = np.column_stack([onset, offset, offset, onset])
    y = pitch[:, None] + [-0.5, -0.5, 0.5, 0.5]
    return np.stack([x, y], axis=-1)
