"""How often our ABC and MIDI readers agree with abc2midi and mido, and how fast they read.

    python -m benchmarks.abc_and_midi abc PATH...     .abc files, or pages with `abc: |` blocks
    python -m benchmarks.abc_and_midi midi PATH...

Folders are searched. With no path, `abc` reads music21's books. abc2midi is given each tune without
what it would turn into notes and we do not: chord symbols, ornaments, grace notes and directives.
"""

import argparse
import io
import re
import subprocess
import time
from collections import Counter, defaultdict, deque
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

import mido
import numpy as np

from songsearch._transcribe.core.errors import UnreadableError
from songsearch._transcribe.core.notes import Notes, make_notes
from songsearch._transcribe.io.abc_book import abc_tunes
from songsearch._transcribe.io.abc_notation import read_abc
from songsearch._transcribe.io.midi import read_midi
from songsearch._transcribe.io.text import decode_text

TOLERANCE_SECONDS = 0.03  # abc2midi starts notes a tick late, and we give each at least a tick
TEMPO_TOLERANCE = 0.0001
PEER_TIMEOUT_SECONDS = 10
PLAIN_PLAYING = "%%MIDI ratio 3 1\n%%MIDI chordattack 0\n"
EMBELLISHMENT = re.compile(r'(\[[A-Z]:[^\]]*\])|"[^"]*"|![^!\s|]*!|\{[^}|]*\}|[.~H-Wh-w]')


def mido_notes(data: bytes) -> Notes:
    """Notes of one key in one track end in the order that they began. One that never ends is 0."""
    file = mido.MidiFile(file=io.BytesIO(data), clip=True)
    messages = []
    for number, track in enumerate(file.tracks):
        ticks = np.cumsum([message.time for message in track]).tolist()
        messages += [(tick, number, message) for tick, message in zip(ticks, track, strict=True)]
    rows: list[list[float]] = []
    sounding: dict[tuple[int, int, int], deque[list[float]]] = defaultdict(deque)
    second, last_tick, tempo = 0.0, 0, mido.bpm2tempo(120)
    for tick, track, message in sorted(messages, key=lambda row: row[0]):
        second += mido.tick2second(tick - last_tick, file.ticks_per_beat, tempo)
        last_tick = tick
        if message.type == "set_tempo":
            tempo = message.tempo
        elif message.type == "note_on" and message.velocity:
            rows.append([second, 0, message.note])
            sounding[track, message.channel, message.note].append(rows[-1])
        elif message.type in ("note_on", "note_off") and (
            held := sounding[track, message.channel, message.note]
        ):
            held.popleft()[1] = second
    return make_notes(*np.array(rows).reshape(-1, 3).T)


def abc2midi_notes(tune: str, folder: Path) -> Notes | None:
    lines = []
    for line in tune.splitlines():
        if not re.match(r"[A-Za-z]:(?![|:])", line):
            lines.append(EMBELLISHMENT.sub(r"\1", line.partition("%")[0]))
        elif not line.startswith("R:"):  # it swings hornpipes
            lines.append(line)
    text = "\n".join(line for line in lines if line.strip())
    source, target = folder / "tune.abc", folder / "tune.mid"
    source.write_text(f"X:1\n{PLAIN_PLAYING}{text}\n", encoding="utf-8")
    target.unlink(missing_ok=True)
    command = ["abc2midi", str(source), "-o", str(target)]
    subprocess.run(command, capture_output=True, timeout=PEER_TIMEOUT_SECONDS, check=False)
    try:
        return mido_notes(target.read_bytes())
    except (OSError, EOFError):
        return None


def agree(ours: Notes, theirs: Notes, column: str) -> bool:
    """Whether each pitch has the same times in this column."""
    ours, theirs = (notes[np.lexsort((notes[column], notes["pitch"]))] for notes in (ours, theirs))
    if not np.array_equal(ours["pitch"], theirs["pitch"]):
        return False
    return bool(np.allclose(ours[column], theirs[column], TEMPO_TOLERANCE, TOLERANCE_SECONDS))


def written_tunes(path: Path) -> Iterator[tuple[str, str]]:
    """Each tune as it stands in the file, and as our reader takes it."""
    text = decode_text(path.read_bytes())
    if path.suffix == ".md":
        text = text.partition("abc: |")[2].partition("\n---")[0]
    text = "\n".join(line.strip() for line in text.splitlines())
    yield from zip(re.split(r"(?m)^X:.*\n", text)[1:], abc_tunes(text.encode()), strict=False)


def compare_abc(paths: list[Path], step: int) -> Iterator[tuple[str, str, float]]:
    """Each tune's name, its outcome, and the CPU seconds that we took."""
    tunes = [(path, i, *tune) for path in paths for i, tune in enumerate(written_tunes(path), 1)]
    with TemporaryDirectory() as folder:
        for path, place, written, ours in tunes[::step]:
            start = time.process_time()
            notes = read_abc(ours).notes
            seconds = time.process_time() - start
            theirs = abc2midi_notes(written, Path(folder))
            if theirs is None:
                outcome = "the peer refuses"
            elif agree(notes, theirs, "onset"):
                outcome = "same"
            elif np.array_equal(np.sort(notes["pitch"]), np.sort(theirs["pitch"])):
                outcome = "other times"
            else:
                outcome = "other pitches" if len(notes) == len(theirs) else "other number of notes"
            yield f"{path}:{place}", outcome, seconds


def compare_midi(paths: list[Path], step: int) -> Iterator[tuple[str, str, float]]:
    """Each file's name, its outcome, and the CPU seconds that we took."""
    for path in paths[::step]:
        data, start = path.read_bytes(), time.process_time()
        try:
            notes = read_midi(data).notes
        except UnreadableError:
            yield str(path), "we refuse", 0
            continue
        seconds = time.process_time() - start
        try:
            theirs = mido_notes(data)
        except Exception:  # mido raises many kinds of error
            yield str(path), "the peer refuses", seconds
            continue
        if not agree(notes, theirs, "onset"):
            outcome = "other notes"
        elif theirs["offset"].all():
            outcome = "same" if agree(notes, theirs, "offset") else "other ends"
        else:
            outcome = "same onsets; the peer leaves notes unended"
        yield str(path), outcome, seconds


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("format", choices=["abc", "midi"])
    parser.add_argument("paths", nargs="*", type=Path)
    parser.add_argument("--step", type=int, default=1, help="take every nth tune or file")
    parser.add_argument("--list", action="store_true", help="name each one that differs")
    options = parser.parse_args()
    is_abc = options.format == "abc"
    suffixes = (".abc", ".md") if is_abc else (".mid", ".kar")
    music21 = find_spec("music21")
    for root in options.paths or [Path(str(music21 and music21.origin)).with_name("corpus")]:
        paths = [path for path in (root, *sorted(root.rglob("*"))) if path.suffix in suffixes]
        results = list((compare_abc if is_abc else compare_midi)(paths, options.step))
        for name, outcome, _ in results if options.list else ():
            if outcome != "same":
                print(f"{outcome}\t{name}")
        seconds = sum(seconds for _, _, seconds in results)
        print(f"{root}: {len(results)} read in {seconds:.1f} CPU seconds")
        for outcome, count in Counter(outcome for _, outcome, _ in results).most_common():
            print(f"  {count:6} {count / len(results):6.1%}  {outcome}")


if __name__ == "__main__":
    main()
