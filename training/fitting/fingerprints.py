"""Calibrate the fingerprint matchers: `python -m training.fitting.fingerprints DATA WORK`.

It uses made queries of seed 0, and the real queries whose target has an even number. The benchmark
uses seed 1, and reports the other real queries apart.
"""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.random import Generator
from scipy.signal import resample_poly

from songsearch._symbolic_search.fingerprint.hashes import STRETCH
from songsearch._symbolic_search.fingerprint.matcher import (
    SAME_RECORDING_LOG_PRIOR,
    FingerprintMatcher,
)
from songsearch._symbolic_search.fitted import FITTED, confidences, weighted_sum
from songsearch._symbolic_search.matchers import MATCHERS
from songsearch._symbolic_search.matching import IndexSegment, Query, Sound
from songsearch._transcribe.core.axes import SAMPLE_RATE
from songsearch._transcribe.core.beats import Music
from songsearch._transcribe.core.notes import Floats
from songsearch._transcribe.features.landmarks import sound_windows, whitened_spectrogram
from songsearch._transcribe.io.midi import read_midi
from songsearch._transcribe.io.midi_writer import save_midi
from songsearch.display.synthesis import hum, played, write_wav
from songsearch.search.results import CONFIDENT
from training.data import made_clips
from training.data.compose import humanise, tune
from training.data.workspace import (
    Workspace,
    load,
    rendered,
    report,
    run_parts,
    segments_of,
    stems_of,
)
from training.fitting.regression import FITTED_RANKS, Row, fit_probability, ship

PIANO_SONGS = 40  # in the catalogue; as many again are not
PLAYED_AGAIN = "played again"
OF_THE_SOUND = ("bias", "strength", "sharpness", "worst", "clarity")  # and not of the catalogue

Asked = tuple[str, Floats, list[str]]  # its kind, its sound, and the right stems


def _queries(workspace: Workspace, rng: Generator) -> Iterator[Asked]:
    for seconds in (2, 5, 10):
        for i, clip in enumerate(made_clips.noisy_cuts(workspace, seconds, 0)):
            sound = load(clip.path)
            sound += rng.normal(0, sound.std() * (i % 2) * rng.uniform(1, 5), len(sound))
            yield "noisy", sound, clip.targets
            if i % 3 == 0:
                yield "altered", resample_poly(sound, 100, int(rng.integers(91, 110))), clip.targets
    for clip in made_clips.altered_cuts(workspace, 0)[:100]:
        yield "altered", load(clip.path)[: int(rng.uniform(2, 10) * SAMPLE_RATE)], clip.targets
    for clip in filter(made_clips.is_fitted, made_clips.real_clips(workspace)):
        yield "real", load(clip.path), clip.targets
    for clip in made_clips.strangers(workspace, 0):
        yield "stranger", load(clip.path), []
    # A hum's picture is nearly empty, so that a few lucky peaks count for much.
    for path in sorted((workspace.data / "hum-mirqbsh" / "queries").iterdir())[::7]:
        yield "hum", load(path), []
        yield "hum", hum(tune(rng.uniform(3, 12), int(rng.integers(50, 72)), 0.25, rng)), []
    # One piano in a few keys is the hardest stranger, and the same notes played again are no copy.
    for i, midi in enumerate(_piano_songs(workspace, 2 * PIANO_SONGS)):
        sound = load(_piano_audio(workspace, midi, i))
        for seconds in (2, 4, 7, 10, 16):
            start = rng.uniform(0, min(len(sound) / SAMPLE_RATE, 100) - 20)
            cut = sound[int(start * SAMPLE_RATE) :][: seconds * SAMPLE_RATE]
            yield "piano", _hissing(cut, rng), [midi.stem] * (i < PIANO_SONGS)
            if i < PIANO_SONGS and seconds > 2:
                again = _played_again(workspace, midi, start, seconds, rng)
                yield PLAYED_AGAIN, _hissing(again, rng), [midi.stem]


def _piano_songs(workspace: Workspace, count: int) -> list[Path]:
    return sorted((workspace.data / "structure-pop909").glob("*.mid"))[:count]


def _piano_audio(workspace: Workspace, midi: Path, number: int) -> Path:
    """One in four by our own synthesiser, whose sound is bare."""
    if number % 4:
        return rendered(midi, workspace.folder("pop909"))
    bare = played(read_midi(midi.read_bytes()).notes, 0, 100)
    return write_wav(workspace.folder("pop909-bare") / f"{midi.stem}.wav", bare)


