"""The lead melody of a mix: the smoothest path through the network's likeliest keys."""

import numpy as np

from songsearch._transcribe.core.axes import FRAME_RATE, KEYS, LOWEST_PITCH
from songsearch._transcribe.core.instruments import FAMILIES, LEAD_PART, VOICE
from songsearch._transcribe.core.notes import Bools, Floats, Notes, make_notes
from songsearch._transcribe.core.viterbi import cheapest_path
from songsearch._transcribe.features.spectrogram import BINS, BINS_PER_SEMITONE
from songsearch._transcribe.models.heads import FIRST_FAMILY
from songsearch._transcribe.models.manifests import manifest

# "lead_rest" and "sung_rest" are probabilities under which a frame is better left silent. A change
# of key costs "new_note_nats", and "leap_nats" for each semitone.
THRESHOLDS = manifest("pitched")["thresholds"]
SHORTEST_NOTE = 5  # frames
LOWEST, HIGHEST = 19, 79  # keys
HARMONIC_BINS = np.array([0, 36, 57, 72])
NEARBY_BINS = np.arange(-2, 3)
LEAD_FRAME = np.dtype(
    [("key", "i1"), ("struck", "?"), ("tuning", "f2"), ("chance", "f2"),
     ("voice", "f2"), ("family", "u1")]
)  # fmt: skip

_keys = np.arange(HIGHEST - LOWEST + 1)  # the last state is silence


def follow_lead(lead: Floats, struck: Bools, logits: Floats, spectrogram: Floats) -> Notes:
    """A LEAD_FRAME for each frame of a window, twice: for any lead, and for the singing alone.

    A solo or a riff may take the lead from a singer, who is still what people hum.
    """
    families = np.exp(logits[FIRST_FAMILY:].clip(-30, 30))
    families /= families.sum(axis=0)
    played = _follow(lead, THRESHOLDS["lead_rest"], struck, families, spectrogram)
    sung = _follow(lead * families[-1], THRESHOLDS["sung_rest"], struck, families, spectrogram)
    return np.stack([played, sung], axis=1)


def _follow(
    lead: Floats, rest: float, struck: Bools, families: Floats, spectrogram: Floats
) -> Notes:
    """The key is -1 in a rest."""
    new_note, leap = THRESHOLDS["new_note_nats"], THRESHOLDS["leap_nats"]
    leaps = np.minimum(np.abs(_keys[:, None] - _keys), 12)
    moves = (new_note * (leaps > 0) + leap * leaps).astype(np.float32)
    moves[-1, :-1] = moves[:-1, -1] = new_note + 2 * leap
    chances = np.column_stack([lead[:, LOWEST:HIGHEST], np.full(len(lead), rest, np.float32)])
    # Two frames a step are fine enough, and twice as fast.
    costs = np.add.reduceat(-np.log(chances + 0.005), np.arange(0, len(lead), 2))
    path = np.repeat(cheapest_path(costs, moves)[1], 2)[: len(lead)]
    t, key = np.arange(len(lead)), np.minimum(path + LOWEST, KEYS - 1)

    frames = np.zeros(len(lead), LEAD_FRAME)
    frames["key"] = np.where(path == _keys[-1], -1, key)
    frames["struck"], frames["chance"] = struck[t, key], lead[t, key]
    frames["voice"], frames["family"] = families[-1, t, key], families[:-1, t, key].argmax(axis=0)
    # The keys are semitones; the spectral peaks around the harmonics say how far off the tone is.
    centres = BINS_PER_SEMITONE * key[:, None, None] + 1 + HARMONIC_BINS[:, None]
    bins = np.minimum(centres + NEARBY_BINS, BINS - 1)
    weights = (spectrogram.reshape(len(lead), BINS, -1)[t[:, None, None], bins, -1] ** 6).sum(
        axis=1
    )
    frames["tuning"] = weights @ NEARBY_BINS / (weights.sum(axis=1) + 1e-9) / BINS_PER_SEMITONE
    return frames


def lead_notes(frames: Notes) -> Notes:
    """Their program is the voice's where they are sung."""
    edges = np.flatnonzero((np.diff(frames["key"], prepend=-2) != 0) | frames["struck"])
    lengths = np.diff(edges, append=len(frames))
    # A scrap is the start of the note after it.
    edges = edges[np.append(True, lengths[:-1] >= SHORTEST_NOTE)]
    lengths = np.diff(edges, append=len(frames))
    key = frames["key"][edges + lengths - 1]
    kept = (key >= 0) & (lengths >= SHORTEST_NOTE)
    tuning, chance, sung = (
        (np.add.reduceat(frames[name].astype(np.float32), edges) / lengths)[kept]
        for name in ("tuning", "chance", "voice")
    )
    # One note is too little to judge by: its neighbours have a say.
    sung = np.convolve(np.pad(sung - 0.4, 10), np.hanning(21), "valid")[: len(sung)] > 0
    played = np.bincount(frames["family"][frames["key"] >= 0], minlength=1).argmax()
    return make_notes(
        edges[kept] / FRAME_RATE,
        (edges + lengths)[kept] / FRAME_RATE,
        key[kept] + LOWEST_PITCH + tuning.clip(-0.49, 0.49),
        velocity=40 + 87 * chance,
        instrument=LEAD_PART + ~sung,
        program=np.where(sung, VOICE.program, FAMILIES[played].program),
    )
