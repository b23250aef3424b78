"""Which bars of a song are its choruses, verses and bridges, and what each section is called.

Roles are decoded over all bars at once (Viterbi), so that a doubtful boundary changes no name.
"""

import json
from collections import Counter
from itertools import pairwise
from pathlib import Path

import numpy as np

from songsearch._transcribe.core.notes import Floats, Ints
from songsearch._transcribe.core.viterbi import cheapest_path
from songsearch._transcribe.structure.cues import Cues, standardised

FILE = Path(__file__).with_name("chorus_weights.json")  # training/fitting/sections.py writes it
WEIGHTS: dict[str, float] = json.loads(FILE.read_text(encoding="utf-8"))
ROLES = ("intro", "verse", "chorus", "instrumental", "outro", "bridge")
INTRO, VERSE, CHORUS, INSTRUMENTAL, OUTRO, BRIDGE = range(len(ROLES))
ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth")
STRIPE_BARS = 2  # each way, over which two bars' surroundings must be alike
REPEAT_SIMILARITY = 0.15  # from which a bar counts as a repeat, and the more the higher
SURE_REPEAT = 0.2  # above that
OWN_WEIGHT = 0.5  # of a bar's own cues, beside those of its repeats
POOLING_ROUNDS = 2
MAX_DEVIATIONS = 2  # of a cue: a silent ending must not set its scale
OPENING_SHARE = 0.09  # of all that is sung
MIN_SONG_SECONDS = 60  # a shorter piece is an excerpt
SUNG_SONG_SHARE = 0.08  # of the time with a voice, from which a piece is a song
BREATH_SECONDS = 7  # each way, over which the voice is averaged
MAX_SUNG = 3  # a voice that is heard says more than one that is not
SUNG_SHARE = 0.15  # of the song's usual share of voice, from which a bar has words
CHORUS_THRESHOLD = -0.1  # standard deviations above the mean evidence of the sung bars
UNREPEATED = 1.0  # standard deviations against a bar that never comes again
MAX_EVIDENCE = 1.5
# For each second.
VOICE_NATS = 0.8
CHORUS_NATS = 0.6  # and each standard deviation of the evidence
INSTRUMENTAL_NATS = 0.2
# For a change of role: at a sure boundary, and for each nat of doubt about it.
CHANGE_NATS = 2.0
DOUBT_NATS = 1.0
MIN_BOUNDARY_PROBABILITY = 0.01
BRIDGE_SIMILARITY = 0.2  # to earlier verses, as a share of the song's usual repeat


def repeat_weights(similarity: Floats) -> Floats:
    """Shape (bars, bars): how surely two bars are the same place in a passage that recurs."""
    count, padded = len(similarity), np.pad(similarity, STRIPE_BARS)
    width = 2 * STRIPE_BARS + 1
    stripes = np.mean([padded[i:, i:][:count, :count] for i in range(width)], axis=0)
    is_near = np.abs(np.arange(count)[:, None] - np.arange(count)) < width - 1
    return np.where(is_near, 0, np.maximum(stripes - REPEAT_SIMILARITY, 0))


def chorus_features(repeats: Floats, cues: Cues) -> dict[str, Floats]:
    """For each bar, by name. Each is pooled over the bar's repeats.

    A chorus is loud and comes often. It is seldom the first thing sung, and often the last.
    """
    own = np.eye(len(repeats))
    sureness = np.minimum(repeats / SURE_REPEAT, 1)
    pooling = sureness + OWN_WEIGHT * own
    pooling = np.linalg.matrix_power(pooling / pooling.sum(axis=1, keepdims=True), POOLING_ROUNDS)
    sung_so_far = np.cumsum(cues.voice) / (cues.voice.sum() + 1e-6)
    sung_copies = np.maximum(sureness, own) * (cues.voice > 0)
    features = {
        "loudness": _detrended(np.clip(cues.loudness, *np.quantile(cues.loudness, (0.1, 0.95)))),
        "drums": _detrended(np.sqrt(cues.hits).sum(axis=1)),
        "height": cues.melody_height,
        "repeats": np.sqrt(repeats.sum(axis=1)),
        "opening": (sung_copies * np.exp(-sung_so_far / OPENING_SHARE)).max(axis=1),
        "closing": (sung_copies * np.exp((sung_so_far - 1) / OPENING_SHARE)).max(axis=1),
    }
    return {
        name: pooling @ standardised(values).clip(-MAX_DEVIATIONS, MAX_DEVIATIONS)
        for name, values in features.items()
    }


