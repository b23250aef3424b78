"""Notes and instruments from the onsets-and-frames network, joined with the lead melody."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from songsearch._transcribe.core import chroma
from songsearch._transcribe.core.axes import FRAME_RATE, KEYS, LOWEST_PITCH
from songsearch._transcribe.core.chunks import Chunk, chunks
from songsearch._transcribe.core.instruments import FAMILIES, VOICE
from songsearch._transcribe.core.notes import Floats, Ints, Notes, make_notes
from songsearch._transcribe.features.chroma import chroma_views
from songsearch._transcribe.features.spectrogram import spectrogram_blocks
from songsearch._transcribe.models.heads import FIRST_FAMILY, FRAME, LEAD, OFFSET, ONSET, VELOCITY
from songsearch._transcribe.models.manifests import manifest
from songsearch._transcribe.models.runtime import peak_offsets, peaks, run_network, sigmoid
from songsearch._transcribe.pitch.instrument_labels import assign_families
from songsearch._transcribe.pitch.lead import LeadListener
from songsearch._transcribe.pitch.lead_notes import lead_notes, singers_melody
from songsearch._transcribe.pitch.voice_part import lead_program, with_voice_part
from songsearch._transcribe.rhythm.drums_and_beats import RhythmListener, reduced

WINDOW = 512  # frames
MARGIN = 32  # frames: the network's reach
THRESHOLDS = manifest("pitched")["thresholds"]  # a probability for each head
SHORTEST_NOTE = 2  # frames
SLIDE_SEMITONES = 2  # keys this near the strongest are the same voice
TIMBRE_FRAMES = np.arange(1, 9)  # after the onset: where a note's instrument is read
# The lead network says what is sung, so the last family, the voice, is no choice here.
PROGRAMS = np.array([family.program for family in FAMILIES[:-1]])
INSTRUMENT_HEADS = slice(FIRST_FAMILY, FIRST_FAMILY + len(PROGRAMS))

START = np.dtype(
    [("frame", "i4"), ("key", "i4"), ("late", "f4"), ("velocity", "f4"),
     ("family", "f4", len(PROGRAMS))]
)  # fmt: skip
STOP = np.dtype([("frame", "i4"), ("key", "i4")])


@dataclass(frozen=True)
class Pitched:
    """What the pitched network hears."""

    notes: Notes
    accompaniment: float  # how much sounds besides the strongest note, as a share of it
    duration: float
    chroma: Floats
    activity: NDArray[np.uint8]  # as structure.bars.HeardBars takes it


@dataclass(frozen=True)
class Polyphony(Pitched):
    """What the pitched and the lead network hear together. The voice's `notes` are the lead's."""

    lead: Notes  # the melody; its program is the voice's where it is sung
    salience: Floats  # see core/salience.py; at FRAME_RATE

    @classmethod
    def of(cls, pitched: Pitched, salience: Floats) -> "Polyphony":
        lead = lead_notes(singers_melody(salience))
        is_played = lead["program"] != VOICE.program
        lead["program"][is_played] = lead_program(pitched.notes, lead[is_played])
        joined = replace(pitched, notes=with_voice_part(pitched.notes, lead))
        return cls(**vars(joined), lead=lead, salience=salience)

    @property
    def singing(self) -> Notes:
        return self.lead[self.lead["program"] == VOICE.program]

    @property
    def main_program(self) -> int:
        sounding = self.notes["offset"] - self.notes["onset"]
        return int(np.bincount(self.notes["program"], sounding, minlength=1).argmax())


class _Decoded(NamedTuple):
    """What is kept of a window, or of several laid end to end."""

    starts: Notes  # START records
    stops: Notes  # STOP records
    frames: Ints  # how many it has
    crowding: Floats
    fine_chroma: Floats
    activity: NDArray[np.uint8]


def transcribe_polyphony(
    blocks: Iterable[Floats], rhythm: RhythmListener | None = None
) -> Polyphony:
    """Onsets-and-frames transcription of a stream of mono samples at SAMPLE_RATE.

    `rhythm` listens in on the spectrogram. Only events and coarse activations are kept, so length
    costs little memory.
    """
    lead = LeadListener()
    spectrograms = lead.tap(spectrogram_blocks(blocks))
    pitched = hear_pitched(rhythm.tap(spectrograms) if rhythm else spectrograms)
    return Polyphony.of(pitched, lead.salience())


def hear_pitched(spectrograms: Iterable[Floats]) -> Pitched:
    """The pitched network alone, on a stream of spectrogram blocks."""
    windows = chunks(spectrograms, WINDOW, MARGIN)
    return decode((window, window_logits(window)) for window in windows)


def window_logits(window: Chunk) -> Floats:
    """Shape (HEADS, frames, KEYS), for a window of the spectrogram with its margins."""
    return run_network("pitched", window.data, WINDOW + 2 * MARGIN)[..., :KEYS]


def decode(windows: Iterable[tuple[Chunk, Floats]]) -> Pitched:
    """Notes from the logits of consecutive windows, by the manifest's thresholds."""
    decoded = [_read_window(window, logits) for window, logits in windows]
    whole = _Decoded(*map(np.concatenate, zip(*decoded, strict=True)))
    frames = int(whole.frames.sum())
    top, rest = whole.crowding.sum(axis=0).tolist()
    return Pitched(
        notes=_notes(whole.starts, whole.stops, frames),
        accompaniment=rest / max(top, 1),
        duration=frames / FRAME_RATE,
        chroma=chroma.pooled(whole.fine_chroma, chroma.POOLED),
        activity=whole.activity,
    )


