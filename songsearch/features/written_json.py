"""A score's metres, keys, part names, spelling and lyrics, as the JSON that is stored."""

import json

from songsearch._transcribe.core.written import (
    KeySignature,
    LyricLine,
    Metre,
    Respelling,
    SungSyllable,
    Written,
)


def written_to_json(written: Written) -> bytes:
    """docs/storage.md describes the lists."""
    document = {
        "metres": [[time, *metre] for time, metre in written.metres.items()],
        "keys": [[time, *key] for time, key in written.keys.items()],
        "part_names": list(written.part_names.items()),
        "spellings": written.spellings,
        "lyrics": written.lyrics,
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
        )
    except (KeyError, OverflowError, RecursionError, TypeError, ValueError) as error:
        raise ValueError("damaged features") from error


def _line(syllables: list[tuple[float, str]], instrument: int, verse: int) -> LyricLine:
    sung = tuple(SungSyllable(float(time), str(text)) for time, text in syllables)
    return LyricLine(sung, int(instrument), int(verse))
