"""MusicXML, kern and MEI against other readers: `python -m benchmarks.readers DATA WORK`.

DATA holds checkouts of the repositories in SETS. Two notes agree if they have the same pitch and
start at the same place. Each file that differs is listed in WORK/differences.txt.
"""

import base64
import io
import json
import time
import warnings
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures.process import BrokenProcessPool
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from xml.etree import ElementTree

import mido
import music21
import verovio
from loky import get_reusable_executor
from music21.musicxml.m21ToXml import GeneralObjectExporter

from benchmarks.add_rate import add_rate
from benchmarks.harness import Bench
from songsearch._transcribe.core.errors import UnreadableError
from songsearch._transcribe.core.written import DEFAULT_QUARTERS_A_MINUTE, Signs
from songsearch._transcribe.io.abc_book import abc_tunes
from songsearch._transcribe.io.abc_notation import read_abc
from songsearch._transcribe.io.formats import score_format
from songsearch._transcribe.io.midi_writer import save_midi
from songsearch._transcribe.io.notation import written_score
from songsearch._transcribe.io.performance import play
from songsearch._transcribe.io.xml_files import unpack_mxl
from training.data.workspace import report, run_parts

CORPUS = Path(music21.__file__).parent / "corpus"
SETS = {
    "musicxmlTestSuite": "xmlFiles/*",
    "bach-370-chorales": "kern/*.krn",
    "chopin-mazurkas": "kern/*.krn",
    "sample-encodings": "MEI_5.1/Music/Complete_examples/*.mei",
}
CORPUS_SAMPLE_FILES = 60
MAX_FILE_BYTES = 250_000  # the peers are slow
MAX_CORPUS_FILE_BYTES = 60_000
PEER_IDLE_SECONDS = 300
SPEED_FILES = 65
GRID_A_QUARTER = 24
MEI = "http://www.music-encoding.org/ns/mei"
ORNAMENTS = {f"{{{MEI}}}{tag}" for tag in ("arpeg", "trill", "mordent", "turn", "graceGrp")}

Onsets = list[tuple[float, int]]  # each note's place in quarter notes, and its pitch
Reader = Callable[[Path, bool], Onsets]  # of a file, with or without its repeats


def by_songsearch(path: Path, repeats: bool) -> Onsets:
    score = written_score(path.read_bytes(), score_format(path) or "")
    for bar in (bar for part in score.parts for bar in part.bars):
        bar.tempi = {}
        if not repeats:
            bar.signs = Signs()
    notes = play(score).notes
    notes = notes[~notes["is_drum"]]
    quarters = notes["onset"] * DEFAULT_QUARTERS_A_MINUTE / 60
    return list(zip(quarters.tolist(), notes["pitch"].astype(int).tolist(), strict=True))


def by_music21(path: Path, repeats: bool) -> Onsets:
    with warnings.catch_warnings(action="ignore"):
        score = music21.converter.parse(path, forceSource=True, storePickle=False)
        if repeats:
            score = score.expandRepeats()
        score.toSoundingPitch(inPlace=True)
    return [
        (float(chord.offset), note.pitch.midi)
        for chord in score.flatten().notes
        if chord.quarterLength and not isinstance(chord, music21.harmony.Harmony)
        for note in getattr(chord, "notes", [chord])
        if note.pitches and (note.tie is None or note.tie.type in ("start", "let-ring"))
    ]


def _is_left_out(element: ElementTree.Element) -> bool:
    return element.tag in ORNAMENTS or "grace" in element.attrib


