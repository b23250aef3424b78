"""Sections on rendered POP909: `python -m benchmarks.structure DATA WORK`.

The segmenter is fitted to these songs, so each half is scored with weights from the other.
"""

import json
import time
from collections.abc import Callable
from functools import partial
from tempfile import TemporaryDirectory

import numpy as np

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
from songsearch._transcribe.structure.sections import find_sections
from songsearch.features.extraction import read_piece
from songsearch.tools.structure import METHODS
from training.data.labelled_songs import Song, labelled_songs
from training.data.workspace import load, report, run_parts
from training.fitting.sections import fitted_weights

SLOW_EVERY = 10  # the autoencoders get every tenth song
FFT_SAMPLES = 1024
MEL_BREAK_HZ = 700
LOG_COMPRESSION = 1000


def _cross_validated(songs: list[Song], similarities: list[Floats]) -> list[dict[str, float]]:
    return [fitted_weights(songs[1 - fold :: 2], similarities[1 - fold :: 2]) for fold in (0, 1)]


def _report(name: str, rows: list[dict[str, float]]) -> None:
    report(name, **{key: [row[key] for row in rows] for key in rows[0]})


def _scored(
    song: Song, similar: Callable[[], Floats], weights: dict[str, float]
) -> dict[str, float]:
    started = time.process_time()
    cuts = boundaries(similarity := similar(), song.edges, weights)
    labels = labelling.letters(labelling.section_similarity(similarity, cuts))
    spent = 1000 * (time.process_time() - started)
    return song.scores(song.edges[cuts], labels) | {"ms": spent}


def methods(bench: Bench) -> None:
    songs = labelled_songs(bench)
    weights = _cross_validated(songs, [song.similarity() for song in songs])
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
            find_sections(read.bars, read.edges, read.sung)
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
    run_parts(Bench, methods, features, peer, cost)
