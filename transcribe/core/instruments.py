"""The instrument families and drums that the networks tell apart, and General MIDI's names.

The members of FAMILIES and DRUMS are training labels, so changing them needs new networks.
"""

from typing import NamedTuple


class Family(NamedTuple):
    name: str
    program: int  # the General MIDI program that stands for it in output
    members: tuple[int, ...]


FAMILIES = (
    Family("piano", 0, (0, 1, 2, 3, 4, 5, 6, 7)),
    Family("mallets", 11, (8, 9, 10, 11, 12, 13, 108, 114)),
    Family("organ", 19, (16, 17, 18, 19, 20, 21, 22, 23)),
    Family("guitar", 25, (15, 24, 25, 26, 27, 28, 29, 30, 45, 46, 104, 105, 106, 107)),
    Family("bass", 33, (32, 33, 34, 35, 36, 37, 38, 39)),
    Family("strings", 40, (40, 41, 42, 43, 44, 48, 49, 110)),
    Family("brass", 56, (56, 57, 58, 59, 60, 61)),
    Family("saxophone", 65, (64, 65, 66, 67)),
    Family("double reed", 70, (68, 69, 70, 111)),
    Family("clarinet", 71, (71,)),
    Family("flute", 73, (72, 73, 74, 75, 77, 78, 79)),
    Family("synth", 81, (50, 51, 62, 63, 80, 81, 82, 84, 87, 88, 89, 90)),
    Family("voice", 53, (52, 53, 54, 85)),
)
FAMILY_OF_PROGRAM = {program: i for i, family in enumerate(FAMILIES) for program in family.members}
VOICE = FAMILIES[-1]


class Drum(NamedTuple):
    name: str
    key: int  # the General MIDI key that stands for it in output
    members: tuple[int, ...]


DRUMS = (
    Drum("kick", 36, (35, 36)),
    Drum("snare", 38, (38, 40)),
    Drum("hihat", 42, (42, 44, 46)),
    Drum("tom", 45, (41, 43, 45, 47, 48, 50)),
    Drum("cymbal", 49, (49, 51, 52, 53, 55, 57, 59)),
)
DRUM_OF_KEY = {key: i for i, drum in enumerate(DRUMS) for key in drum.members}
# The parts of a transcription: one a family, then these. A played lead follows a sung one.
DRUM_PART = len(FAMILIES)
LEAD_PART = DRUM_PART + 1

DRUM_CHANNEL = 9  # from 0
PITCHED_CHANNELS = [channel for channel in range(16) if channel != DRUM_CHANNEL]
# What General MIDI 2 adds below and above the first standard's keys, 35 to 81.
EXTENDED_DRUM_NAMES = {
    27: "high Q",
    28: "slap",
    29: "scratch push",
    30: "scratch pull",
    31: "sticks",
    32: "square click",
    33: "metronome click",
    34: "metronome bell",
    82: "shaker",
    83: "jingle bell",
    84: "bell tree",
    85: "castanets",
    86: "mute surdo",
    87: "open surdo",
}


def program_name(program: int) -> str:
    """General MIDI's name for a program, 0 to 127, in lower case."""
    from pretty_midi import program_to_instrument_name  # slow to import, and only exports need it

    return str(program_to_instrument_name(program)).lower()


def family_name(program: int) -> str:
    """The name of a program's family, or its General MIDI name if it is in none."""
    if program in FAMILY_OF_PROGRAM:
        return FAMILIES[FAMILY_OF_PROGRAM[program]].name
    return program_name(program)


def drum_key_name(key: int) -> str:
    """General MIDI's name for a drum key, 0 to 127; like "drum 100" for one that it leaves out."""
    from pretty_midi import note_number_to_drum_name

    return note_number_to_drum_name(key).lower() or EXTENDED_DRUM_NAMES.get(key, f"drum {key}")


def drum_name(key: int) -> str:
    """The name of a key's kind among DRUMS, or its General MIDI name if it is of none."""
    return DRUMS[DRUM_OF_KEY[key]].name if key in DRUM_OF_KEY else drum_key_name(key)