def _detrended(cue: Floats) -> Floats:
    """Songs grow, so that a last verse may be louder than a first chorus."""
    place = np.linspace(-1, 1, len(cue))
    return cue - place * (place @ cue) / (place @ place)


def bar_roles(
    similarity: Floats,
    cues: Cues,
    edges: Floats,
    boundary: Floats,
    chorus_weights: dict[str, float] = WEIGHTS,
) -> Ints | None:
    """Each bar's number in ROLES, or None if this is no song.

    `edges` are the bars' seconds, and `boundary` is the probability that a section starts at each.
    """
    seconds = np.diff(edges)
    if (
        seconds.sum() < MIN_SONG_SECONDS
        or np.average(cues.voice, weights=seconds) < SUNG_SONG_SHARE
    ):
        return None
    usual_voice = (cues.voice**2).sum() / cues.voice.sum()
    is_near = np.abs(edges[:-1, None] - edges[:-1]) < BREATH_SECONDS
    voice = (cues.voice + is_near @ cues.voice / is_near.sum(axis=1)) / 2
    sung = np.minimum(voice / usual_voice / SUNG_SHARE - 1, MAX_SUNG)
    repeats = repeat_weights(similarity)
    features = chorus_features(repeats, cues)
    evidence = np.sum([weight * features[name] for name, weight in chorus_weights.items()], axis=0)
    weights = np.minimum(sung + 1, 1) / np.minimum(sung + 1, 1).sum()
    evidence -= weights @ evidence
    evidence = evidence / np.sqrt(weights @ evidence**2 + 1e-6) - CHORUS_THRESHOLD
    best_repeat = repeats.max(axis=1)
    evidence -= UNREPEATED * np.maximum(1 - 2 * best_repeat / (best_repeat.mean() + 1e-6), 0)
    costs = np.zeros((len(seconds), BRIDGE))
    costs[:, [INTRO, INSTRUMENTAL, OUTRO]] = VOICE_NATS * sung[:, None]
    costs[:, INSTRUMENTAL] += INSTRUMENTAL_NATS
    costs[:, CHORUS] = -CHORUS_NATS * evidence.clip(-MAX_EVIDENCE, MAX_EVIDENCE)
    # An instrumental may play the chorus.
    costs[:, [INTRO, INSTRUMENTAL, OUTRO]] += np.minimum(costs[:, [CHORUS]], 0)
    costs *= seconds[:, None]
    costs[0, [INSTRUMENTAL, OUTRO]] = costs[-1, [INTRO, INSTRUMENTAL]] = np.inf
    changes = 1 - np.eye(BRIDGE)  # to, from
    changes[INTRO, 1:] = changes[:OUTRO, OUTRO] = np.inf
    changes[INSTRUMENTAL, INTRO] = changes[OUTRO, INSTRUMENTAL] = np.inf
    nats = CHANGE_NATS - DOUBT_NATS * np.log(boundary.clip(MIN_BOUNDARY_PROBABILITY, 1))
    _, roles = cheapest_path(costs, lambda bar: changes * nats[bar + 1])
    return _with_bridges(roles, repeats)


def _with_bridges(roles: Ints, repeats: Floats) -> Ints:
    """A verse that follows a verse and a chorus, and is like nothing before it, is a bridge."""
    for first, last in pairwise([*np.flatnonzero(np.diff(roles, prepend=-1)), len(roles)]):
        if roles[first] == VERSE and {VERSE, CHORUS} <= set(roles[:first].tolist()):
            earlier = repeats[first:last, :first][:, roles[:first] == VERSE]
            if earlier.max(axis=1).mean() < BRIDGE_SIMILARITY * repeats.max(axis=1).mean():
                roles[first:last] = BRIDGE
    return roles


def role_names(roles: Ints) -> list[str]:
    """Like "second chorus", for sections with these roles. A chorus in two halves is one."""
    kinds = [ROLES[role] for role in roles]
    numbers, seen, last = [], Counter[str](), ""
    for kind in kinds:
        if kind != last:
            seen[last := kind] += 1
        numbers.append(seen[kind])
    return [
        _numbered(kind, number) if kind in ("verse", "chorus") else kind
        for kind, number in zip(kinds, numbers, strict=True)
    ]


def letter_names(labels: list[str]) -> list[str]:
    """Like "second B", for music without a voice."""
    kinds = [label.rstrip("'") for label in labels]
    return [
        _numbered(kind, kinds[: at + 1].count(kind)) if kinds.count(kind) > 1 else kind
        for at, kind in enumerate(kinds)
    ]


def _numbered(kind: str, number: int) -> str:
    return f"{ORDINALS[number - 1]} {kind}" if number <= len(ORDINALS) else f"{kind} no. {number}"
