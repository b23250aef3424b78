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
LOWEST_KEY = 19
HIGHEST_KEY = 79
MAX_LEAP_SEMITONES = 12  # a wider one costs no more
REST_LEAP_SEMITONES = 2  # entering or leaving a rest costs as much as this leap
PROBABILITY_FLOOR = 0.005
STEP_FRAMES = 2  # fine enough for the path, and twice as fast
MAX_FAMILY_LOGIT = 30
PEAK_SHARPNESS = 6  # the power of the spectrogram that weighs bins in a note's tuning
MAX_TUNING_SEMITONES = 0.49
SUNG_PROBABILITY = 0.4  # of the voice, smoothed over so many notes each way:
SUNG_REACH_NOTES = 10
MIN_VELOCITY = 40
HARMONIC_BINS = np.array([0, 36, 57, 72])
NEARBY_BINS = np.arange(-2, 3)
LEAD_FRAME = np.dtype(
    [("key", "i1"), ("struck", "?"), ("tuning", "f2"), ("chance", "f2"),
     ("voice", "f2"), ("family", "u1")]
)  # fmt: skip

_keys = np.arange(HIGHEST_KEY - LOWEST_KEY + 1)  # the last state is silence


def follow_lead(lead: Floats, struck: Bools, logits: Floats, spectrogram: Floats) -> Notes:
    """A LEAD_FRAME for each frame of a window, twice: for any lead, and for the singing alone.

    A solo or a riff may take the lead from a singer, who is still what people hum.
    """
    families = np.exp(logits[FIRST_FAMILY:].clip(-MAX_FAMILY_LOGIT, MAX_FAMILY_LOGIT))
    families /= families.sum(axis=0)
    played = _follow(lead, THRESHOLDS["lead_rest"], struck, families, spectrogram)
    sung = _follow(lead * families[-1], THRESHOLDS["sung_rest"], struck, families, spectrogram)
    return np.stack([played, sung], axis=1)


def _follow(
    lead: Floats, rest: float, struck: Bools, families: Floats, spectrogram: Floats
) -> Notes:
    """Viterbi decoding over the keys and a rest, in which the key is -1."""
    new_note, leap = THRESHOLDS["new_note_nats"], THRESHOLDS["leap_nats"]
    leaps = np.minimum(np.abs(_keys[:, None] - _keys), MAX_LEAP_SEMITONES)
    moves = np.where(leaps > 0, new_note + leap * leaps, 0).astype(np.float32)
    moves[-1, :-1] = moves[:-1, -1] = new_note + REST_LEAP_SEMITONES * leap
    chances = np.column_stack(
        [lead[:, LOWEST_KEY:HIGHEST_KEY], np.full(len(lead), rest, np.float32)]
    )
    costs = np.add.reduceat(
        -np.log(chances + PROBABILITY_FLOOR), np.arange(0, len(lead), STEP_FRAMES)
    )
    _, steps = cheapest_path(costs, moves)
    path = np.repeat(steps, STEP_FRAMES)[: len(lead)]
    t, key = np.arange(len(lead)), np.minimum(path + LOWEST_KEY, KEYS - 1)

    frames = np.zeros(len(lead), LEAD_FRAME)
    frames["key"] = np.where(path == _keys[-1], -1, key)
    frames["struck"], frames["chance"] = struck[t, key], lead[t, key]
    frames["voice"], frames["family"] = families[-1, t, key], families[:-1, t, key].argmax(axis=0)
    # The keys are semitones; the spectral peaks around the harmonics say how far off the tone is.
    centres = BINS_PER_SEMITONE * key[:, None, None] + 1 + HARMONIC_BINS[:, None]
    bins = np.minimum(centres + NEARBY_BINS, BINS - 1)
    levels = spectrogram.reshape(len(lead), BINS, -1)[t[:, None, None], bins, -1]
    weights = (levels**PEAK_SHARPNESS).sum(axis=1)
    frames["tuning"] = weights @ NEARBY_BINS / (weights.sum(axis=1) + 1e-9) / BINS_PER_SEMITONE
    return frames


def lead_notes(frames: Notes) -> Notes:
    """Notes from a LEAD_FRAME for each frame. Their program is the voice's where they are sung."""
    edges = np.flatnonzero((np.diff(frames["key"], prepend=-2) != 0) | frames["struck"])
    lengths = np.diff(edges, append=len(frames))
    # A scrap is the start of the note after it.
    edges = edges[np.append(True, lengths[:-1] >= SHORTEST_NOTE)]
    lengths = np.diff(edges, append=len(frames))
    key = frames["key"][edges + lengths - 1]
    kept = (key >= 0) & (lengths >= SHORTEST_NOTE)
    tuning, chance, voice = (
        (np.add.reduceat(frames[name].astype(np.float32), edges) / lengths)[kept]
        for name in ("tuning", "chance", "voice")
    )
    # One note is too little to judge by: its neighbours have a say.
    votes = np.pad(voice - SUNG_PROBABILITY, SUNG_REACH_NOTES)
    sung = np.convolve(votes, np.hanning(2 * SUNG_REACH_NOTES + 1), "valid")[: len(voice)] > 0
    played = np.bincount(frames["family"][frames["key"] >= 0], minlength=1).argmax()
    return make_notes(
        edges[kept] / FRAME_RATE,
        (edges + lengths)[kept] / FRAME_RATE,
        key[kept] + LOWEST_PITCH + tuning.clip(-MAX_TUNING_SEMITONES, MAX_TUNING_SEMITONES),
        velocity=MIN_VELOCITY + (127 - MIN_VELOCITY) * chance,
        instrument=np.where(sung, LEAD_PART, LEAD_PART + 1),
        program=np.where(sung, VOICE.program, FAMILIES[played].program),
    )