def _read_window(window: Chunk, logits: Floats) -> _Decoded:
    onset, frame, offset, lead = (sigmoid(logits[head]) for head in (ONSET, FRAME, OFFSET, LEAD))
    origin, core = window.start - MARGIN, slice(MARGIN, MARGIN + window.length)

    # Only the onset head may start a note.
    struck = peaks(onset, THRESHOLDS["onset"])
    t, key = np.nonzero(struck[core])
    t += MARGIN
    starts = np.zeros(len(t), START)
    starts["frame"], starts["key"] = t + origin, key
    starts["late"] = peak_offsets(onset[t - 1, key], onset[t, key], onset[t + 1, key])
    starts["velocity"] = sigmoid(logits[VELOCITY, t, key])
    timbre = logits[INSTRUMENT_HEADS, t[:, None] + TIMBRE_FRAMES, key[:, None]]
    starts["family"] = timbre.mean(axis=2).T

    quiet = frame < THRESHOLDS["frame"]
    ended = (quiet & ~np.roll(quiet, 1, axis=0)) | peaks(offset, THRESHOLDS["offset"])
    end, end_key = np.nonzero(ended[core])
    brief = quiet[t + SHORTEST_NOTE + 1, key]
    stops = np.zeros(len(end) + brief.sum(), STOP)
    stops["frame"] = np.concatenate([end + MARGIN, t[brief] + SHORTEST_NOTE + 1]) + origin
    stops["key"] = np.concatenate([end_key, key[brief]])
    spectrum = reduced(window.data)[:, :KEYS, 0]
    spectrum, sounding, melody, attacks = (
        chroma.pooled(roll[core], chroma.FINE_FRAMES) for roll in (spectrum, frame, lead, onset)
    )
    activity = np.stack([spectrum, np.sqrt(attacks), melody], axis=1)
    return _Decoded(
        starts=starts,
        stops=stops,
        frames=np.array([window.length]),
        crowding=_crowding(frame[core]),
        fine_chroma=chroma_views(sounding, melody, attacks).astype(np.float16),
        activity=np.rint(255 * activity.clip(0, 1)).astype(np.uint8),
    )


def _crowding(frame: Floats) -> Floats:
    """One row: how much the strongest notes sound in all, and how much the others."""
    sounding = np.where(frame > THRESHOLDS["frame"], frame, 0)
    apart = np.abs(np.arange(KEYS) - sounding.argmax(axis=1)[:, None]) > SLIDE_SEMITONES
    return np.array([[sounding.max(axis=1).sum(), np.where(apart, sounding, 0).sum()]])


def _notes(starts: Notes, stops: Notes, frames: int) -> Notes:
    """End each note at its key's next stop or start."""
    line = frames + MARGIN  # keys are laid end to end, so that one search serves them all

    def place(events: Notes) -> Ints:
        return events["key"].astype(np.int64) * line + events["frame"]

    ends = np.sort(np.concatenate([place(starts), place(stops), np.arange(1, KEYS + 1) * line - 1]))
    end = ends[np.searchsorted(ends, place(starts) + SHORTEST_NOTE, side="right")] % line
    onset = np.maximum(starts["frame"] + starts["late"].astype(float), 0) / FRAME_RATE
    family = assign_families(starts["family"], onset, starts["key"])
    return make_notes(
        onset,
        np.minimum(end, frames + 1) / FRAME_RATE,
        starts["key"] + LOWEST_PITCH,
        velocity=np.clip(np.round(starts["velocity"] * 127), 1, 127),
        instrument=np.unique(family, return_inverse=True)[1],
        program=PROGRAMS[family],
    )
