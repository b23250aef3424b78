"""Settings of one tune in real books: `python -m benchmarks.settings DATA WORK`."""

import time
from collections.abc import Iterable
from dataclasses import replace
from functools import cache
from itertools import combinations

import numpy as np

from benchmarks.harness import Bench
from songsearch._symbolic_search.cover.matcher import CoverMatcher
from songsearch._symbolic_search.cover.renditions import Renditions
from songsearch._symbolic_search.cover.works import group_works
from songsearch._symbolic_search.melody.lines import PITCH, chroma_of_score, describe
from songsearch._symbolic_search.melody.matcher import MelodyMatcher
from songsearch._symbolic_search.melody.settings import LIKELY, Settings
from songsearch._symbolic_search.segments import IndexSegment, TrackFeatures
from songsearch._transcribe.core.keys import note_name
from songsearch.search.results import CONFIDENT
from training.data.tune_books import CORPUS, SONG_BOOKS, BookTune, book_tunes, namesakes
from training.data.variants import variant
from training.data.workspace import report, run_parts, segments_of, stems_of

RANDOM_PAIRS = 3000
HARMONY_QUERIES = 30
# How many variants, the share of their notes that is changed, and of how many tunes.
VARIANT_TRIALS = ((200, 0.15, 5), (200, 0.3, 5), (2000, 0.15, 1))
OTHER_TUNES = 200
FOLDED_QUERIES = 10
QUERY_NOTES = 16

_tunes = cache(book_tunes)


def _held_out(bench: Bench) -> dict[str, BookTune]:
    return {name: tune for name, tune in _tunes(bench).items() if tune.is_held_out}


def _features(tunes: dict[str, BookTune], names: Iterable[str]) -> dict[str, TrackFeatures]:
    return {name: tunes[name].features for name in names}


def _chroma_segment(tracks: dict[str, TrackFeatures]) -> IndexSegment:
    return CoverMatcher().segment_of(
        {name: replace(t, chroma=chroma_of_score(t.notes, t.lines)) for name, t in tracks.items()}
    )


def _grouped(tracks: dict[str, TrackFeatures]) -> tuple[list[dict[str, float]], float]:
    """The works by melody, and the CPU seconds that they took."""
    segment = MelodyMatcher().segment_of(tracks)
    started = time.process_time()
    works = group_works(list(tracks), [Settings([segment], len(tracks))])
    return works, time.process_time() - started


def books(bench: Bench) -> None:
    """On the held-out half of the titles."""
    tunes = _held_out(bench)
    tracks, titled = _features(tunes, tunes), namesakes(tunes)
    by_melody = Settings([MelodyMatcher().segment_of(tracks)], len(tunes))
    chroma = _chroma_segment(_features(tunes, sorted(set().union(*titled))))
    by_harmony = Renditions([chroma], len(tunes), single_lines=set())
    for name, comparison in (("melody", by_melody), ("harmony", by_harmony)):
        found = np.array([comparison.probability(*sorted(pair)) for pair in titled])
        report(f"namesakes by {name}", likely=found > LIKELY, confident=found >= CONFIDENT)

    works = group_works(list(tunes), [by_melody])
    pairs = [pair for work in works for pair in combinations(work, 2)]
    across = {frozenset((a, b)) for a, b in pairs if tunes[a].book != tunes[b].book}
    is_song = {name: tune.book in SONG_BOOKS for name, tune in tunes.items()}
    report(
        "works", tunes=len(tunes), namesakes=len(titled), works=len(works), largest=len(works[0])
    )
    report(
        "grouped pairs from two books",
        pairs=len(across),
        share_of_namesakes=len(across & titled) / len(titled),
        share_with_one_title=len(across & titled) / len(across),
        song_with_dance=sum(is_song[a] != is_song[b] for a, b in across),
    )


