"""Random drum parts."""

import numpy as np
from numpy.random import Generator

from songsearch._transcribe.core.notes import Floats, Notes, make_notes
from training.data.compose import choose

# General MIDI keys.
NO_DRUM = 0
KICK = 36
SIDE_STICK = 37
SNARE = 38
CLOSED_HAT = 42
PEDAL_HAT = 44
OPEN_HAT = 46
CRASH = 49
RIDE = 51
RIDE_BELL = 53
TAMBOURINE = 54
COWBELL = 56
TOMS = (41, 45, 48)
# Each is drawn from evenly, so a drum that is named twice is twice as likely.
TIMEKEEPERS = (
    *[CLOSED_HAT] * 9, OPEN_HAT, *[RIDE] * 4, RIDE_BELL, CRASH, TAMBOURINE, COWBELL, *[NO_DRUM] * 3
)  # fmt: skip
FILL_DRUMS = (SNARE, SNARE, *TOMS)
WHIMS = (*[NO_DRUM] * 3, KICK, SNARE, CLOSED_HAT, PEDAL_HAT, OPEN_HAT, *TOMS, RIDE)
STEPS_PER_BEAT_SHARES = {2: 0.3, 4: 0.7}
FAST_BEAT_SECONDS = 0.4  # a shorter beat has only two steps
LINEAR_CHANCE = 0.3  # that the hand which keeps time leaves for the snare
FILL_CHANCE = 0.25  # of a bar
CRASH_CHANCE = 0.2  # of a bar
KICK_CHANGE_CHANCE = 0.04  # of a step
LOOSENESS_SECONDS = 0.007
HIT_SECONDS = 0.1


def random_groove(
    beats: Floats, rng: Generator, *, bar_beats: int = 4, is_ternary: bool = False
) -> Notes:
    """A drummer over these beats: a pattern that varies, with ghost notes and fills."""
    is_slow = np.median(np.diff(beats)) > FAST_BEAT_SECONDS
    split = choose(STEPS_PER_BEAT_SHARES, rng) if is_slow else 2
    if is_ternary:
        split = 3
    steps = bar_beats * split
    ticks = np.arange(steps) % split
    on_beat = ticks == 0
    kick = rng.random(steps) < rng.uniform(0, 0.3)
    ghosts = rng.random(steps) < rng.uniform(0, 0.3)
    kick[0] = True
    if bar_beats == 4:
        kick[2 * split] = rng.random() < 0.7
    ghosts[0] = False
    if rng.random() < 0.2:
        kick |= on_beat
    snare = ghosts & (rng.random(steps) < 0.3)
    snare[split :: split if bar_beats == 3 else 2 * split] = rng.random() < 0.85
    jazz = on_beat | (np.arange(steps) % (2 * split) == 2 * split - 1)
    patterns = (ticks % 2 == 0, ticks >= 0, on_beat, ticks == split // 2, jazz)
    timekeeping = patterns[rng.choice((0, 0, 1, 1, 4, 4) if is_ternary else (0, 0, 0, 1, 1, 2, 3))]
    if rng.random() < LINEAR_CHANCE:
        timekeeping = timekeeping & ~snare
    keeper = rng.choice(TIMEKEEPERS)
    backbeat = choose({SNARE: 0.85, SIDE_STICK: 0.15}, rng)
    feathered = rng.random(steps) < rng.choice((0, 0.2))
    opens = (rng.random(steps) < 0.12) & (keeper == CLOSED_HAT)
    pedals = keeper != CLOSED_HAT and rng.random() < 0.4
    rows = []
    for step in range((len(beats) - 1) * split):
        at = step % steps
        if at == 0:
            fill_from = rng.integers(steps // 3, steps) if rng.random() < FILL_CHANCE else steps
        velocity_of_key = {}
        if kick[at] != (rng.random() < KICK_CHANGE_CHANCE):
            velocity_of_key[KICK] = 100
        elif feathered[at]:
            velocity_of_key[KICK] = 50
        if pedals and at % (2 * split) == split:
            velocity_of_key[PEDAL_HAT] = 70
        if at >= fill_from:
            velocity_of_key[rng.choice(FILL_DRUMS)] = 90
        else:
            if snare[at]:
                velocity_of_key[backbeat] = 105
            elif ghosts[at]:
                velocity_of_key[SNARE] = 45
            if at == 0 and rng.random() < CRASH_CHANCE:
                velocity_of_key[CRASH] = 90
            elif timekeeping[at]:
                velocity_of_key[OPEN_HAT if opens[at] else keeper] = 90 if on_beat[at] else 70
        rows += [(step / split, key, velocity) for key, velocity in velocity_of_key.items()]
    place, keys, velocity = np.array(rows).T
    # No pattern is sure, so that each drum has to be known by its sound.
    whims = rng.random(len(rows)) < rng.choice((0, 0.15, 0.4))
    keys[whims] = rng.choice(WHIMS, whims.sum())
    exact = np.interp(place, np.arange(len(beats)), beats)
    onset = np.maximum(exact + rng.normal(0, LOOSENESS_SECONDS, len(rows)), 0)
    velocity = np.clip(velocity + rng.normal(0, 10, len(rows)), 25, 127)
    notes = make_notes(onset, onset + HIT_SECONDS, keys, velocity=velocity, is_drum=True)
    return notes[notes["pitch"] != NO_DRUM]
