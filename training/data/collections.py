"""Every track that the decision is fitted on, named `collection/stem`, and which are one piece.

Besides DATA, it reads two public repositories, checked out in WORK/sources.
"""

import re
import textwrap
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soundfile

from songsearch._symbolic_search.melody.lines import tunefulness
from songsearch._symbolic_search.melody.strings import intervals, merge_repeats
from songsearch._symbolic_search.segments import TrackFeatures
from songsearch._transcribe.core.axes import SAMPLE_RATE
from songsearch.display.synthesis import write_wav
from training.data.workspace import Workspace, load, mixed, read_rows, rendered

WELLINGTON = "sources/music"
MIR_1K = "sources/music-source-separation/dataset/mir-1k/Wavfile"
RENDERED_PIANO_SONGS = 20
SILENT_OPENING_SECONDS = 8
SHARED_INTERVALS = 16  # in a row, with repeated notes merged
SHARED_DISTINCT_INTERVALS = 6
SHARED_TUNEFULNESS = 0.5
# MIR-1K's songs that several people sang, paired by their lyrics.
SAME_KARAOKE_SONG = (
    "Ani_2 fdps_2 geniusturtle_4", "Kenshin_5 fdps_3 leon_2", "bobon_3 leon_1 tammy_1",
    "abjones_2 stool_4", "amy_6 leon_5", "amy_7 yifen_2", "annar_2 heycat_1", "annar_4 fdps_4",
    "ariel_1 stool_3", "davidson_2 fdps_5", "heycat_4 titon_1", "khair_2 titon_2", "khair_5 leon_3",
)  # fmt: skip
# Model-labelled: each is probably one piece, by its title or by two searches that agree.
UNLABELLED_PIECES = (
    ("karaoke/amy_7", "pop-scores/717", "hum-ioacas/ioacas-01000"),
    ("karaoke/Kenshin_5", "karaoke/davidson_3"),
    ("karaoke/ariel_5", "hum-ioacas/ioacas-10617"),
    tuple(f"irish-tunes/if-there-werent-any-women-in-the-world-{key}" for key in "ag"),
)
TWINKLE = ("hum-mirqbsh/00014", "hum-mirqbsh/00547")  # an Essen tune opens with the same 14 notes


@dataclass(frozen=True)
class Collections:
    files: dict[str, Path]
    same_piece: dict[str, set[str]]  # each track's versions and copies, itself included

    def names(self, collection: str) -> list[str]:
        return [name for name in self.files if name.startswith(f"{collection}/")]

    def only(self, collections: tuple[str, ...]) -> "Collections":
        files = {name: self.files[name] for each in collections for name in self.names(each)}
        return Collections(files, self.same_piece)


def gather(workspace: Workspace) -> Collections:
    files = {
        f"{collection}/{path.stem}": path
        for collection, paths in _files_by_collection(workspace).items()
        for path in paths
    }
    same_piece = {name: {name} for name in files}
    for group in _same_pieces(workspace):
        joined = set().union(*(same_piece.get(name, ()) for name in group))
        same_piece |= dict.fromkeys(joined, joined)
    return Collections(files, same_piece)


def track_features(workspace: Workspace, collections: Collections) -> dict[str, TrackFeatures]:
    """Each collection is a catalogue in WORK, so only what is new or stale is analysed."""
    features = {}
    for collection in dict.fromkeys(name.split("/")[0] for name in collections.files):
        paths = [collections.files[name] for name in collections.names(collection)]
        for stem, track in workspace.features(collection, *paths).items():
            features[f"{collection}/{stem}"] = track
    return features


def karaoke_clips(workspace: Workspace) -> dict[str, list[Path]]:
    """Each MIR-1K song's clips, in order. The backing is on the left and the voice on the right."""
    songs = defaultdict(list)
    for path in sorted((workspace.work / MIR_1K).glob("*.wav")):
        songs[path.stem.rpartition("_")[0]].append(path)
    return songs


def irish_tunes(workspace: Workspace) -> dict[str, Path | None]:
    """Writes each tune's ABC to WORK, and returns its recording by its name."""
    recordings: dict[str, Path | None] = {}
    for page in sorted((workspace.work / WELLINGTON / "_tunes").glob("*.md")):
        text = page.read_text(encoding="utf-8")
        if abc := re.search(r"(?ms)^abc: *\|[^\n]*\n(.*?)^(?:---|\w+:)", text):
            tune = workspace.folder("irish-tunes") / f"{page.stem}.abc"
            if not tune.exists():
                tune.write_text(textwrap.dedent(abc[1]), encoding="utf-8")
            named = re.search(r"(?m)^mp3_file: */(\S+)", text)
            path = named and workspace.work / WELLINGTON / named[1]
            recordings[page.stem] = path if path and path.is_file() else None
    return recordings


def recorded_hums(workspace: Workspace) -> dict[str, Path]:
    """One person's hum of each MIR-QBSH tune, which becomes a recording in the catalogue."""
    folder = workspace.data / "hum-mirqbsh"
    return {row["targets"]: folder / row["query"] for row in read_rows(folder / "queries.csv")}


