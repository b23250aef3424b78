"""Fit the probability of a match of words with typos: `python -m training.fitting.words DATA WORK`.

Half of the real titles are asked for, and `benchmarks.collection` asks for the other half.
"""

import json
from collections.abc import Iterator
from random import Random

import numpy as np

from songsearch._symbolic_search.query import Options
from songsearch._symbolic_search.segments import IndexSegment
from songsearch._symbolic_search.text.folding import folded_words
from songsearch._symbolic_search.text.index import Text, index_texts
from songsearch._symbolic_search.text.matcher import CALIBRATION_FILE, search_words
from songsearch._transcribe.io.lyrics import parse_lyrics
from training.data.texts import Fields, has_words, phrase_of, real_texts, with_typo
from training.data.workspace import Workspace, run_parts
from training.fitting.regression import fit_probability

SIZES = (100, 2000, 20_000)  # tracks
QUERIES = 700  # for each size
PRESENT_SHARE = 0.6  # of the queries, as for the other matchers
LYRICS_SHARE = 0.2
ONE_WORD_SHARE = 0.2  # of the titles, of which one word is asked for
TYPO_COUNTS = (0, 0, 1, 1, 1, 1, 2, 2, 3)
OTHER_WORD_SHARE = 0.1  # of the queries, which have one word too many
LETTERS_PER_TYPO = 6  # at least, beyond the first typo
JUDGED_MATCHES = 3
MISTYPED_WEIGHT = 0.15  # so that about a third of the queries count as mistyped


def calibration(space: Workspace) -> None:
    texts, rng = real_texts(space), Random(0)
    real, rows, is_right, shares = texts.half(held_out=False), [], [], []
    for size in SIZES:
        rng.shuffle(real)
        count = min(size, len(real) // 2)
        present, absent = real[:count], real[count:]
        tracks = [*present, *texts.made(size - count, rng)]
        arrays = index_texts([[Text(n, parse_lyrics(v)) for n, v in t.items()] for t in tracks])
        segment = IndexSegment(arrays, np.arange(size).astype(str), arrays["indexed"])
        for meant, typed in _queries(present, absent, rng):
            for match in search_words(typed, [segment], Options())[:JUDGED_MATCHES]:
                if match.evidence:
                    rows.append(match.evidence.features)
                    is_right.append(has_words(tracks[int(match.track_id)], meant))
                    shares.append(1 if typed == folded_words(meant) else MISTYPED_WEIGHT)
    weights = fit_probability(rows, np.array(is_right), np.array(shares), np.zeros(len(rows)))
    CALIBRATION_FILE.write_text(json.dumps(weights, indent=1) + "\n", encoding="utf-8")
    print(f"{len(rows)} matches, {np.mean(is_right):.0%} right: {weights}")


def _queries(
    present: list[Fields], absent: list[Fields], rng: Random
) -> Iterator[tuple[str, list[str]]]:
    """What was meant, and the words as they were typed."""
    sung = [[track for track in tracks if "lyrics" in track] for tracks in (present, absent)]
    for _ in range(QUERIES):
        tracks, songs = (present, sung[0]) if rng.random() < PRESENT_SHARE else (absent, sung[1])
        if songs and rng.random() < LYRICS_SHARE:
            meant = phrase_of(rng.choice(songs)["lyrics"], rng)
        else:
            meant = rng.choice(tracks)["title"]
            if rng.random() < ONE_WORD_SHARE:
                meant = rng.choice(meant.split())
        typed = meant
        if rng.random() < OTHER_WORD_SHARE:
            typed += " " + rng.choice(rng.choice(absent)["title"].split())
        else:
            for _ in range(min(rng.choice(TYPO_COUNTS), 1 + len(meant) // LETTERS_PER_TYPO)):
                typed = with_typo(typed, rng)
        if words := folded_words(typed):
            yield meant, words


if __name__ == "__main__":
    run_parts(Workspace, calibration)
