"""Sections: `python -m benchmarks.structure DATA WORK`.

The segmenter is fitted to the rendered songs, so each half is scored with weights from the other.
"""

import json
import time
from collections.abc import Callable
from functools import partial
from tempfile import TemporaryDirectory

import numpy as np
import soundfile

from benchmarks.harness import Bench
from songsearch import Library
from songsearch._transcribe.core.axes import HOP, KEYS, SAMPLE_RATE
from songsearch._transcribe.core.chroma import FINE_FRAMES, pooled
from songsearch._transcribe.core.notes import Floats
from songsearch._transcribe.features.chroma import CLASSES
from songsearch._transcribe.features.spectrogram import magnitudes
from songsearch._transcribe.io.sources import only_piece
from songsearch._transcribe.structure import labelling
from songsearch._transcribe.structure.bars import HeardBars, autosimilarity, balanced, uncompressed
from songsearch._transcribe.structure.block_matching import boundaries
from songsearch._transcribe.structure.compression import compressor
from songsearch._transcribe.structure.heard_boundaries import heard_start_probabilities
from songsearch._transcribe.structure.roles import CHORUS, bar_roles
from songsearch._transcribe.structure.sections import Found, find_sections
from songsearch.features.extraction import read_piece
from songsearch.tools.structure import METHODS
from training.data.labelled_songs import Song, band_songs, heard_bars, labelled_songs
from training.data.workspace import load, report, run_parts
from training.fitting.sections import chorus_weights, heard_weights

SLOW_EVERY = 10  # the autoencoders get every tenth song
NAME_STEP_SECONDS = 0.5
FFT_SAMPLES = 1024
MEL_BREAK_HZ = 700
LOG_COMPRESSION = 1000


def _cross_validated(songs: list[Song], similarities: list[Floats]) -> list[dict[str, float]]:
    return [heard_weights(songs[1 - fold :: 2], similarities[1 - fold :: 2]) for fold in (0, 1)]


def _report(name: str, rows: list[dict[str, float]]) -> None:
    report(name, **{key: [row[key] for row in rows] for key in rows[0]})


def _scored(
    song: Song, similar: Callable[[], Floats], weights: dict[str, float]
) -> dict[str, float]:
    started = time.process_time()
    starts = heard_start_probabilities(similarity := similar(), song.edges, song.cues, weights)
    cuts = boundaries(similarity, starts)
    labels = labelling.letters(labelling.section_similarity(similarity, cuts))
    spent = 1000 * (time.process_time() - started)
    return song.scores(song.edges[cuts], labels) | {"ms": spent}


def methods(bench: Bench) -> None:
    songs = labelled_songs(bench)
    every = songs + band_songs(bench)
    weights = _cross_validated(every, [song.similarity() for song in every])
    for method in METHODS:
        compress = compressor(method)
        is_slow = "autoencoder" in method
        if not is_slow:  # so that loading and compiling are not timed
            _scored(songs[0], partial(songs[0].similarity, compress), weights[0])
        rows = [
            _scored(songs[i], partial(songs[i].similarity, compress), weights[i % 2])
            for i in range(0, len(songs), SLOW_EVERY if is_slow else 1)
        ]
        _report(method, rows)
        if method == "none":
            _report("none, every tenth song", rows[::SLOW_EVERY])


def bands(bench: Bench) -> None:
    """The arrangements with markers: their boundaries, and choruses told from verses."""
    marked = band_songs(bench)
    every = marked + labelled_songs(bench)
    weights = _cross_validated(every, [song.similarity() for song in every])
    rows = [_scored(song, song.similarity, weights[i % 2]) for i, song in enumerate(marked)]
    choruses, right = [chorus_weights(marked[1 - fold :: 2]) for fold in (0, 1)], []
    for i, song in enumerate(marked):
        similarity, labels = song.similarity(), song.bar_labels()
        starts = heard_start_probabilities(similarity, song.edges, song.cues, weights[i % 2])
        roles = bar_roles(similarity, song.labelled_voice(), song.edges, starts, choruses[i % 2])
        if "chorus" in labels:
            right.append(np.mean(((roles == CHORUS) == (labels == "chorus"))[labels != "other"]))
    report("bands", F_at_3_s=[row["F_at_3_s"] for row in rows], chorus_or_verse=right)


