"""Calibrate the fingerprint matchers: `python -m training.fit_fingerprints DATA WORK`.

It uses made queries of seed 0, and the real queries whose target has an even number. The benchmark
uses seed 1, and reports the other real queries apart.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.random import Generator
from scipy.signal import resample_poly

from benchmarks import made_clips
from benchmarks.harness import Bench, load, main, rendered, report, shelves_of, stems_of
from songsearch.results import CONFIDENT
from songsearch.synthesis import strike
from symbolic_search.fingerprints import FingerprintMatcher
from symbolic_search.fitted import FITTED, confidences
from symbolic_search.landmark_pairs import STRETCH
from symbolic_search.matchers import MATCHERS
from symbolic_search.matching import Query, Shelf, Sound
from training.compose import humanise
from training.fitting import FITTED_RANKS, Row, fit_probability, ship
from transcribe.landmarks import salience, sound_windows
from transcribe.midi import read_midi
from transcribe.notes import Floats
from transcribe.spectrum import SAMPLE_RATE

PIANO_SONGS = 40  # in the catalogue; as many again are not

Asked = tuple[str, Floats, list[str]]  # its kind, its sound, and the right stems


def _queries(bench: Bench, rng: Generator) -> Iterator[Asked]:
    for seconds in (2, 5, 10):
        for i, clip in enumerate(made_clips.noisy_cuts(bench, seconds, 0)):
            sound = load(clip.path)
            sound += rng.normal(0, sound.std() * (i % 2) * rng.uniform(1, 5), len(sound))
            yield "noisy", sound, clip.targets
            if i % 3 == 0:
                yield "altered", resample_poly(sound, 100, int(rng.integers(91, 110))), clip.targets
    for clip in made_clips.altered_cuts(bench, 0)[:100]:
        yield "altered", load(clip.path)[: int(rng.uniform(2, 10) * SAMPLE_RATE)], clip.targets
    for clip in filter(made_clips.is_fitted, made_clips.real_clips(bench)):
        yield "real", load(clip.path), clip.targets
    for clip in made_clips.strangers(bench, 0):
        yield "stranger", load(clip.path), []
    # One piano in a few keys is the hardest stranger, and the same notes played again are another.
    for i, midi in enumerate(
        sorted((bench.data / "structure-pop909").glob("*.mid"))[: 2 * PIANO_SONGS]
    ):
        sound, notes = (
            load(rendered(midi, bench.folder("pop909"))),
            read_midi(midi.read_bytes()).notes,
        )
        for seconds in (2, 5, 10, 16):
            start = rng.uniform(0, len(sound) / SAMPLE_RATE - 20)
            cut = sound[int(start * SAMPLE_RATE) :][: seconds * SAMPLE_RATE]
            yield "piano", cut, [midi.stem] * (i < PIANO_SONGS)
            some = humanise(
                notes[np.abs(notes["onset"] - start - seconds / 2) < seconds / 2], 0.02, rng
            )
            if i < PIANO_SONGS and len(some) > 3:
                first, pace = some["onset"].min(), rng.choice((1, rng.uniform(0.92, 1.08)))
                for edge in ("onset", "offset"):
                    some[edge] = np.maximum(some[edge] - first, 0) * pace
                yield "played again", strike(some), []


def _rows(
    name: str, asked: Asked, shelves: list[Shelf], stems: dict[str, str], rng: Generator
) -> Iterator[Row]:
    """Among all tracks, and among a few."""
    matcher, (_, samples, targets) = MATCHERS[name], asked
    assert isinstance(matcher, FingerprintMatcher)
    query = Query(sounds=(Sound(salience(next(sound_windows([samples], STRETCH)).data)),))
    right = [track_id for track_id, stem in stems.items() if stem in targets]
    for share in (1, rng.choice((0.003, 0.03, 0.2))):
        some = [
            replace(s, wanted=s.wanted & (np.isin(s.ids, right) | (rng.random(len(s.ids)) < share)))
            for s in shelves
        ]
        if (found := matcher.shortlist(query, some)).overlays:
            best, features = matcher.finalists(query, found)
            ids = [overlay.shelf.ids[overlay.track] for overlay in best[:FITTED_RANKS]]
            yield {k: v[:FITTED_RANKS] for k, v in features.items()}, np.isin(ids, right)


def fit(bench: Bench) -> None:
    midis = sorted((bench.data / "structure-pop909").glob("*.mid"))[:PIANO_SONGS]
    pianos = [rendered(midi, bench.folder("pop909")) for midi in midis]
    libraries = [
        bench.library("gtzan", bench.data / "clips-gtzan" / "catalogue"),
        bench.library("pianos", *pianos, fingerprints_only=True),
    ]
    shelves, stems = shelves_of("landmarks", *libraries), stems_of(*libraries)
    rng, rows = np.random.default_rng(0), dict[str, list[tuple[str, Row]]]()
    for i, asked in enumerate(_queries(bench, rng)):
        for name in ("fingerprint", "stretched"):
            if name == "fingerprint" or asked[0] not in ("noisy", "stranger") or i % 2:
                found = _rows(name, asked, shelves, stems, rng)
                rows.setdefault(name, []).extend((asked[0], row) for row in found)
    for name, own in rows.items():
        FITTED[key := f"{name}_confidence"] = fit_probability([row for _, row in own])
        for kind in dict.fromkeys(kind for kind, _ in own):
            firsts = [(confidences(key, f)[0], right[0]) for k, (f, right) in own if k == kind]
            sure, right = np.array(firsts).T
            report(
                f"{name}, {kind}", right=right, right_and_confident=right * (sure >= CONFIDENT),
                wrong_and_confident=(1 - right) * (sure >= CONFIDENT),
            )  # fmt: skip
    ship()


if __name__ == "__main__":
    main(fit)
