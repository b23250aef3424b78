"""A score's metres, keys, bars, part names, spelling and lyrics, as the JSON that is stored."""

import json
from dataclasses import asdict
from typing import Any

from songsearch._transcribe.core.keys import KeySignature
from songsearch._transcribe.core.written import (
    LyricLine,
    Metre,
    PlayedBar,
    Respelling,
    Signs,
    SungSyllable,
    Written,
)

SIGN_TYPES = {name: type(default) for name, default in asdict(Signs()).items()}


def written_to_json(written: Written) -> bytes:
    """docs/storage.md describes the lists."""
    document = {
        "metres": [[time, *metre] for time, metre in written.metres.items()],
        "keys": [[time, *key] for time, key in written.keys.items()],
        "part_names": list(written.part_names.items()),
        "spellings": written.spellings,
        "lyrics": written.lyrics,
        "tempi": list(written.tempi.items()),
        "bars": written.bars,
        "signs": None if written.signs is None else list(map(_signs_entry, written.signs.items())),
    }
    return json.dumps(document, separators=(",", ":"), default=lambda value: value.item()).encode()


def written_from_json(data: bytes) -> Written:
    """Raises ValueError if it is damaged."""
    try:
        stored = json.loads(data)
        return Written(
            {float(time): Metre(int(top), int(unit)) for time, top, unit in stored["metres"]},
            {float(time): KeySignature(int(n), str(mode)) for time, n, mode in stored["keys"]},
            {int(instrument): str(name) for instrument, name in stored["part_names"]},
            [Respelling(float(time), *map(int, rest)) for time, *rest in stored["spellings"]],
            [_line(*line) for line in stored["lyrics"]],
            {float(time): float(tempo) for time, tempo in stored.get("tempi", [])},
            [PlayedBar(int(number), *map(float, rest)) for number, *rest in stored.get("bars", [])],
            None if stored.get("signs") is None else dict(map(_bar_signs, stored["signs"])),
        )
    except (KeyError, OverflowError, RecursionError, TypeError, ValueError) as error:
        raise ValueError("damaged features") from error


def _signs_entry(entry: tuple[int, Signs]) -> tuple[int, dict[str, Any]]:
    number, signs = entry
    values = {name: getattr(signs, name) for name in SIGN_TYPES}
    values["ending"] = sorted(signs.ending)
    return number, {name: value for name, value in values.items() if value}


def _bar_signs(entry: tuple[int, dict[str, Any]]) -> tuple[int, Signs]:
    number, values = entry
    signs = Signs(**{name: SIGN_TYPES[name](values[name]) for name in values})
    signs.ending = frozenset(map(int, signs.ending))
    return int(number), signs


def _line(syllables: list[tuple[float, str]], instrument: int, verse: int) -> LyricLine:
    sung = tuple(SungSyllable(float(time), str(text)) for time, text in syllables)
    return LyricLine(sung, int(instrument), int(verse))
