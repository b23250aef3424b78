"""Decode a lead salience into notes, or into an f0 track."""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from songsearch._transcribe.core.axes import FRAME_RATE
from songsearch._transcribe.core.chroma import pooled
from songsearch._transcribe.core.chunks import chunks
from songsearch._transcribe.core.instruments import LEAD_PART, VOICE
from songsearch._transcribe.core.notes import (
    Bools,
    Floats,
    Ints,
    Notes,
    make_notes,
    midi_to_hz,
    tuning_of,
)
from songsearch._transcribe.core.salience import (
    LEAD_KEYS,
    LOWEST_LEAD_PITCH,
    PITCH,
    PLAYED,
    SUNG,
    lead_weights,
)
from songsearch._transcribe.core.viterbi import cheapest_path
from songsearch._transcribe.models.manifests import manifest

# "rest" weighs the probability of no melody against a key's. A change of key costs
# "new_note_nats", and "leap_nats" for each semitone. "sung" is the probability from which a note
# is a voice's, and "voiced" that from which a frame of the f0 has a melody. A note whose
# probability falls to the share "dip" and rises again is two notes. Singers approach a note
# from below: by "flat_semitones" on average, and by a lower note of up to "scoop_frames".
THRESHOLDS = manifest("lead")["thresholds"]
WINDOW_FRAMES = 60 * FRAME_RATE  # that are decoded at once, in one tuning
MARGIN_FRAMES = 2 * FRAME_RATE
STEP_FRAMES = 2  # fine enough for the path, and twice as fast
SHORTEST_NOTE_FRAMES = 4
REST = LEAD_KEYS  # the state after the keys
MAX_LEAP_SEMITONES = 12  # a wider one costs no more
REST_CHANGE_SHARE = 0.7  # of a new note's cost, to enter or leave a rest
PROBABILITY_FLOOR = 0.01
IN_TUNE_SEMITONES = 0.3  # beyond which a pitch also counts for the neighbouring key
NOTE_SEMITONES = 1.0  # from its key, within which a candidate belongs to a note
MAX_TUNING_SEMITONES = 0.49
BREATH_FRAMES = 2 * FRAME_RATE  # each way: between a singer's phrases no instrument takes the lead
# Of the melody within that reach: up to the first share what is played is a fill, and from the
# second it is the lead, or a timbre that the network is unsure of.
PLAYED_SHARES = (0.25, 0.5)
SUNG_REACH_NOTES = 3  # each way, which have a say in whether a note is sung
PLAYED_REACH_NOTES = 20  # and which may speak against it
DIP_FRAMES = 4  # each way, within which a held pitch that fades and returns is two notes
MAX_SCOOP_SEMITONES = 3.5
MIN_VELOCITY = 40
F0_FLOOR = 1e-4
F0_LEAP_NATS = 0.6  # for each semitone
VOICING_REACH_FRAMES = 1


class NoteDecoding(NamedTuple):
    """How readily a salience is cut into notes; see THRESHOLDS."""

    new_note_nats: float
    rest: float
    scoop_frames: float


def singers_melody(salience: Floats) -> Floats:
    """The salience without what instruments play while a singer draws breath."""
    sung, played = (
        _running_mean(salience[..., kind].sum(axis=1), BREATH_FRAMES) for kind in (SUNG, PLAYED)
    )
    melody = salience.copy()
    played_share = played / (sung + played + F0_FLOOR)
    melody[..., PLAYED] *= np.interp(played_share, PLAYED_SHARES, (0, 1))[:, None]
    return melody


def lead_notes(salience: Floats, decoding: NoteDecoding | None = None) -> Notes:
    """Notes with unrounded pitch, from a salience at FRAME_RATE, by Viterbi decoding over keys.

    Those that are sung get the voice's program.
    """
    decoding = decoding or NoteDecoding(*(THRESHOLDS[name] for name in NoteDecoding._fields))
    paths = [np.zeros(0, np.float32)]
    for window in chunks([salience], WINDOW_FRAMES, MARGIN_FRAMES):
        paths.append(_key_path(window.data, decoding))
    keys = np.concatenate(paths)
    if np.isnan(keys).all():
        return make_notes()
    away = salience[..., PITCH] - keys[:, None]
    is_near = np.abs(away) < NOTE_SEMITONES
    sung = salience[..., SUNG].sum(axis=1, where=is_near)
    weights = np.where(is_near, lead_weights(salience), 0)
    chance, detuning = weights.sum(axis=1), (weights * away).sum(axis=1, where=is_near)

    is_start = (np.diff(np.nan_to_num(keys).round(), prepend=-1) != 0) | _dips(chance)
    starts = _without_scoops(
        np.flatnonzero(is_start), keys, sung > chance / 2, decoding.scoop_frames
    )
    lengths = np.diff(starts, append=len(keys))
    keys = keys[starts + lengths - 1]
    kept = ~np.isnan(keys) & (lengths >= SHORTEST_NOTE_FRAMES)
    total, sung, detuning = (np.add.reduceat(x, starts)[kept] for x in (chance, sung, detuning))
    starts, lengths, keys = starts[kept], lengths[kept], keys[kept]
    pitch = keys + detuning / (total + PROBABILITY_FLOOR)
    is_sung = _are_sung(sung - THRESHOLDS["sung"] * total)
    key = keys.round()
    return make_notes(
        starts / FRAME_RATE,
        (starts + lengths) / FRAME_RATE,
        key + (pitch - key).clip(-MAX_TUNING_SEMITONES, MAX_TUNING_SEMITONES),
        velocity=MIN_VELOCITY + (127 - MIN_VELOCITY) * np.minimum(total / lengths, 1),
        instrument=np.where(is_sung, LEAD_PART, LEAD_PART + 1),
        program=np.where(is_sung, VOICE.program, 0),
    )