def _names(sections: list[Found], seconds: Floats) -> list[str]:
    starts = [section.start for section in sections]
    return [sections[i - 1].name for i in np.searchsorted(starts, seconds, side="right")]


def encodings(bench: Bench) -> None:
    """covers80's odd files beside MP3 copies of them. The even ones chose the constants."""
    rows = []
    for path in sorted((bench.data / "covers80/recordings").iterdir())[1::2]:
        soundfile.write(
            copy := bench.folder("recoded") / f"{path.stem}.mp3", load(path), SAMPLE_RATE
        )
        first, second = (find_sections(*heard_bars(bench, file)) for file in (path, copy))
        seconds = np.arange(0, first[-1].end, NAME_STEP_SECONDS)
        pairs = list(zip(_names(first, seconds), _names(second, seconds), strict=True))
        choruses = {section.name for section in first if "chorus" in section.name}
        rows.append(
            {
                "same_name": float(np.mean([a == b for a, b in pairs])),
                "but_for_its_number": float(
                    np.mean([a.split()[-1] == b.split()[-1] for a, b in pairs])
                ),
                "with_a_chorus": len(choruses) > 0,
                "with_two": len(choruses) > 1,
            }
        )
    _report("two encodings", rows)


def features(bench: Bench) -> None:
    """Each with weights of its own."""
    songs = labelled_songs(bench)
    views: dict[str, Callable[[Song], Floats]] = {
        "log-mel": lambda song: HeardBars(_log_mel(song)).tensor(song.edges),
        "chroma": lambda song: song.bars.tensor(song.edges)[:, :, :1] ** 3 @ CLASSES,
        "note activations": lambda song: song.bars.tensor(song.edges)[:, :, 1:],
    }
    for name, view in views.items():
        similarities = [autosimilarity(uncompressed(balanced(view(song)))) for song in songs]
        weights = _cross_validated(songs, similarities)
        rows = [_scored(song, similarities[i].copy, weights[i % 2]) for i, song in enumerate(songs)]
        _report(name, [{key: row[key] for key in row if key != "ms"} for row in rows])


def _log_mel(song: Song) -> np.ndarray:
    mels = np.log1p(np.fft.rfftfreq(FFT_SAMPLES, 1 / SAMPLE_RATE) / MEL_BREAK_HZ)
    bank = np.maximum(1 - np.abs(mels[:, None] * (KEYS + 1) / mels[-1] - np.arange(1, KEYS + 1)), 0)
    level = pooled(
        magnitudes(load(song.audio), FFT_SAMPLES, HOP) @ bank.astype(np.float32), FINE_FRAMES
    )
    spectrogram = np.log1p(LOG_COMPRESSION * level / level.max()) / np.log1p(LOG_COMPRESSION)
    return np.repeat((255 * spectrogram).astype(np.uint8)[:, None], 3, axis=1)


def peer(bench: Bench) -> None:
    songs, files = labelled_songs(bench), []
    for song in songs:
        files.append(song.audio.with_suffix(".json"))
        files[-1].write_text(json.dumps({"audio": str(song.audio), "edges": song.edges.tolist()}))
    answers = bench.peer("as-seg", "cbm_sections.py", files)
    for kind in answers[0]:
        rows = [
            song.scores(np.array(answer[kind]["times"])) | {"ms": answer[kind]["ms"]}
            for song, answer in zip(songs, answers, strict=True)
        ]
        _report(f"as-seg, {kind}", rows)


def cost(bench: Bench) -> None:
    """What sections add to the time of `add`."""
    for name, step in (
        ("covers80/recordings", 20),
        ("hum-arrangements/catalogue", 10),
        ("hum-mirqbsh/catalogue", 5),
    ):
        spent = []
        for path in (paths := sorted((bench.data / name).iterdir())[::step]):
            read, middle = read_piece(path, only_piece(path)), time.process_time()
            assert read.bars
            find_sections(read.bars, read.edges)
            spent.append(time.process_time() - middle)
        with TemporaryDirectory() as folder, Library(f"{folder}/new.db", cache=folder) as library:
            library.add(paths[0])
            started = time.process_time()
            library.add(paths[1:], jobs=1)
            whole = time.process_time() - started
        report(
            name,
            ms_a_file=1000 * np.array(spent[1:]),
            extra=sum(spent[1:]) / (whole - sum(spent[1:])),
        )


if __name__ == "__main__":
    run_parts(Bench, methods, bands, encodings, features, peer, cost)
