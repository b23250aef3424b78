"""The public humming sets as the melody matcher sees them. Their catalogues are kept in WORK."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from songsearch._symbolic_search.melody.matcher import MelodyMatcher
from songsearch._symbolic_search.query import Melody
from songsearch._symbolic_search.segments import IndexSegment, TrackFeatures
from songsearch._transcribe.core.axes import SAMPLE_RATE
from songsearch._transcribe.features.f0 import track_pitch
from songsearch._transcribe.io.audio import read_audio
from songsearch._transcribe.pitch.monophonic import segment_notes
from songsearch.search.phrases import sung_melodies
from training.data.workspace import Workspace, load, mixed, read_rows

SETS = ("hum-mirqbsh", "hum-ioacas", "hum-arrangements")
LAST_TARGET = "00048"  # of hum-mirqbsh; the Essen tunes follow
SCORE_EVERY = 3  # in the mixed catalogue, one tune in so many stays a score
BACKING_EVERY = 31  # of GTZAN's clips, which spreads the backings over its genres
INTRO_SECONDS = 2  # of backing, before and after the voice


@dataclass(frozen=True)
class Catalogue:
    name: str
    segment: IndexSegment  # its tracks' ids are their file stems

    @classmethod
    def of(cls, name: str, tracks: dict[str, TrackFeatures]) -> "Catalogue":
        return cls(name, MelodyMatcher().segment_of(tracks))


@dataclass(frozen=True)
class Hum:
    path: Path
    melody: Melody | None  # its first phrase; None if too few notes were heard
    targets: list[str]
    catalogue: Catalogue


def load_hums(workspace: Workspace) -> list[Hum]:
    """Those of each of SETS, then some of the first set again, to be sought among recordings."""
    tracks = {name: workspace.features(name, workspace.data / name / "catalogue") for name in SETS}
    essen = {stem: track for stem, track in tracks["hum-mirqbsh"].items() if stem > LAST_TARGET}
    tracks["hum-ioacas"] |= essen
    hums = []
    for name in SETS:
        catalogue = Catalogue.of(name, tracks[name])
        for row in read_rows(workspace.data / name / "queries.csv"):
            path = workspace.data / name / row["query"]
            melodies = sung_melodies(segment_notes(track_pitch(read_audio(path))))
            hums.append(Hum(path, next(iter(melodies), None), row["targets"].split("|"), catalogue))
    of_first_set = [hum for hum in hums if hum.catalogue.name == "hum-mirqbsh"]
    return hums + _among_recordings(workspace, of_first_set, tracks["hum-mirqbsh"])


def _among_recordings(
    workspace: Workspace, hums: list[Hum], tunes: dict[str, TrackFeatures]
) -> list[Hum]:
    """Half the hums, with a catalogue in which most tunes are one person's singing over a band."""
    voices = {hum.targets[0]: hum.path for hum in hums if int(hum.targets[0]) % SCORE_EVERY}
    backings = sorted((workspace.data / "clips-gtzan" / "catalogue").iterdir())[::BACKING_EVERY]
    folder = workspace.folder("mixes")
    for (tune, voice), backing in zip(voices.items(), backings, strict=False):
        if not (path := folder / f"{tune}.wav").exists():
            mixed(path, np.pad(load(voice), INTRO_SECONDS * SAMPLE_RATE), load(backing), snr_db=0)
    tracks = tunes | workspace.features("mixes", folder)
    tracks |= workspace.features("covers", workspace.data / "covers80" / "recordings")
    catalogue = Catalogue.of("mixed", tracks)
    others = [hum for hum in hums if hum.path not in voices.values()]
    return [replace(hum, catalogue=catalogue) for hum in others[::2]]
