"""Fit the classifiers of downbeats and metre: `python -m training.fitting.metre DATA WORK`.

They see rendered scenes, and the even files of GTZAN and of the Wellington recordings.
"""

from collections.abc import Iterator

import numpy as np

from songsearch._transcribe.core.beats import (
    DOTTED_QUARTER,
    HALF,
    QUARTER,
    Beats,
    bar_metre,
)
from songsearch._transcribe.core.notes import Bools
from songsearch._transcribe.core.written import Metre
from songsearch._transcribe.models.perceptron import save_perceptron
from songsearch._transcribe.rhythm.downbeats import beat_cues, downbeat_features
from songsearch._transcribe.rhythm.metre import FEELS, Feel, Levels, metrical_levels
from songsearch._transcribe.rhythm.pulse import Pulse
from training.data.hearings import heard_rhythm
from training.data.labelled_scenes import SECONDS, labelled_scenes, piano_scenes
from training.data.metre_sets import metre_class, recorded_metres
from training.data.rhythm_sets import beat_f, true_beats
from training.data.workspace import Workspace, run_parts
from training.fitting.perceptrons import Examples, Settings, fit_perceptron, joined

DOWNBEAT_SETTINGS = Settings(hidden=24, steps=1200, batch=256, noise=0.4, decay=0.3, members=2)
METRE_SETTINGS = Settings(hidden=32, steps=2500, batch=64, noise=0.5, decay=0.3, members=4)
REAL_WEIGHT = 2.5  # of a recording, beside a scene
MIN_BEAT_F = 0.6  # of the best candidate, in a clip that teaches anything
NEARLY_BEST = 0.94  # of that F-measure
# The seconds that a beat lasts when people play for dancing, by its length in quarter notes.
DANCE_PERIODS = {QUARTER: (0.3, 0.7), DOTTED_QUARTER: (0.38, 0.95), HALF: (0.42, 0.95)}


def _clips(workspace: Workspace) -> Iterator[tuple[Pulse, Beats]]:
    for audio, beats in list(true_beats(workspace).items())[::2]:
        yield heard_rhythm(workspace, audio).pulse(), beats


def _scenes(workspace: Workspace) -> Iterator[tuple[Pulse, Beats]]:
    for scene in labelled_scenes(workspace) + piano_scenes(workspace):
        beats = scene.music.beats
        heard = beats[(beats["time"] >= 0) & (beats["time"] < SECONDS)]
        yield heard_rhythm(workspace, scene.audio).pulse(), heard


def downbeat_examples(workspace: Workspace) -> Examples:
    parts = []
    for source, weight in ((_clips, REAL_WEIGHT), (_scenes, 1)):
        for pulse, beats in source(workspace):
            if beats["position"].all():
                features = downbeat_features(beat_cues(pulse, beats["time"])).astype(np.float32)
                is_right = np.column_stack([beats["position"] > 1, beats["position"] == 1])
                weights = np.full(len(beats), weight / len(beats))
                parts.append(Examples(features[:, None], is_right[:, None], weights))
    return joined(parts)


def downbeats(workspace: Workspace) -> None:
    save_perceptron("downbeats", fit_perceptron(downbeat_examples(workspace), DOWNBEAT_SETTINGS))


def _labelled(levels: Levels, beats: Beats, feels: list[Feel], weight: float) -> Iterator[Examples]:
    """A clip of one passage, if some candidate has its beats."""
    scores = np.array([beat_f(beats["time"], times) for times in levels.times])
    is_right = (scores >= NEARLY_BEST * scores.max())[:, None] & [f in feels for f in FEELS]
    if scores.max() >= MIN_BEAT_F and is_right.any():
        yield Examples(levels.features, is_right[None], np.array([weight]))


def _bar_beats(beats: Beats) -> set[int]:
    """Any number, where the bars are not labelled."""
    return {int(beats["position"].max())} if beats["position"].all() else {2, 3, 4}


def _clip_feels(beats: Beats) -> list[Feel]:
    """GTZAN's labels say nothing of how a beat divides."""
    counts = _bar_beats(beats)
    return [feel for feel in FEELS if feel.beats in counts and feel.quarters != HALF]


def _scene_feels(beats: Beats) -> list[Feel]:
    counts, quarters, swing = _bar_beats(beats), beats["quarters"][0], beats["swing"][0]
    return [f for f in FEELS if f.beats in counts and f.quarters == quarters and f.swing == swing]


def _dance_readings(levels: Levels, metre: Metre) -> Bools:
    """Shape (passages, candidates, feels). Only the metre is known, and how fast people dance."""
    in_metre = [metre_class(bar_metre(f.beats, f.quarters)) == metre_class(metre) for f in FEELS]
    fastest, slowest = np.array([DANCE_PERIODS[feel.quarters] for feel in FEELS]).T
    counts = np.array([np.histogram(times, levels.edges)[0] for times in levels.times]).T
    periods = (np.diff(levels.edges)[:, None] / np.maximum(counts, 1))[..., None]
    return (fastest < periods) & (periods < slowest) & in_metre


def metre_examples(workspace: Workspace) -> Examples:
    parts: list[Examples] = []
    for source, feels, weight in ((_clips, _clip_feels, REAL_WEIGHT), (_scenes, _scene_feels, 1)):
        for pulse, beats in source(workspace):
            if levels := metrical_levels(pulse):
                parts += _labelled(levels, beats, feels(beats), weight)
    for audio, metre in list(recorded_metres(workspace).items())[::2]:
        if levels := metrical_levels(heard_rhythm(workspace, audio).pulse()):
            is_right = _dance_readings(levels, metre)
            weights = np.full(len(is_right), REAL_WEIGHT / len(is_right))
            parts.append(Examples(levels.features, is_right, weights))
    return joined(parts)


def metre(workspace: Workspace) -> None:
    save_perceptron("metre", fit_perceptron(metre_examples(workspace), METRE_SETTINGS))


if __name__ == "__main__":
    run_parts(Workspace, downbeats, metre)
