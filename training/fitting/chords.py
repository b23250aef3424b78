"""Fit the chord classifiers: `python -m training.fitting.chords DATA WORK`.

The one for notes learns from POP909's chords. It then labels rendered arrangements, from which,
and from rendered POP909, the one for recordings learns. Run this after changing a network.
"""

from collections.abc import Iterator
from functools import cache
from pathlib import Path

import mir_eval
import numpy as np

from songsearch._transcribe.core.beats import Beats
from songsearch._transcribe.core.chords import NO_CHORD, QUALITIES
from songsearch._transcribe.core.notes import Bools, Floats
from songsearch._transcribe.harmony.features import (
    by_root,
    chord_steps,
    heard_views,
    note_views,
    step_features,
)
from songsearch._transcribe.harmony.recognition import CLASSES, FAMILIES, written_chords
from songsearch._transcribe.models.perceptron import save_perceptron
from training.data.chord_scenes import chord_scenes
from training.data.chord_sets import Labels, arrangement, training_songs, true_chords
from training.data.hearings import heard_polyphony, heard_rhythm
from training.data.labelled_scenes import labelled_scenes
from training.data.workspace import Workspace, run_parts
from training.fitting.perceptrons import Examples, Settings, fit_perceptron, joined

WRITTEN_SETTINGS = Settings(hidden=48, steps=2500, batch=96, noise=0.25, decay=0.1)
HEARD_SETTINGS = Settings(hidden=48, steps=2500, batch=96, noise=0.7, decay=0.2)
ARRANGED_KINDS = ("band", "drumless_band", "piano")


@cache
def _right_classes(label: str) -> Bools:
    """Shape (12, CLASSES). For a chord that is none of them, those of its triad are right."""
    is_right = np.zeros((12, len(CLASSES)), bool)
    if label == NO_CHORD:
        is_right[:, -1] = True
        return is_right
    root, bitmap, _ = mir_eval.chord.encode(label.partition("/")[0])
    steps = tuple(np.flatnonzero(bitmap))
    exact = [quality for quality, notes in QUALITIES.items() if notes == steps]
    triads = [q for family in FAMILIES for q in family if QUALITIES[family[0]] == steps[:3]]
    is_right[root, [CLASSES.index(quality) for quality in exact or triads]] = True
    return is_right


def examples(views: Floats, edges: Floats, places: Floats, truth: Labels) -> Examples:
    features = by_root(*step_features(views, places)).astype(np.float16)
    is_right = np.array(list(map(_right_classes, truth.at((edges[1:] + edges[:-1]) / 2))))
    return Examples(features, is_right, np.ones(len(features)))


def _written_examples(workspace: Workspace) -> Iterator[Examples]:
    for song in training_songs(workspace):
        music, truth = arrangement(workspace, song), true_chords(workspace, song)
        edges, places = chord_steps(music.beats, music.notes["offset"].max())
        yield examples(note_views(music.notes, edges), edges, places, truth)
        # Half bars as steps: a chord to each step or two, as in hymns.
        edges = np.append(edges[:-1][np.isin(places, (0, 0.5))], edges[-1])
        places = np.arange(len(edges) - 1) % 4 / 4
        yield examples(note_views(music.notes, edges), edges, places, truth)


def written(workspace: Workspace) -> None:
    fitted = fit_perceptron(joined(list(_written_examples(workspace))), WRITTEN_SETTINGS)
    save_perceptron("written_chords", fitted)


def heard_example(workspace: Workspace, audio: Path, beats: Beats, truth: Labels) -> Examples:
    polyphony, tones = heard_polyphony(workspace, audio), heard_rhythm(workspace, audio).tones
    edges, places = chord_steps(beats, polyphony.duration)
    return examples(heard_views(polyphony, tones, edges), edges, places, truth)


def rendered_examples(workspace: Workspace) -> Iterator[Examples]:
    for scene in chord_scenes(workspace):
        yield heard_example(workspace, *scene)
    for kind, audio, music in labelled_scenes(workspace):
        if kind in ARRANGED_KINDS and len(chords := written_chords(music)) > 1:
            yield heard_example(workspace, audio, music.beats, Labels.of(chords))


def heard(workspace: Workspace) -> None:
    fitted = fit_perceptron(joined(list(rendered_examples(workspace))), HEARD_SETTINGS)
    save_perceptron("heard_chords", fitted)


if __name__ == "__main__":
    run_parts(Workspace, written, heard)