def _played_again(
    workspace: Workspace, midi: Path, start: float, seconds: int, rng: Generator
) -> Floats:
    notes = read_midi(midi.read_bytes()).notes
    notes = notes[(notes["offset"] > start) & (notes["onset"] < start + seconds)]
    notes, pace = (
        humanise(notes, rng.uniform(0.01, 0.03), rng),
        rng.choice((1, rng.uniform(0.92, 1.08))),
    )
    for edge in ("onset", "offset"):
        notes[edge] = np.maximum(notes[edge] - start, 0) * pace
    if rng.random() < 0.3 or not len(notes):
        return played(notes, 0, seconds)
    notes["program"] = rng.choice((0, 4, 6, 11, 19, 24, 25, 46, 48))
    notes["velocity"] = rng.integers(50, 110, len(notes))
    save_midi(Music(notes), path := workspace.work / "again.mid")
    return load(rendered(path))[: seconds * SAMPLE_RATE]


def _hissing(sound: Floats, rng: Generator) -> Floats:
    return sound + rng.normal(0, sound.std() * rng.choice((0, 0, 0.1, 1)), len(sound))


def _rows(
    name: str, asked: Asked, segments: list[IndexSegment], stems: dict[str, str], rng: Generator
) -> Iterator[Row]:
    """Among all tracks, and among a few."""
    matcher, (_, samples, targets) = MATCHERS[name], asked
    assert isinstance(matcher, FingerprintMatcher)
    query = Query(
        sounds=(Sound(whitened_spectrogram(next(sound_windows([samples], STRETCH)).data)),)
    )
    right = [track_id for track_id, stem in stems.items() if stem in targets]
    for share in (1, rng.choice((0.001, 0.004, 0.03, 0.2))):
        some = [
            replace(s, mask=s.mask & (np.isin(s.ids, right) | (rng.random(len(s.ids)) < share)))
            for s in segments
        ]
        some = [segment for segment in some if segment.mask.any()] or segments[-1:]
        if (found := matcher.shortlist(query, some)).overlays:
            best, features = matcher.finalists(query, found)
            ids = [overlay.segment.ids[overlay.track] for overlay in best[:FITTED_RANKS]]
            yield {k: v[:FITTED_RANKS] for k, v in features.items()}, np.isin(ids, right)


def fit(workspace: Workspace) -> None:
    pianos = [
        _piano_audio(workspace, m, i) for i, m in enumerate(_piano_songs(workspace, PIANO_SONGS))
    ]
    libraries = [
        workspace.library("gtzan", workspace.data / "clips-gtzan" / "catalogue"),
        workspace.library("pianos", *pianos, fingerprints_only=True),
    ]
    segments, stems = segments_of("landmarks", *libraries), stems_of(*libraries)
    rng, rows = np.random.default_rng(0), dict[str, list[tuple[str, Row]]]()
    for i, asked in enumerate(_queries(workspace, rng)):
        for name in ("fingerprint", "stretched"):
            if name == "fingerprint" or asked[0] not in ("noisy", "stranger") or i % 2:
                found = _rows(name, asked, segments, stems, rng)
                rows.setdefault(name, []).extend((asked[0], row) for row in found)
    _fit_rows(rows)
    ship()


def _fit_rows(rows: dict[str, list[tuple[str, Row]]]) -> None:
    found = []  # right first answers that are confident: their kind, and their features
    for name, own in rows.items():
        FITTED[key := f"{name}_confidence"] = fit_probability(
            [row for kind, row in own if kind != PLAYED_AGAIN]
        )
        for kind in dict.fromkeys(kind for kind, _ in own):
            firsts = [
                (confidences(key, f)[0] >= CONFIDENT, right[0], f)
                for k, (f, right) in own
                if k == kind
            ]
            sure, right = np.array([first[:2] for first in firsts]).T
            report(
                f"{name}, {kind}",
                right=right,
                confident_and_right=sure & right,
                and_wrong=sure & ~right,
            )
            if name == "fingerprint" or kind in ("altered", PLAYED_AGAIN):
                found += [
                    (kind, {k: f[k][:1] for k in OF_THE_SOUND}) for s, r, f in firsts if s and r
                ]
    FITTED["same_sound"] = fit_probability(
        [(f, np.array([kind != PLAYED_AGAIN])) for kind, f in found]
    )
    for kind in dict.fromkeys(kind for kind, _ in found):
        report(
            kind,
            taken_for_the_recording=[
                weighted_sum("same_sound", f) > -SAME_RECORDING_LOG_PRIOR
                for k, f in found
                if k == kind
            ],
        )


if __name__ == "__main__":
    run_parts(Workspace, fit)