def _are_sung(votes: Floats) -> Bools:
    """One note is too little to judge by, and a few are in music that is otherwise played."""
    nearby = _running_mean(votes, SUNG_REACH_NOTES)
    return nearby + np.minimum(2 * _running_mean(votes, PLAYED_REACH_NOTES), 0) > 0


def _key_path(salience: Floats, decoding: NoteDecoding) -> Floats:
    """For each frame within the margins: the pitch of its key as tuned here, or NaN in a rest."""
    pitches, weights = salience[..., PITCH], lead_weights(salience)
    tuning = tuning_of(pitches, weights)
    by_key = pooled(_by_key(pitches - tuning + THRESHOLDS["flat_semitones"], weights), STEP_FRAMES)
    silence = decoding.rest * np.maximum(1 - by_key.sum(axis=1), 0)
    costs = -np.log(np.column_stack([by_key, silence]) + PROBABILITY_FLOOR)
    core = slice(MARGIN_FRAMES, len(salience) - MARGIN_FRAMES)
    # Only keys that are ever heard need a state, which makes the path several times faster.
    states = np.append(np.flatnonzero(by_key.max(axis=0) > 2 * PROBABILITY_FLOOR), REST)
    leaps = np.minimum(np.abs(states[:, None] - states), MAX_LEAP_SEMITONES)
    moves = (decoding.new_note_nats + THRESHOLDS["leap_nats"] * leaps).astype(np.float32)
    moves[-1] = moves[:, -1] = REST_CHANGE_SHARE * decoding.new_note_nats
    np.fill_diagonal(moves, 0)
    path = np.repeat(states[cheapest_path(costs[:, states], moves)[1]], STEP_FRAMES)[core]
    return np.where(path == REST, np.nan, path + LOWEST_LEAD_PITCH + tuning).astype(np.float32)


def _by_key(pitches: Floats, weights: Floats) -> Floats:
    """Shape (frames, LEAD_KEYS). A pitch between two keys counts for both."""
    place = np.clip(pitches - LOWEST_LEAD_PITCH, 0, LEAD_KEYS - 1.001)
    lower = place.astype(int)
    upper_share = np.interp(place - lower, (IN_TUNE_SEMITONES, 1 - IN_TUNE_SEMITONES), (0, 1))
    cells, size = lower + LEAD_KEYS * np.arange(len(place))[:, None], len(place) * LEAD_KEYS
    sums = np.bincount(cells.ravel(), (weights * (1 - upper_share)).ravel(), size)
    sums += np.bincount(cells.ravel() + 1, (weights * upper_share).ravel(), size)
    return sums.reshape(-1, LEAD_KEYS).astype(np.float32)


def _without_scoops(starts: Ints, keys: Floats, is_sung: Bools, longest: float) -> Ints:
    """A short sung note that leads straight up into a longer one is the start of that one."""
    lengths, rises = np.diff(starts, append=len(keys)), np.diff(keys[starts])
    is_scoop = (lengths[:-1] <= longest) & (lengths[1:] > lengths[:-1]) & (rises > 0)
    is_scoop &= rises < MAX_SCOOP_SEMITONES
    is_scoop &= is_sung[(starts + lengths // 2)[1:]]
    return starts[np.append(True, ~is_scoop)]


def _dips(chance: Floats) -> Bools:
    """Where a note's probability is at its lowest between two rises, as at a consonant."""
    around = sliding_window_view(np.pad(chance, DIP_FRAMES), 2 * DIP_FRAMES + 1)
    before, after = around[:, :DIP_FRAMES].max(axis=1), around[:, DIP_FRAMES + 1 :].max(axis=1)
    is_lowest = around.argmin(axis=1) == DIP_FRAMES
    return is_lowest & (chance < THRESHOLDS["dip"] * np.minimum(before, after))


def lead_f0(salience: Floats) -> Floats:
    """Hertz for each frame: the smoothest path through the candidates.

    Where there is no melody it is negative, the best guess if there were one, as MIREX has it.
    """
    if not len(salience):
        return np.zeros(0)
    pitches, weights = salience[..., PITCH], lead_weights(salience)

    def leaps(frame: int) -> Floats:
        semitones = np.abs(pitches[frame + 1, :, None] - pitches[frame])
        return F0_LEAP_NATS * np.minimum(semitones, MAX_LEAP_SEMITONES)

    path: Ints = cheapest_path(-np.log(weights + F0_FLOOR), leaps)[1]
    hertz = midi_to_hz(pitches[np.arange(len(path)), path])
    is_voiced = _running_mean(weights.sum(axis=1), VOICING_REACH_FRAMES) > THRESHOLDS["voiced"]
    return np.where(is_voiced, hertz, -hertz)


def _running_mean(values: Floats, reach: int) -> Floats:
    """Over `reach` values each way, with zeros beyond the ends."""
    sums = np.cumsum(np.pad(values, (reach + 1, reach)), dtype=float)
    return (sums[2 * reach + 1 :] - sums[: len(values)]) / (2 * reach + 1)
