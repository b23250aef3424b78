"""Draw why a query matched: its notes above the track's, joined step by step."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import ConnectionPatch, Patch

from songsearch._transcribe.engraving.piano_roll import draw_notes, label_pitches
from songsearch.display.similarity import printable, save_figure
from songsearch.search.results import Hit

COLOURS = {
    "match": "tab:green", "substitution": "tab:red", "insertion": "tab:gray",
    "deletion": "tab:brown", "fragmentation": "tab:blue", "consolidation": "tab:purple",
    "swap": "tab:orange",
}  # fmt: skip
LONGEST_NOTE = 0.8  # seconds, as drawn


def draw_alignment(hit: Hit, path: Path) -> None:
    steps, figure = hit.alignment or [], Figure((13, 6.5), layout="constrained")
    panels = dict(zip(("query", "track"), figure.subplots(2), strict=True))
    for side, axes in panels.items():
        onset, pitch = np.array([note for step in steps for note in step[side]]).T
        colours = [COLOURS[step["operation"]] for step in steps for _ in step[side]]
        later = np.append(np.sort(onset), np.inf)
        offset = np.minimum(later[np.searchsorted(later, onset + 0.05)], onset + LONGEST_NOTE)
        draw_notes(axes, onset, offset, pitch, facecolor=colours)
        label_pitches(axes, pitch.min(), pitch.max())
        axes.set(xlim=(onset.min() - 0.1, offset.max()), ylabel=side)
    for step in (step for step in steps if step["query"] and step["track"]):
        ends = step["query"][0], step["track"][0], *(a.transData for a in panels.values())
        figure.add_artist(ConnectionPatch(*ends, color=COLOURS[step["operation"]], alpha=0.3))
    used = dict.fromkeys(step["operation"] for step in steps)
    keys = [Patch(color=COLOURS[name], label=name) for name in used]
    figure.legend(handles=keys, loc="outside lower center", ncols=len(COLOURS), frameon=False)
    axes.set_xlabel("seconds")
    figure.suptitle(f"{printable(hit.title or hit.id)} ({hit.confidence:.0%})", parse_math=False)
    save_figure(figure, path)
