"""Choose the decoders' thresholds: `python -m training.fitting.decoding DATA WORK [--only PART]`.

Each one is scaled in turn for as long as that helps on the even files of the labelled sets;
the odd files only judge the result. The values are written into the networks' manifests.
"""

from collections import deque
from collections.abc import Callable
from pathlib import Path

import numpy as np

from songsearch._transcribe.core.chunks import Chunk, chunks
from songsearch._transcribe.core.notes import Floats
from songsearch._transcribe.features.spectrogram import spectrogram_blocks
from songsearch._transcribe.io.audio import read_audio
from songsearch._transcribe.models.manifests import manifest, save_manifest
from songsearch._transcribe.pitch import polyphonic
from songsearch._transcribe.rhythm import drums_and_beats
from training.data import lead_sets, note_sets, rhythm_sets
from training.data.note_scores import note_f1, read_truth
from training.data.workspace import Workspace, run_parts
from training.fitting.coordinate_ascent import coordinate_ascent

EVEN = slice(0, None, 2)
ODD = slice(1, None, 2)
WORTH_A_CHANGE = 0.0015  # of the mean score


def climb(network: str, names: list[str], scores: Callable[[slice], list[float]]) -> None:
    """Coordinate ascent on some of a network's thresholds, which are saved in its manifest."""
    thresholds = manifest(network)["thresholds"]  # the very ones that the decoders read
    coordinate_ascent(
        thresholds,
        names,
        lambda: float(np.mean(scores(EVEN))),
        scaled=lambda value, factor: round(value * factor, 3),
        min_gain=WORTH_A_CHANGE,
    )
    for name in names:
        print(f"{network}: {name} = {thresholds[name]}", flush=True)
    print("even", np.round(scores(EVEN), 3), "odd", np.round(scores(ODD), 3), flush=True)
    save_manifest(network, manifest(network))


def _windows(path: Path) -> list[tuple[Chunk, Floats]]:
    windows = chunks(spectrogram_blocks(read_audio(path)), polyphonic.WINDOW, polyphonic.MARGIN)
    return [(window, polyphonic.window_logits(window)) for window in windows]


def _listened(path: Path) -> drums_and_beats.RhythmListener:
    listener = drums_and_beats.RhythmListener()
    deque(listener.tap(spectrogram_blocks(read_audio(path))), maxlen=0)
    return listener


def notes(workspace: Workspace) -> None:
    pianos, winds = (
        note_sets.recordings(workspace, f"notes-{name}") for name in ("piano", "ensemble")
    )
    sets = [
        [(read_truth(source), _windows(file)) for source, file in zip(*pair, strict=True)]
        for pair in ((pianos, pianos), (winds, winds), (pianos, note_sets.noisy_pianos(workspace)))
    ]

    def scores(half: slice, offsets: bool = False) -> list[float]:
        return [
            float(
                np.mean([note_f1(t, polyphonic.decode(w).notes, offsets) for t, w in files[half]])
            )
            for files in sets
        ]

    climb("pitched", ["onset"], scores)
    climb("pitched", ["frame", "offset"], lambda half: scores(half, offsets=True))


def melody(workspace: Workspace) -> None:
    """Needs MIR-1K in WORK/sources."""
    songs, clips = lead_sets.produced_songs(workspace), lead_sets.karaoke_clips(workspace)
    voices = lead_sets.accompanied_voices(workspace)

    def note_scores(half: slice) -> list[float]:
        charts = lead_sets.chart_figures(songs[half])
        return [float(np.mean(each)) for each in (*charts.values(), lead_sets.f1s(voices[half]))]

    def f0_scores(half: slice) -> list[float]:
        return [float(np.mean(lead_sets.f0_figures(clips[half.start])["overall"]))]

    climb(
        "lead", [name for name in manifest("lead")["thresholds"] if name != "voiced"], note_scores
    )
    climb("lead", ["voiced"], f0_scores)


def drums(workspace: Workspace) -> None:
    sources = note_sets.recordings(workspace, "notes-drums")
    sets = [
        list(zip(sources, map(_listened, files), strict=True))
        for files in (sources, rhythm_sets.drums_in_music(workspace))
    ]

    def scores(half: slice) -> list[float]:
        return [
            float(
                np.mean(
                    [rhythm_sets.drum_f1(s, h.drums(surely_there=True)) for s, h in files[half]]
                )
            )
            for files in sets
        ]

    climb("rhythm", ["kick", "snare", "hihat"], scores)


def beats(workspace: Workspace) -> None:
    truth = rhythm_sets.true_beats(workspace)
    truths, heard = list(truth.values()), list(map(_listened, truth))

    def scores(half: slice) -> list[float]:
        found = [listener.beats() for listener in heard[half]]
        return [float(np.mean(each)) for each in rhythm_sets.beat_scores(truths[half], found)]

    names = [
        "off_beat_odds",
        "tempo_change_nats",
        "tempo_jump_nats",
        "usual_period_frames",
        "unusual_tempo_nats",
    ]
    climb("rhythm", names, scores)


if __name__ == "__main__":
    run_parts(Workspace, notes, melody, drums, beats)
