"""How a piece is built: bars, their autosimilarity, sections and their labels."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from songsearch._transcribe.core.notes import Floats, Ints, Notes
from songsearch._transcribe.structure import labelling
from songsearch._transcribe.structure.bars import SPECTRUM, Barwise, autosimilarity, balanced
from songsearch._transcribe.structure.block_matching import boundaries

FEWEST_BARS = 12  # under which a piece is one section
PART_BARS = 400  # that are analysed at once, so that hours cost no more than their length

Compress = Callable[[Floats], Floats]  # (bars, steps, frequencies) to a row for each bar


@dataclass(frozen=True)
class Part:
    edges: Floats  # of its bars
    similarity: Floats
    cuts: Ints  # the bars at which its sections start, and the one after its last
    loudness: Floats  # of each bar


@dataclass(frozen=True)
class Found:
    start: float
    end: float
    label: str
    name: str
    preview: bool


def uncompressed(tensor: Floats) -> Floats:
    return tensor.reshape(len(tensor), -1)


def analyse_parts(
    bars: Barwise, edges: Floats, compress: Compress = uncompressed
) -> Iterator[Part]:
    while len(edges) > 1:
        is_last = len(edges) <= PART_BARS + 2 * FEWEST_BARS
        own = edges if is_last else edges[: PART_BARS + 1]
        tensor = bars.tensor(own)
        used = tensor.reshape(-1, tensor.shape[-1]).any(axis=0)
        if compress is uncompressed and not used.all():  # a score leaves most keys out
            tensor = tensor.compress(used | (np.arange(tensor.shape[-1]) == 0), axis=-1)
        is_short = len(tensor) < FEWEST_BARS or not used.any()
        if used.any():
            similarity = autosimilarity((uncompressed if is_short else compress)(balanced(tensor)))
        else:
            similarity = np.broadcast_to(np.float32(0), (len(tensor), len(tensor)))
        cuts = np.array([0, len(tensor)]) if is_short else boundaries(similarity, own)
        cuts = cuts if is_last or len(cuts) == 2 else cuts[:-1]  # the next part ends this section
        yield Part(own, similarity, cuts, tensor[:, :, SPECTRUM].mean(axis=(1, 2)))
        edges = edges[cuts[-1] :]


def find_sections(bars: Barwise, edges: Floats, sung: Notes) -> list[Found]:
    if len(edges) <= FEWEST_BARS:
        return [Found(0.0, round(float(edges[-1]), 3), "A", "A", True)]
    return label_sections(list(analyse_parts(bars, edges)), sung)


def label_sections(parts: list[Part], sung: Notes) -> list[Found]:
    """`sung` are the notes of the voice, which tell verses and choruses from other repeats."""
    rows: list[tuple[float, float, str, str]] = []
    merits, taken = [], 0
    for part in parts:
        alike, times = labelling.likeness(part.similarity, part.cuts), part.edges[part.cuts]
        labels = labelling.letters(alike, taken)
        taken += len({label.rstrip("'") for label in labels})
        loudness = np.add.reduceat(part.loudness[: part.cuts[-1]], part.cuts[:-1]) / np.diff(
            part.cuts
        )
        seconds = np.histogram(sung["onset"], times, weights=sung["offset"] - sung["onset"])[0]
        voiced = seconds / np.diff(times)
        names = labelling.names(labels, loudness, voiced)
        times = times.round(3).tolist()
        rows += zip(times, times[1:], labels, names, strict=False)
        # The preview is what most of the piece is like, and a chorus if there is one.
        np.fill_diagonal(alike, 0.1)
        typical = np.maximum(alike, 0) @ np.diff(part.cuts) * (loudness / (loudness.mean() + 1e-9))
        merits += [m * (1 + 9 * ("chorus" in name)) for m, name in zip(typical, names, strict=True)]
    preview = int(np.argmax(merits))
    return [Found(*row, preview=i == preview) for i, row in enumerate(rows)]
