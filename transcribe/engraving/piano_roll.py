"""Draw notes as a piano roll, coloured by instrument."""

from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure

from songsearch._transcribe.core.beats import Music
from songsearch._transcribe.core.instruments import (
    DRUM_OF_KEY,
    DRUMS,
    FAMILY_OF_PROGRAM,
    family_name,
)
from songsearch._transcribe.core.notes import Floats

ROW_SECONDS, MOST_ROWS = 30, 8
COLOURS = colormaps["tab20"]([*range(0, 20, 2), *range(1, 20, 2)])


def draw_notes(axes: Axes, onset: Floats, offset: Floats, pitch: Floats, **style: Any) -> None:
    x = np.column_stack([onset, offset, offset, onset])
    y = pitch[:, None] + [-0.5, -0.5, 0.5, 0.5]
    corners = list(np.stack([x, y], axis=-1))
    axes.add_collection(
        PolyCollection(corners, **{"edgecolor": "white", "linewidth": 0.3, **style})
    )


def label_pitches(axes: Axes, low: float, high: float) -> None:
    octaves = [c for c in range(12, 128, 12) if low - 2 <= c <= high + 2]
    axes.set_yticks(octaves, [f"C{c // 12 - 1}" for c in octaves])
    axes.set_ylim(low - 2, high + 2)
    axes.grid(axis="y", color="0.92")
    axes.set_axisbelow(True)


def save_piano_roll(music: Music, path: Path) -> None:
    notes, drums = music.notes.copy(), music.notes["is_drum"]
    pitches = notes["pitch"][~drums] if not drums.all() else np.array([60])
    low, high = pitches.min() - 2, pitches.max() + 2
    lanes = low - 3 * np.arange(len(DRUMS), 0, -1) - 2  # the drums lie under the lowest note
    notes["pitch"][drums] = [lanes[DRUM_OF_KEY[int(key)]] for key in notes["pitch"][drums]]
    end = max(notes["offset"].max(initial=0), 1)
    rows = min(int(np.ceil(end / ROW_SECONDS)), MOST_ROWS)
    figure = Figure((15, 1 + 3.4 * rows), layout="constrained")
    bars = music.beats["time"][music.beats["position"] == 1]
    for row, axes in enumerate(figure.subplots(rows, squeeze=False)[:, 0]):
        start, stop = end * row / rows, end * (row + 1) / rows
        seen = (notes["offset"] > start) & (notes["onset"] < stop)
        for number in np.unique(notes["instrument"]):
            program, is_drum = notes[notes["instrument"] == number][["program", "is_drum"]][0]
            part = notes[seen & (notes["instrument"] == number)]
            colour = "black" if is_drum else COLOURS[FAMILY_OF_PROGRAM[program]]
            label = None if row else family_name(program, is_drum)
            draw_notes(
                axes, part["onset"], part["offset"], part["pitch"], facecolor=colour, label=label
            )
        axes.vlines(bars[(bars >= start) & (bars <= stop)], 0, 128, "0.85", linewidth=0.6, zorder=0)
        label_pitches(axes, low, high)
        if drums.any():
            axes.set_yticks(lanes, [drum.name for drum in DRUMS], minor=True)
            axes.set_ylim(lanes[0] - 2, (low if drums.all() else high) + 2)
        axes.set_xlim(start, stop)
    axes.set_xlabel("seconds")
    if len(notes):
        figure.legend(loc="outside upper center", ncols=8, frameon=False)
    figure.savefig(path, dpi=110)
