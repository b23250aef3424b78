"""Draw why a query matched: its notes above the track's, joined step by step."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import ConnectionPatch, Patch

from songsearch._transcribe.engraving.piano_roll import draw_notes, label_pitches
from songsearch.display.similarity import printable, save_figure

COLOURS = {
    "match": "tab:green",
    "substitution": "tab:red",
    "insertion": "tab:gray",
    "deletion": "tab:brown",
    "fragmentation": "tab:blue",
    "consolidation": "tab:purple",
    "swap": "tab:orange",
}
MAX_NOTE_SECONDS = 0.8  # as drawn
CHORD_SPREAD_SECONDS = 0.05  # a note is drawn up to the next that starts at least this much later
MARGIN_SECONDS = 0.1

Step = Mapping[str, Any]


def draw_alignment(steps: Sequence[Step], title: str, path: Path) -> None:
    """Draw an edit-distance alignment as PNG or SVG.

    A step has an "operation", and the "query" and "track" notes that it pairs, each as its onset
    in seconds and its MIDI pitch. Both sides must have a note somewhere.
    """
    figure = Figure((13, 6.5), layout="constrained")
    above, below = figure.subplots(2)
    _draw_side(above, steps, "query")
    _draw_side(below, steps, "track")
    for step in steps:
        if step["query"] and step["track"]:
            ends = step["query"][0], step["track"][0], above.transData, below.transData
            figure.add_artist(ConnectionPatch(*ends, color=COLOURS[step["operation"]], alpha=0.3))
    used = dict.fromkeys(step["operation"] for step in steps)
    keys = [Patch(color=COLOURS[name], label=name) for name in used]
    figure.legend(handles=keys, loc="outside lower center", ncols=len(COLOURS), frameon=False)
    below.set_xlabel("seconds")
    figure.suptitle(printable(title), parse_math=False)
    save_figure(figure, path)


def _draw_side(axes: Axes, steps: Sequence[Step], side: str) -> None:
    onset, pitch = np.array([note for step in steps for note in step[side]]).T
    colours = [COLOURS[step["operation"]] for step in steps for _ in step[side]]
    later = np.append(np.sort(onset), np.inf)
    following = later[np.searchsorted(later, onset + CHORD_SPREAD_SECONDS)]
    offset = np.minimum(following, onset + MAX_NOTE_SECONDS)
    draw_notes(axes, onset, offset, pitch, facecolor=colours)
    label_pitches(axes, pitch.min(), pitch.max())
    axes.set(xlim=(onset.min() - MARGIN_SECONDS, offset.max()), ylabel=side)
