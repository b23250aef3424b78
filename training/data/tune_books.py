"""Real books of tunes, and which of their tunes have one title.

A shared title is a noisy truth: many titles name several tunes, and many tunes have several titles.
Besides music21's corpus, it reads two public repositories, checked out in WORK/sources.
"""

import re
import zlib
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from importlib.resources import files
from itertools import combinations
from pathlib import Path

from songsearch._symbolic_search.melody.lines import described_lines, melodic_lines
from songsearch._symbolic_search.melody.strings import intervals
from songsearch._symbolic_search.segments import TrackFeatures
from songsearch._transcribe.core.errors import InputError
from songsearch._transcribe.io.sources import list_pieces
from training.data.collections import irish_tunes
from training.data.workspace import Workspace

CORPUS = Path(str(files("music21")), "corpus")
NOTTINGHAM = "sources/nottingham-dataset/ABC_cleaned"
DANCE_BOOKS = ("oneills1850", "ryansMammoth", "airdsAirs")
SONG_BOOKS = ("erk", "boehme", "zuccal")  # of the Essen collection
IGNORED_WORDS = {"the", "a", "reel", "jig", "hornpipe", "strathspey"}
MIN_TITLE_LETTERS = 4
MAX_NAMESAKES = 11  # a commoner title, such as "Quick Step", names a kind of tune


@dataclass(frozen=True)
class BookTune:
    book: str
    title: str  # its letters alone, without articles and the kind of dance
    features: TrackFeatures  # without chroma

    @property
    def is_held_out(self) -> bool:
        """For half of the titles."""
        return zlib.crc32(self.title.encode()) % 2 == 1


def book_tunes(workspace: Workspace) -> dict[str, BookTune]:
    """By `book/number`. A tune that a book has twice, interval for interval, is there once."""
    irish_tunes(workspace)
    books = {book: (CORPUS / book).glob("*.abc") for book in DANCE_BOOKS}
    books |= {book: (CORPUS / "essenFolksong").glob(f"{book}*.abc") for book in SONG_BOOKS}
    books["nottingham"] = (workspace.work / NOTTINGHAM).glob("*.abc")
    books["wellington"] = workspace.folder("irish-tunes").glob("*.abc")
    tunes: dict[str, BookTune] = {}
    for book, paths in books.items():
        read = (tune for path in sorted(paths) for tune in _read(book, path))
        distinct = {intervals(tune.features.lines[0]).tobytes(): tune for tune in read}
        if not distinct:
            raise FileNotFoundError(f"{workspace.work / 'sources'} lacks the tunes of {book}")
        tunes |= {f"{book}/{number}": tune for number, tune in enumerate(distinct.values())}
    return tunes


def namesakes(tunes: dict[str, BookTune]) -> set[frozenset[str]]:
    """The pairs that have one title in two books."""
    by_title = defaultdict(list)
    for name, tune in tunes.items():
        if len(tune.title) >= MIN_TITLE_LETTERS:
            by_title[tune.title].append(name)
    return {
        frozenset((a, b))
        for names in by_title.values()
        if len(names) <= MAX_NAMESAKES
        for a, b in combinations(names, 2)
        if tunes[a].book != tunes[b].book
    }


def _read(book: str, path: Path) -> Iterator[BookTune]:
    for piece in list_pieces(path):
        assert piece.read_score
        with suppress(InputError):
            music = piece.read_score()
            if lines := described_lines(music.notes, melodic_lines(music.notes), music.beats):
                title = _plain_title({**piece.tags, **music.tags}.get("title", ""))
                yield BookTune(book, title, TrackFeatures(music.notes, lines, is_recording=False))


def _plain_title(title: str) -> str:
    bare = re.sub(r"\(.*?\)|--.*|'", "", title.lower())
    return "".join(word for word in re.findall("[a-z]+", bare) if word not in IGNORED_WORDS)
