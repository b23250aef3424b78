"""Real titles and lyrics, more that are made from them, and queries with a person's mistakes."""

import csv
import json
import string
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from importlib.resources import files
from itertools import pairwise
from pathlib import Path
from random import Random
from zlib import crc32

from songsearch._symbolic_search.text.folding import folded_words
from songsearch._transcribe.core.errors import InputError
from songsearch._transcribe.io.abc_book import unescaped
from songsearch._transcribe.io.midi import read_midi
from songsearch._transcribe.io.text import decode_text
from training.data.workspace import Workspace

BOOKS = ("airdsAirs", "essenFolksong", "miscFolk", "oneills1850", "ryansMammoth")  # of music21
MIN_LYRICS_LINES = 8
MAX_MADE_WORDS = 10  # in a title or a line
MADE_LINES = 20
MADE_LYRICS_SHARE = 0.2  # of the made tracks
FREE_WORD_SHARE = 0.3  # of a made text's words, which do not follow from the word before
PHRASE_WORDS = (4, 7)

Fields = dict[str, str]


@dataclass(frozen=True)
class Texts:
    tracks: list[Fields]  # each with a title of its own, and some with an artist or lyrics

    def half(self, held_out: bool) -> list[Fields]:
        return [t for t in self.tracks if crc32(folded(t["title"]).encode()) % 2 == int(held_out)]

    def made(self, count: int, rng: Random) -> Iterator[Fields]:
        """From Markov chains on the real words, so that many titles are nearly real ones."""
        titles = _Chain([track["title"] for track in self.tracks])
        lines = _Chain([line for t in self.tracks for line in t.get("lyrics", "").splitlines()])
        artists = _Chain([track["artist"] for track in self.tracks if "artist" in track])
        for _ in range(count):
            fields = {"title": titles.line(rng), "artist": artists.line(rng)}
            if rng.random() < MADE_LYRICS_SHARE:
                fields["lyrics"] = "\n".join(lines.line(rng) for _ in range(MADE_LINES))
            yield fields


class _Chain:
    def __init__(self, lines: list[str]) -> None:
        self._words = [word for line in lines for word in line.split()]
        self._next = defaultdict(list)
        for words in filter(None, map(str.split, lines)):
            for word, following in pairwise(["", *words, ""]):
                self._next[word].append(following)

    def line(self, rng: Random) -> str:
        words = [rng.choice(self._next[""])]
        while len(words) < MAX_MADE_WORDS and (word := rng.choice(self._next[words[-1]])):
            words.append(rng.choice(self._words) if rng.random() < FREE_WORD_SHARE else word)
        return " ".join(words)


def folded(text: str) -> str:
    return " ".join(folded_words(text))


def real_texts(space: Workspace) -> Texts:
    """Titles of music21's tune books and of GTZAN, some with a karaoke file's lyrics."""
    kept = space.work / "texts.json"
    if not kept.exists():
        with (space.data / "clips-gtzan" / "tracks.csv").open(encoding="utf-8") as file:
            songs = [
                {n: row[n] for n in ("title", "artist") if row[n]} for row in csv.DictReader(file)
            ]
        tracks = [*({"title": title} for title in _tune_titles()), *songs]
        distinct = {folded(track.get("title", "")): track for track in tracks}
        tracks = [track for title, track in distinct.items() if title]
        for track, lyrics in zip(reversed(tracks), _karaoke_lyrics(space.data), strict=False):
            track["lyrics"] = lyrics
        kept.write_text(json.dumps(tracks), encoding="utf-8")
    return Texts(json.loads(kept.read_text(encoding="utf-8")))


def _tune_titles() -> Iterator[str]:
    for book in BOOKS:
        for path in sorted(Path(str(files("music21") / "corpus" / book)).glob("*.abc")):
            lines = decode_text(path.read_bytes()).splitlines()
            yield from (unescaped(line[2:].strip()) for line in lines if line.startswith("T:"))


def _karaoke_lyrics(data: Path) -> Iterator[str]:
    for path in sorted((data / "hum-arrangements" / "catalogue").glob("*.mid")):
        with suppress(InputError):
            lines = read_midi(path.read_bytes()).written.lyrics
            if len(lines) >= MIN_LYRICS_LINES:
                yield "\n".join(line.text for line in lines)


def with_typo(text: str, rng: Random) -> str:
    """One character is dropped, added, replaced, or swapped with the next."""
    at, letter = rng.randrange(max(len(text) - 1, 1)), rng.choice(string.ascii_lowercase)
    before, pair, after = text[:at], text[at : at + 2], text[at + 2 :]
    return before + rng.choice([pair[1:], letter + pair, letter + pair[1:], pair[::-1]]) + after


def phrase_of(lyrics: str, rng: Random) -> str:
    words, count = lyrics.split(), rng.randint(*PHRASE_WORDS)
    first = rng.randrange(max(len(words) - count, 1))
    return " ".join(words[first : first + count])


def has_words(track: Fields, text: str) -> bool:
    """Whether any field has the very words."""
    return any(f" {folded(text)} " in f" {folded(value)} " for value in track.values())