def by_verovio(path: Path, repeats: bool) -> Onsets:
    """From its MIDI, without the grace notes and ornaments that it would play."""
    verovio.enableLog(verovio.LOG_OFF)
    toolkit = verovio.toolkit()
    toolkit.setOptions({"breaks": "none", "mdivAll": True, "expandNever": True})
    if repeats and path.suffix == ".krn":  # Humdrum's own tool follows the expansion list
        loaded = toolkit.loadData(path.read_text("latin-1") + "\n!!!filter: thru\n")
    else:
        loaded = toolkit.loadFile(str(path))
    if not loaded:
        raise UnreadableError("Verovio cannot read it")
    root = ElementTree.fromstring(toolkit.getMEI())
    for parent in root.iter():
        parent[:] = [child for child in parent if not _is_left_out(child)]
        if parent.tag.endswith("bTrem"):
            parent.tag = f"{{{MEI}}}beam"
    expands = repeats and path.suffix != ".krn"
    ElementTree.register_namespace("", MEI)
    toolkit = verovio.toolkit()
    toolkit.setOptions({"breaks": "none", "mdivAll": True, "expandNever": not expands})
    toolkit.loadData(ElementTree.tostring(root, encoding="unicode"))
    midi = mido.MidiFile(file=io.BytesIO(base64.b64decode(toolkit.renderToMIDI())), clip=True)
    onsets = []
    for track in midi.tracks:
        tick = 0
        for message in track:
            tick += message.time
            if message.type == "note_on" and message.velocity:
                onsets.append((tick / midi.ticks_per_beat, message.note))
    return onsets


def _attempt(reader: Reader, path: Path, repeats: bool) -> Onsets | None:
    try:
        return reader(path, repeats)
    except Exception:  # the peers raise every kind of error
        return None


def peer_reading(bench: Bench, reader: Reader, path: Path, repeats: bool) -> Onsets | None:
    """In another process, which may crash; None if it fails. It is kept for the next run."""
    kept = bench.folder(reader.__name__) / f"{path.parent.name}-{path.name}-{repeats}.json"
    if not kept.exists():
        try:
            onsets = (
                get_reusable_executor(1, timeout=PEER_IDLE_SECONDS)
                .submit(_attempt, reader, path, repeats)
                .result()
            )
        except BrokenProcessPool:
            onsets = None
        kept.write_text(json.dumps(onsets))
    return json.loads(kept.read_text()) or None


def on_grid(onsets: Onsets) -> Counter[tuple[int, int]]:
    """Voices in unison count once, since readers merge them in different ways."""
    return Counter({(round(place * GRID_A_QUARTER + 0.01), pitch) for place, pitch in onsets})


