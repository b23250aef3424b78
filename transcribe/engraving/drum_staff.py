"""Where each General MIDI drum stands on a five-line percussion staff."""

from typing import NamedTuple


class DrumHead(NamedTuple):
    letter: str  # as if the clef were a treble clef
    octave: int
    shape: str = "normal"  # MusicXML's notehead


KEYS_OF_HEAD = {
    DrumHead("F", 4): (35, 36),  # kicks
    DrumHead("C", 5): (38, 40),  # snares
    DrumHead("C", 5, "x"): (31, 37),  # sticks, side stick
    DrumHead("C", 5, "slash"): (28, 39),  # slap, hand clap
    DrumHead("G", 5, "x"): (42,),  # closed hi-hat
    DrumHead("G", 5, "circle-x"): (46,),  # open hi-hat
    DrumHead("D", 4, "x"): (44,),  # pedal hi-hat
    DrumHead("A", 4): (41, 43),  # floor toms
    DrumHead("D", 5): (45, 47),  # low toms
    DrumHead("E", 5): (48, 50),  # high toms
    DrumHead("A", 5, "x"): (49, 57),  # crashes
    DrumHead("B", 5, "x"): (52, 55),  # china, splash
    DrumHead("F", 5, "x"): (51, 59),  # rides
    DrumHead("F", 5, "diamond"): (53,),  # ride bell
    DrumHead("E", 5, "triangle"): (56, 67, 68),  # cowbell, agogos
    DrumHead("B", 4, "triangle"): (75, 76, 77, 85),  # claves, wood blocks, castanets
    DrumHead("A", 5, "triangle"): (80, 81, 83, 84),  # triangles, bells
    DrumHead("E", 5, "x"): (54, 69, 70, 82),  # tambourine, cabasa, maracas, shaker
    DrumHead("B", 4): (60, 62, 63, 65),  # high bongo, congas and timbale
    DrumHead("G", 4): (61, 64, 66, 86, 87),  # the low ones, surdos
}
HEAD_OF_KEY = {key: head for head, keys in KEYS_OF_HEAD.items() for key in keys}
OTHER_HEAD = DrumHead("B", 4, "diamond")


def drum_head(key: int) -> DrumHead:
    return HEAD_OF_KEY.get(key, OTHER_HEAD)
