"""The lead network on real songs that it never trains on.

`python -m benchmarks.lead DATA SOURCES [--weights FILE]` needs the `train` extra. Each set has a
tuning half, by which runs are chosen, and a held-out half.
"""

import argparse
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import mir_eval
import numpy as np
import onnxruntime
from scipy.ndimage import uniform_filter1d

from songsearch._transcribe.core.axes import FRAME_RATE
from songsearch._transcribe.core.notes import Floats, Ints, midi_to_hz
from songsearch._transcribe.core.viterbi import cheapest_path
from songsearch._transcribe.features.spectrogram import BINS_PER_SEMITONE, spectrogram
from training.data import mir1k
from training.data.degrade import unit_level
from training.data.lead_labels import PITCH, note_labels
from training.data.note_scores import read_truth
from training.data.workspace import load, report
from training.networks import architectures
from training.networks.export import to_onnx
from training.networks.lead import BIN_PITCHES, LEAD_KEYS, PATCH_FRAMES, saliences

WEIGHTS = Path(architectures.__file__).with_name("lead-weights.npz")
TUNING_SONGS = 5  # the first of melody-songs
WINDOW_FRAMES = 1000
MARGIN_FRAMES = 100  # on each side of a window; more than the network's reach
SALIENCE_FLOOR = 1e-4
LEAP_NATS_PER_SEMITONE = 0.6
LONGEST_LEAP_SEMITONES = 12  # a longer one costs no more
NEW_NOTE_NATS = 8.0
VOICE_THRESHOLD = 0.5
VOICE_SMOOTHING_FRAMES = 3

Network = Callable[[Floats], Floats]  # a spectrogram to the sung salience, (frames, LEAD_BINS)


class Song(NamedTuple):
    spectrogram: Floats
    pitch: Floats  # MIDI for each frame; 0 where nobody sings


def karaoke_clips(sources: Path, singers: tuple[str, ...]) -> Iterator[Song]:
    """With the voice and the backing equally loud."""
    for clip in mir1k.clips_of(sources, singers):
        yield Song(spectrogram(unit_level(clip.voice) + unit_level(clip.backing)), clip.pitch)


def produced_songs(paths: list[Path]) -> Iterator[Song]:
    for path in paths:
        features = spectrogram(load(path))
        yield Song(features, note_labels(read_truth(path), 0, len(features))[:, PITCH])


def load_lead(weights: Path) -> Network:
    """As the product runs its networks: in ONNX Runtime, on one thread, a window at a time."""
    size = WINDOW_FRAMES + 2 * MARGIN_FRAMES
    assert WINDOW_FRAMES % PATCH_FRAMES == MARGIN_FRAMES % PATCH_FRAMES == 0
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.add_free_dimension_override_by_name("t", size)
    model = to_onnx(architectures.load_network("lead", weights))
    session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])

    def sung_salience(features: Floats) -> Floats:
        padded = np.pad(features, ((MARGIN_FRAMES, size), (0, 0), (0, 0)))
        windows = []
        for start in range(0, len(features), WINDOW_FRAMES):
            window = padded[start : start + size].transpose(2, 0, 1)[None]
            logits = session.run(None, {"input": window})[0][0].transpose(1, 2, 0)
            sung, _ = saliences(*np.split(logits[MARGIN_FRAMES:-MARGIN_FRAMES], 2, axis=2))
            windows.append(sung)
        return np.concatenate(windows)[: len(features)]

    return sung_salience


def pitch_track(salience: Floats) -> Floats:
    """MIDI for each frame: the Viterbi path, refined by the bins on either side."""
    near = _path(salience, BIN_PITCHES, 0)[:, None] + np.arange(-1, 2)
    near = near.clip(0, len(BIN_PITCHES) - 1)
    weights = np.take_along_axis(salience, near, axis=1) + 1e-12
    return np.average(BIN_PITCHES[near], axis=1, weights=weights)


def note_track(salience: Floats) -> Floats:
    """A whole MIDI number for each frame, which is slow to change."""
    keys = BIN_PITCHES[1::BINS_PER_SEMITONE]
    by_key = salience.reshape(-1, LEAD_KEYS, BINS_PER_SEMITONE).sum(axis=2)
    return keys[_path(by_key, keys, NEW_NOTE_NATS)]


def _path(salience: Floats, pitches: Floats, change_nats: float) -> Ints:
    leaps = np.minimum(np.abs(pitches[:, None] - pitches), LONGEST_LEAP_SEMITONES)
    moves = np.where(leaps > 0, change_nats + LEAP_NATS_PER_SEMITONE * leaps, 0)
    return cheapest_path(-np.log(salience + SALIENCE_FLOOR), moves.astype(np.float32))[1]


def melody_scores(truth: Floats, pitch: Floats, salience: Floats) -> dict[str, float]:
    """By mir_eval, within 50 cents."""
    voiced = uniform_filter1d(salience.sum(axis=1), VOICE_SMOOTHING_FRAMES) > VOICE_THRESHOLD
    times = np.arange(len(truth)) / FRAME_RATE
    true_hz = np.where(truth > 0, midi_to_hz(truth), 0)
    hz = np.where(voiced, midi_to_hz(pitch), -midi_to_hz(pitch))
    return mir_eval.melody.evaluate(times, true_hz, times, hz)


def karaoke_figures(network: Network, songs: list[Song]) -> dict[str, list[float]]:
    scores = []
    for song in songs:
        salience = network(song.spectrogram)
        scores.append(melody_scores(song.pitch, pitch_track(salience), salience))
    return {
        "raw_pitch": [score["Raw Pitch Accuracy"] for score in scores],
        "overall": [score["Overall Accuracy"] for score in scores],
        "false_voice": [score["Voicing False Alarm"] for score in scores],
    }


def produced_figures(network: Network, songs: list[Song]) -> dict[str, list[float]]:
    """Of the notes, moved to the octave of the karaoke chart, which is arbitrary."""
    scores = []
    for song in songs:
        salience = network(song.spectrogram)
        notes = note_track(salience)
        notes += np.where(song.pitch > 0, 12 * np.round((song.pitch - notes) / 12), 0)
        scores.append(melody_scores(song.pitch, notes, salience))
    return {
        "raw_chroma": [score["Raw Chroma Accuracy"] for score in scores],
        "overall": [score["Overall Accuracy"] for score in scores],
        "voice_recall": [score["Voicing Recall"] for score in scores],
        "false_voice": [score["Voicing False Alarm"] for score in scores],
    }


def times_real_time(network: Network, songs: list[Song]) -> float:
    """From the spectrogram to the salience, in CPU time."""
    started = time.process_time()
    frames = sum(len(network(song.spectrogram)) for song in songs)
    return frames / FRAME_RATE / (time.process_time() - started)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of data sets")
    parser.add_argument("sources", type=Path, help="the folder of checked-out sources")
    parser.add_argument("--weights", type=Path, default=WEIGHTS)
    args = parser.parse_args()
    network = load_lead(args.weights)
    for half, singers in (("tuning", mir1k.TUNING_SINGERS), ("held out", mir1k.HELD_OUT_SINGERS)):
        clips = list(karaoke_clips(args.sources, singers))
        report(f"MIR-1K at 0 dB, {half}", **karaoke_figures(network, clips))
    songs = list(produced_songs(sorted((args.data / "melody-songs").glob("*.opus"))))
    for half, some in (("tuning", songs[:TUNING_SONGS]), ("held out", songs[TUNING_SONGS:])):
        report(f"melody-songs, {half}", **produced_figures(network, some))
    report("speed", times_real_time=times_real_time(network, songs))


if __name__ == "__main__":
    main()
