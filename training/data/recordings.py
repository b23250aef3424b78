"""Real recordings for the lead network: soloists with their pitch, and backings with their chroma.

docs/models.md names each source with its terms.
"""

import pickle
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.ndimage import binary_dilation, maximum_filter1d

from songsearch._transcribe.core.axes import FRAME_RATE, HOP, SAMPLE_RATE
from songsearch._transcribe.core.notes import Bools, Floats, Ints, hz_to_midi
from songsearch._transcribe.features.f0 import CONFIDENCE, PITCH, TRACK_RATE, track_pitch
from songsearch._transcribe.features.spectrogram import magnitudes
from training.data import mir1k
from training.data.workspace import load

VOICED_CONFIDENCE = 0.6  # of the pitch tracker; between these two, a frame gets no label
UNVOICED_CONFIDENCE = 0.3
MAX_STEP_SEMITONES = 2.5  # from one of the tracker's frames to the next
FAINT_DB = -32  # below the loudest frames
MIN_VOICED_FRAMES = 25
MIN_BACKING_SECONDS = 20
CHROMA_HOP = 5 * HOP
CHROMA_WINDOW = 4096
CHROMA_LOW_HZ = 100
CHROMA_HIGH_HZ = 1500
GAME_MUSIC = (
    "games/singularity/music/*.ogg",
    "games/wesnoth/1.16/data/core/music/*.ogg",
    "hyperrogue/music/hr3-*.ogg",  # FFmpeg refuses some of the others
)
BAND_SONGS = "games/fretsonfire/data/songs"
SUSTAINED_PHRASES = ("legato", "normal", "detache", "tenuto", "slur", "vibrato", "glissando")


class Solo(NamedTuple):
    """One singer or player."""

    audio: Ints
    pitch: Floats  # MIDI, one for each HOP samples; 0 in a rest, NaN where it is not known
    backing: Ints | None = None  # what it was sung to, in time with it


class Backing(NamedTuple):
    """Music in which nobody sings the lead."""

    audio: Ints
    chroma: Floats  # (frames, 12), one for each CHROMA_HOP samples


class Recordings(NamedTuple):
    """Each by the name of its source."""

    solos: dict[str, list[Solo]]
    backings: dict[str, list[Backing]]


def load_recordings(folder: Path) -> Recordings:
    return pickle.loads((folder / "recordings.pickle").read_bytes())


def build_recordings(folder: Path, data: Path, sources: Path, share: Path) -> None:
    """`share` is where Debian installs its packages' data."""
    karaoke = [
        Solo(_int16(song.voice), song.pitch, _int16(song.backing))
        for song in mir1k.training_songs(sources)
    ]
    produced = list(_produced_songs(sources / "everythingisfree"))
    hums = [path for name in ("mirqbsh", "ioacas") for path in _files(data / f"hum-{name}", "opus")]
    solos = {
        "karaoke": karaoke,
        "produced": produced,
        "pjs": _tracked(_files(sources / "TEST/PJS/PJS_corpus_ver1.1", "wav")),
        "makam": _tracked(_files(sources / "turkish-makam-acapella-sections-dataset", "wav")),
        # The odd files are left for the benchmark of accompanied voices.
        "sight-singing": _tracked(_files(data / "notes-voice", "opus")[::2]),
        "hums": _tracked(hums),
        "players": _tracked(_phrases(sources / "philharmonia-samples")),
    }
    games = [path for pattern in GAME_MUSIC for path in sorted(share.glob(pattern))]
    bands = sorted({path.parent for path in _files(share / BAND_SONGS, "ogg")})
    backings = {
        "karaoke": _backings(solo.backing for solo in karaoke if solo.backing is not None),
        "produced": _backings(solo.backing for solo in produced if solo.backing is not None),
        "games": _backings(map(load, games)),
        "bands": _backings(_summed(_files(song, "ogg")) for song in bands),
    }
    (folder / "recordings.pickle").write_bytes(pickle.dumps(Recordings(solos, backings)))