def strangers(bench: Bench) -> None:
    """Random tunes of one book as a catalogue of two, and arrangements of different songs."""
    tunes, rng = _held_out(bench), np.random.default_rng(0)
    settings = Settings([MelodyMatcher().segment_of(_features(tunes, tunes))], searched=2)
    names = list(tunes)
    by_book = {
        tune.book: [n for n in names if tunes[n].book == tune.book] for tune in tunes.values()
    }
    pairs = [
        rng.choice(by_book[tunes[names[i]].book], 2, replace=False).tolist()
        for i in rng.integers(len(names), size=RANDOM_PAIRS)
    ]
    joined = sum(settings.probability(*pair) > LIKELY for pair in pairs)
    report("two tunes of one book", pairs=len(pairs), joined=joined)

    library = bench.library("hum-arrangements", bench.data / "hum-arrangements" / "catalogue")
    stems = stems_of(library)
    settings = Settings(segments_of(MelodyMatcher.index_name, library), len(stems))
    works = group_works(list(stems), [settings])
    report("arrangements", tracks=len(stems), joined_by_melody=sum(map(len, works)))


def variants(bench: Bench) -> None:
    """Synthetic: many settings of a real tune, among other tunes."""
    tunes, rng = _held_out(bench), np.random.default_rng(0)
    for count, changed_share, trials in VARIANT_TRIALS:
        found, intruders, times = [], [], []
        for _ in range(trials):
            original, *others = rng.choice(list(tunes), 1 + OTHER_TUNES, replace=False).tolist()
            made = (
                variant(tunes[original].features.notes, changed_share, rng) for _ in range(count)
            )
            own = {str(i): TrackFeatures(n, [describe(n)], False) for i, n in enumerate(made)}
            works, seconds = _grouped(own | _features(tunes, others))
            found.append(len(works[0].keys() & own))
            intruders.append(len(works[0].keys() - own))
            times.append(seconds)
        report(
            f"{count} variants, {changed_share:.0%} changed",
            in_one_work=found,
            at_worst=min(found),
            other_tunes_in_it=intruders,
            seconds=times,
        )


def growth(bench: Bench) -> None:
    """Grouping by melody, and what aligning each tune's harmony would add, from a sample."""
    tunes = _tunes(bench)
    names = np.random.default_rng(0).permutation(list(tunes)).tolist()
    _grouped(_features(tunes, names[:HARMONY_QUERIES]))  # loads the kernels
    for chosen in (names[: len(names) // 10], names):
        tracks = _features(tunes, chosen)
        works, seconds = _grouped(tracks)
        by_harmony = Renditions([_chroma_segment(tracks)], len(chosen), single_lines=set())
        started = time.process_time()
        list(by_harmony.neighbours(chosen[:HARMONY_QUERIES], chosen))
        harmony_seconds = (time.process_time() - started) * len(chosen) / HARMONY_QUERIES
        report(
            f"{len(chosen)} tunes",
            seconds=seconds,
            harmony_seconds=harmony_seconds,
            works=len(works),
            largest=len(works[0]),
        )


def folding(bench: Bench) -> None:
    """Searches for a line's opening notes, with and without `fold`."""
    catalogues = {
        "tunes": bench.library("ryan", CORPUS / "ryansMammoth"),
        "covers80": bench.library("covers", bench.data / "covers80" / "recordings"),
    }
    for name, library in catalogues.items():
        segment, *_ = segments_of(MelodyMatcher.index_name, library)
        plain: list[float] = []
        folded: list[float] = []
        for start in segment.arrays["plain.starts"][: 1 + FOLDED_QUERIES]:
            notes = " ".join(map(note_name, segment.arrays["notes"][start:, PITCH][:QUERY_NOTES]))
            for fold, seconds in ((False, plain), (True, folded)):
                started = time.process_time()
                library.search(notes=notes, fold=fold, log=False)
                seconds.append(time.process_time() - started)
        report(name, ms=1000 * np.median(plain), folded_ms=1000 * np.median(folded))


if __name__ == "__main__":
    run_parts(Bench, books, strangers, variants, growth, folding)