def shared_tunes(tracks: dict[str, TrackFeatures]) -> dict[str, set[str]]:
    """For each score, those that hold a long run of its tune. The data sets overlap unlabelled."""
    holders = defaultdict(set)
    for name, track in tracks.items():
        for line in () if track.is_recording else track.lines:
            if tunefulness(line) > SHARED_TUNEFULNESS:
                steps = intervals(merge_repeats(line)[0]).tobytes()
                for start in range(len(steps) - SHARED_INTERVALS + 1):
                    holders[steps[start : start + SHARED_INTERVALS]].add(name)
    shared: dict[str, set[str]] = defaultdict(set)
    for run, names in holders.items():
        if len(names) > 1 and len(set(run)) >= SHARED_DISTINCT_INTERVALS:
            for name in names:
                shared[name] |= names
    return shared


def _hum_as_a_track(workspace: Workspace, tune: str, hum: Path) -> Path:
    """Two in three are sung over a band."""
    if not (path := workspace.folder("hummed") / f"{tune}.wav").exists():
        voice = np.pad(load(hum), 2 * SAMPLE_RATE)
        if int(tune) % 3:
            mixed(path, voice, load(workspace.data / "clips-gtzan" / _band(workspace, tune)), 3)
        else:
            write_wav(path, voice)
    return path


def _band(workspace: Workspace, tune: str) -> Path:
    return Path(read_rows(workspace.data / "clips-gtzan" / "tracks.csv")[20 * int(tune)]["file"])


def _files_by_collection(workspace: Workspace) -> dict[str, list[Path]]:
    def listed(folder: str, pattern: str = "*") -> list[Path]:
        return sorted((workspace.data / folder).glob(pattern))

    tunes, piano_scores = irish_tunes(workspace), listed("structure-pop909", "*.mid")
    sessions = sorted(set(filter(None, tunes.values())))
    return {
        "hum-mirqbsh": listed("hum-mirqbsh/catalogue"),
        "hum-ioacas": listed("hum-ioacas/catalogue"),
        "hum-arrangements": listed("hum-arrangements/catalogue"),
        "irish-tunes": sorted(workspace.folder("irish-tunes").iterdir()),
        "pop-scores": piano_scores,
        "gtzan": listed("clips-gtzan/catalogue"),
        "covers": listed("covers80/recordings"),
        "karaoke": [_karaoke_mix(workspace, *song) for song in karaoke_clips(workspace).items()],
        "charted": listed("melody-songs", "*.opus"),
        "sessions": sessions[::2],
        "voices": listed("notes-voice", "*.opus")[::2],
        "pianos": [
            rendered(score, workspace.folder("pop909"))
            for score in piano_scores[:RENDERED_PIANO_SONGS]
        ],
        "hummed": [_hum_as_a_track(workspace, *hum) for hum in recorded_hums(workspace).items()],
        "late": [_after_silence(workspace, p) for p in listed("clips-gtzan/catalogue")[7::25]],
    }


def _karaoke_mix(workspace: Workspace, song: str, clips: list[Path]) -> Path:
    if not (path := workspace.folder("karaoke") / f"{song}.wav").exists():
        channels = np.concatenate([soundfile.read(clip)[0] for clip in clips])
        mix = (channels / channels.std(axis=0)).sum(axis=1)
        write_wav(path, 0.9 * mix / np.abs(mix).max())
    return path


def _after_silence(workspace: Workspace, source: Path) -> Path:
    if not (path := workspace.folder("late") / f"{source.stem}.wav").exists():
        write_wav(path, np.pad(load(source), (SILENT_OPENING_SECONDS * SAMPLE_RATE, 0)))
    return path


def _same_pieces(workspace: Workspace) -> list[list[str]]:
    by_title = defaultdict(list)
    groups = [list(TWINKLE), *map(list, UNLABELLED_PIECES)]
    groups += [[f"karaoke/{song}" for song in songs.split()] for songs in SAME_KARAOKE_SONG]
    for row in read_rows(workspace.data / "clips-gtzan" / "tracks.csv"):
        stem = Path(row["file"]).stem
        twins = [f"gtzan/{twin}" for twin in row["same_recording"].split("|")]
        groups.append([f"late/{stem}", *twins])
        by_title[_plain(row["title"]) or stem].append(f"gtzan/{stem}")
    for row in read_rows(workspace.data / "covers80" / "versions.csv"):
        by_title[_plain(row["work"])].append(f"covers/{Path(row['file']).stem}")
    hums, arranged = (
        read_rows(workspace.data / name / "queries.csv") for name in ("hum-pop", "hum-arrangements")
    )
    for hum, row in zip(hums, arranged, strict=True):
        by_title[_plain(hum["work"])].append(f"hum-arrangements/{row['targets']}")
    for row in read_rows(workspace.data / "hum-ioacas" / "queries.csv"):
        groups.append([f"hum-ioacas/{stem}" for stem in row["targets"].split("|")])
    for tune, recording in irish_tunes(workspace).items():
        groups.append([f"irish-tunes/{tune}", f"sessions/{recording and recording.stem}"])
    for score in (workspace.data / "structure-pop909").glob("*.mid"):
        groups.append([f"pop-scores/{score.stem}", f"pianos/{score.stem}"])
    for tune in recorded_hums(workspace):
        band = _band(workspace, tune).stem
        groups.append([f"hum-mirqbsh/{tune}", f"hummed/{tune}", f"gtzan/{band}"])
    return groups + list(by_title.values())


def _plain(title: str) -> str:
    return re.sub("[^a-z]", "", title.lower())