def file_sets(bench: Bench) -> Iterator[tuple[str, list[Path]]]:
    for name, pattern in SETS.items():
        paths = sorted((bench.data / name).glob(pattern))
        yield name, [path for path in paths if path.stat().st_size < MAX_FILE_BYTES]
    for name, patterns in {"MusicXML": ("*.mxl", "*xml"), "kern": ("*.krn",)}.items():
        paths = sorted(path for pattern in patterns for path in CORPUS.rglob(pattern))
        paths = [path for path in paths if path.stat().st_size < MAX_CORPUS_FILE_BYTES]
        yield f"music21's {name}", paths[:: len(paths) // CORPUS_SAMPLE_FILES]


def agreement(bench: Bench) -> None:
    with (bench.work / "differences.txt").open("w", buffering=1) as log:
        for name, paths in file_sets(bench):
            is_xml = "musicxml" in name.lower()
            for reader in (by_verovio, by_music21) if is_xml else (by_verovio,):
                for repeats in (False, True):
                    label = f"{name}, {reader.__name__}, {'played' if repeats else 'written'}"
                    differences = _compare(bench, label, reader, paths, repeats)
                    log.writelines(f"{label}: {line}\n" for line in differences)


def _compare(
    bench: Bench, label: str, reader: Reader, paths: list[Path], repeats: bool
) -> Iterator[str]:
    scores = []
    for path in paths:
        ours = on_grid(_attempt(by_songsearch, path, repeats) or [])
        if not (reading := peer_reading(bench, reader, path, repeats)):
            continue
        theirs = on_grid(reading)
        scores.append(2 * (ours & theirs).total() / (ours.total() + theirs.total()))
        if ours != theirs:
            first = min((ours - theirs) + (theirs - ours))[0] / GRID_A_QUARTER
            counts = f"{ours.total()} notes against {theirs.total()}"
            yield f"{path} F1 {scores[-1]:.3f}, {counts}, from quarter {first:g}"
    identical = sum(score == 1 for score in scores)
    report(f"{label}: {identical} of {len(scores)} files identical", mean_F1=scores)


def top_part(data: bytes) -> bytes:
    root = ElementTree.fromstring(data)
    for parent, tag in ((root, "part"), (root.findall("part-list")[0], "score-part")):
        for other in parent.findall(tag)[1:] + parent.findall("part-group"):
            parent.remove(other)
    return bytes(ElementTree.tostring(root))


def top_spine(data: bytes) -> bytes:
    return b"\n".join(line.split(b"\t")[-1] for line in data.splitlines())


def chorales(bench: Bench) -> dict[str, list[bytes]]:
    """Bach's chorales, and their sopranos alone: about 50 notes, mostly without repeats."""
    archives = sorted(CORPUS.glob("bach/*.mxl"))[::2][:SPEED_FILES]
    spines = sorted((bench.data / "bach-370-chorales").glob("kern/*.krn"))[:SPEED_FILES]
    musicxml = [unpack_mxl(path.read_bytes()) for path in archives]
    kern = [path.read_bytes() for path in spines]
    return {
        "musicxml-sopranos": list(map(top_part, musicxml)),
        "musicxml-chorales": musicxml,
        "kern-sopranos": list(map(top_spine, kern)),
        "kern-chorales": kern,
    }


def as_midi(abc: Path) -> bytes:
    with TemporaryDirectory() as folder:
        save_midi(read_abc(abc_tunes(abc.read_bytes())[0]), Path(folder, "tune.mid"))
        return Path(folder, "tune.mid").read_bytes()


def fiddle_tunes() -> dict[str, list[bytes]]:
    """Ryan's reels and jigs in three formats: about 16 bars, each half repeated."""
    paths = sorted(CORPUS.glob("ryansMammoth/*.abc"))
    files = defaultdict(list)
    for path in paths[:: len(paths) // SPEED_FILES][:SPEED_FILES]:
        tune = music21.converter.parse(path, forceSource=True, storePickle=False)
        files["abc-fiddle-tunes"].append(path.read_bytes())
        files["musicxml-fiddle-tunes"].append(GeneralObjectExporter(tune).parse())
        files["midi-fiddle-tunes"].append(as_midi(path))
    return files


def speed(bench: Bench) -> None:
    """The files stay in WORK/speed, where add_rate.py can time another release on them."""
    for name, scores in (chorales(bench) | fiddle_tunes()).items():
        folder = bench.folder("speed") / name
        folder.mkdir(exist_ok=True)
        for number, data in enumerate(scores):
            (folder / f"{number:03}").write_bytes(data)
        report(name, added_a_second=add_rate(folder))


def verovio_midi(toolkit: verovio.toolkit, path: Path) -> str:
    toolkit.loadFile(str(path))
    return str(toolkit.renderToMIDI())


def reading_speed(bench: Bench) -> None:
    """From a file to its notes, by each reader's shortest way."""
    verovio.enableLog(verovio.LOG_OFF)
    toolkit = verovio.toolkit()
    toolkit.setOptions({"breaks": "none"})
    readers: dict[str, Callable[[Path], object]] = {
        "songsearch": partial(by_songsearch, repeats=True),
        "Verovio": partial(verovio_midi, toolkit),
        "music21": partial(music21.converter.parse, forceSource=True, storePickle=False),
    }
    for name, scores in chorales(bench).items():
        suffix = ".krn" if name.startswith("kern") else ".musicxml"
        paths = [bench.folder(name) / f"{number}{suffix}" for number in range(len(scores))]
        for path, data in zip(paths, scores, strict=True):
            path.write_bytes(data)
        rates = {}
        for reader, read in readers.items():
            read(paths[0])
            start = time.process_time()
            for path in paths:
                read(path)
            rates[reader] = len(paths) / (time.process_time() - start)
        report(f"{name}, read a second", **rates)


if __name__ == "__main__":
    run_parts(Bench, agreement, speed, reading_speed)
