"""The public humming sets as the melody matcher sees them. Slow steps are kept in WORK."""

import pickle
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TypeVar

import numpy as np

from songsearch._symbolic_search.matching import IndexSegment, TrackFeatures
from songsearch._symbolic_search.melody.matcher import MelodyMatcher
from songsearch._symbolic_search.melody.shortlist import Shortlist
from songsearch._symbolic_search.query import Options, SymbolicQuery
from songsearch._transcribe.core.axes import SAMPLE_RATE
from songsearch._transcribe.core.notes import Floats
from songsearch._transcribe.features.f0 import track_pitch
from songsearch._transcribe.io.audio import read_audio
from songsearch._transcribe.io.sources import list_pieces
from songsearch._transcribe.pitch.monophonic import segment_notes
from songsearch.features.extraction import analyse, unpack
from songsearch.search.phrases import sung_melodies
from training.data.workspace import load, mixed, read_rows

SETS = ("hum-mirqbsh", "hum-ioacas", "hum-arrangements")
LAST_TARGET = "00048"  # of hum-mirqbsh; the Essen tunes follow
T = TypeVar("T")


@dataclass(frozen=True)
class Catalogue:
    name: str
    tracks: dict[str, TrackFeatures]
    segment: IndexSegment

    @classmethod
    def of(cls, name: str, tracks: dict[str, TrackFeatures]) -> "Catalogue":
        return cls(name, tracks, MelodyMatcher().segment_of(tracks))


@dataclass(frozen=True)
class Hum:
    query: SymbolicQuery
    targets: list[str]
    catalogue: Catalogue

    def shortlists(self) -> list[Shortlist]:
        return MelodyMatcher().shortlist(self.query, [self.catalogue.segment], Options())


def kept(path: Path, make: Callable[[], T]) -> T:
    if not path.exists():
        path.write_bytes(pickle.dumps(make()))
    made: T = pickle.loads(path.read_bytes())
    return made


def analysed(work: Path, name: str, folder: Path) -> dict[str, TrackFeatures]:
    def pack_all() -> dict[str, bytes]:
        return {p.stem: analyse(p, list_pieces(p)[0]).packed for p in sorted(folder.iterdir())}

    return {stem: unpack(data) for stem, data in kept(work / f"{name}.tracks", pack_all).items()}


def _pitch_tracks(folder: Path) -> list[tuple[list[str], Floats]]:
    rows = read_rows(folder / "queries.csv")
    return [(r["targets"].split("|"), track_pitch(read_audio(folder / r["query"]))) for r in rows]


def load_hums(work: Path, data: Path) -> list[Hum]:
    tracks = {name: analysed(work, name, data / name / "catalogue") for name in SETS}
    tracks["hum-ioacas"] |= {k: v for k, v in tracks["hum-mirqbsh"].items() if k > LAST_TARGET}
    hums = []
    for name in SETS:
        catalogue = Catalogue.of(name, tracks[name])
        for targets, track in kept(work / f"{name}.hums", partial(_pitch_tracks, data / name)):
            hums.append(
                Hum(SymbolicQuery(melodies=sung_melodies(segment_notes(track))), targets, catalogue)
            )
    return hums + _hums_of_mixes(work, data, hums, tracks["hum-mirqbsh"])


def _hums_of_mixes(
    work: Path, data: Path, hums: list[Hum], tunes: dict[str, TrackFeatures]
) -> list[Hum]:
    """A catalogue in which two songs of three are a recording: one person's singing over a band."""
    rows = read_rows(data / "hum-mirqbsh" / "queries.csv")
    singers = {row["targets"]: i for i, row in enumerate(rows) if int(row["targets"]) % 3}
    if not (folder := work / "mixes").exists():
        folder.mkdir()
        bands = sorted((data / "clips-gtzan" / "catalogue").iterdir())[::31]
        for (song, i), band in zip(singers.items(), bands, strict=False):
            voice = np.pad(load(data / "hum-mirqbsh" / rows[i]["query"]), 2 * SAMPLE_RATE)
            mixed(folder / f"{song}.wav", voice, load(band), 0)
    tracks = tunes | analysed(work, "mixes", folder)
    tracks |= analysed(work, "covers80", data / "covers80" / "recordings")
    catalogue = Catalogue.of("mixed", tracks)
    others = [hum for i, hum in enumerate(hums[: len(rows)]) if i not in singers.values()]
    return [replace(hum, catalogue=catalogue) for hum in others[::2]]