def tracked_pitch(audio: Floats) -> Floats:
    """Labels for an unaccompanied line, as in `Solo`, by the pitch tracker."""
    track = track_pitch([audio])
    pitch, confidence = track[:, PITCH], track[:, CONFIDENCE]
    voiced = confidence > VOICED_CONFIDENCE
    leaps = np.append(np.abs(np.diff(pitch)) > MAX_STEP_SEMITONES, False)
    unsure = binary_dilation(leaps & voiced & np.roll(voiced, -1))
    labels = np.where(voiced & ~unsure, pitch, np.nan)
    places = np.arange(len(audio) // HOP) * TRACK_RATE / FRAME_RATE
    steps = np.arange(len(track))
    unvoiced = np.interp(places, steps, confidence) < UNVOICED_CONFIDENCE
    return np.where(unvoiced | _faint(audio), 0, np.interp(places, steps, labels)).astype("f")


def _faint(audio: Floats) -> Bools:
    """For each frame. The tracker also follows reverberation that no mix would leave audible."""
    levels = audio[: len(audio) // HOP * HOP].reshape(-1, HOP).std(axis=1)
    return maximum_filter1d(levels, 3) < np.percentile(levels, 99) * 10 ** (FAINT_DB / 20)


def _files(folder: Path, suffix: str) -> list[Path]:
    if not (paths := sorted(folder.rglob(f"*.{suffix}"))):
        raise FileNotFoundError(f"no .{suffix} files in {folder}")
    return paths


def _phrases(philharmonia: Path) -> list[Path]:
    return [
        path
        for path in _files(philharmonia, "mp3")
        if "_phrase_" in path.name
        and path.stem.endswith(SUSTAINED_PHRASES)
        and path.parent.name not in ("percussion", "double bass", "contrabassoon")
    ]


def _tracked(paths: Iterable[Path]) -> list[Solo]:
    solos = (Solo(_int16(audio), tracked_pitch(audio)) for audio in map(load, paths))
    return [solo for solo in solos if (solo.pitch > 0).sum() >= MIN_VOICED_FRAMES]


def _produced_songs(album: Path) -> Iterator[Solo]:
    """Each lead vocal, with the sum of its song's instrumental stems."""
    for lead in (path for path in _files(album, "m4a") if path.stem.endswith("VOX LEAD")):
        voice = load(lead)
        backing = _summed([p for p in sorted(lead.parent.glob("*_Stem_*")) if "VOX" not in p.name])
        yield Solo(_int16(voice), tracked_pitch(voice), _int16(np.resize(backing, len(voice))))


def _summed(paths: list[Path]) -> Floats:
    stems = [load(path) for path in paths]
    total = np.zeros(max(map(len, stems)), np.float32)
    for stem in stems:
        total[: len(stem)] += stem
    return total


def _backings(sounds: Iterable[Floats | Ints]) -> list[Backing]:
    return [
        Backing(_int16(audio), _chroma(audio.astype(np.float32)))
        for audio in sounds
        if len(audio) > MIN_BACKING_SECONDS * SAMPLE_RATE
    ]


def _chroma(audio: Floats) -> Floats:
    """Each frame sums to 1."""
    hz = np.fft.rfftfreq(CHROMA_WINDOW, 1 / SAMPLE_RATE)
    bins = slice(*np.searchsorted(hz, (CHROMA_LOW_HZ, CHROMA_HIGH_HZ)))
    folding = np.eye(12, dtype=np.float32)[np.round(hz_to_midi(hz[bins])).astype(int) % 12]
    chroma = magnitudes(audio, CHROMA_WINDOW, CHROMA_HOP, bins) ** 2 @ folding
    return chroma / (chroma.sum(axis=1, keepdims=True) + 1e-12)


def _int16(audio: Floats | Ints) -> Ints:
    samples = audio.astype(np.float32)
    return (samples * (32000 / (np.abs(samples).max() + 1e-9))).astype(np.int16)
