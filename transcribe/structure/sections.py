"""How a piece is built: bars, their autosimilarity, sections and their labels."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from songsearch._transcribe.core.notes import Floats, Ints, Notes
from songsearch._transcribe.structure import labelling
from songsearch._transcribe.structure.bars import (
    SPECTRUM,
    Barwise,
    Compress,
    autosimilarity,
    balanced,
    uncompressed,
)
from songsearch._transcribe.structure.block_matching import boundaries

MIN_BARS = 12  # under which a piece is one section
PART_BARS = 400  # that are analysed at once, so that hours cost no more than their length
# What makes a section the preview, beside its loudness and its similarity to the others.
PREVIEW_SELF_SIMILARITY = 0.1
PREVIEW_CHORUS_FACTOR = 10


@dataclass(frozen=True)
class Part:
    """Up to about PART_BARS bars, analysed together."""

    edges: Floats  # of its bars, in seconds
    similarity: Floats  # (bars, bars)
    cuts: Ints  # the bars at which its sections start, and the one after its last
    loudness: Floats  # of each bar


@dataclass(frozen=True)
class Found:
    """A section. Its times are seconds."""

    start: float
    end: float
    label: str
    name: str
    preview: bool


def analyse_parts(
    bars: Barwise, edges: Floats, compress: Compress = uncompressed
) -> Iterator[Part]:
    """Segment the bars between `edges`, in seconds, a part at a time."""
    while len(edges) > 1:
        is_last = len(edges) <= PART_BARS + 2 * MIN_BARS
        own = edges if is_last else edges[: PART_BARS + 1]
        tensor = bars.tensor(own)
        used = tensor.reshape(-1, tensor.shape[-1]).any(axis=0)
        if compress is uncompressed and not used.all():  # a score leaves most keys out
            tensor = tensor.compress(used | (np.arange(tensor.shape[-1]) == 0), axis=-1)
        is_short = len(tensor) < MIN_BARS or not used.any()
        if used.any():
            similarity = autosimilarity((uncompressed if is_short else compress)(balanced(tensor)))
        else:
            similarity = np.broadcast_to(np.float32(0), (len(tensor), len(tensor)))
        cuts = np.array([0, len(tensor)]) if is_short else boundaries(similarity, own)
        cuts = cuts if is_last or len(cuts) == 2 else cuts[:-1]  # the next part ends this section
        yield Part(own, similarity, cuts, tensor[:, :, SPECTRUM].mean(axis=(1, 2)))
        edges = edges[cuts[-1] :]


def find_sections(bars: Barwise, edges: Floats, sung: Notes) -> list[Found]:
    """Labelled sections that cover the bars between `edges`, in seconds."""
    if len(edges) <= MIN_BARS:
        return [Found(0.0, round(float(edges[-1]), 3), label="A", name="A", preview=True)]
    return label_sections(list(analyse_parts(bars, edges)), sung)


def label_sections(parts: list[Part], sung: Notes) -> list[Found]:
    """`sung` are the notes of the voice, which tell verses and choruses from other repeats."""
    sections: list[Found] = []
    merits: list[float] = []
    letters_taken = 0
    for part in parts:
        similarity = labelling.section_similarity(part.similarity, part.cuts)
        labels = labelling.letters(similarity, letters_taken)
        letters_taken += len({label.rstrip("'") for label in labels})
        sizes = np.diff(part.cuts)
        loudness = np.add.reduceat(part.loudness[: part.cuts[-1]], part.cuts[:-1]) / sizes
        times = part.edges[part.cuts]
        names = labelling.names(labels, loudness, _sung_shares(sung, times))
        rounded = times.round(3).tolist()
        for start, end, label, name in zip(rounded, rounded[1:], labels, names, strict=False):
            sections.append(Found(start, end, label, name, preview=False))
        merits.extend(_preview_merits(similarity, sizes, loudness, names))
    preview = int(np.argmax(merits))
    sections[preview] = replace(sections[preview], preview=True)
    return sections


def _sung_shares(sung: Notes, times: Floats) -> Floats:
    """Of the time between each two `times`, how much has a voice."""
    if not len(sung):
        return np.zeros(len(times) - 1)
    seconds, _ = np.histogram(sung["onset"], times, weights=sung["offset"] - sung["onset"])
    return seconds / np.diff(times)


def _preview_merits(similarity: Floats, sizes: Ints, loudness: Floats, names: list[str]) -> Floats:
    """The preview is what most of the piece is like, and a chorus if there is one."""
    similarity = np.maximum(similarity, 0)
    np.fill_diagonal(similarity, PREVIEW_SELF_SIMILARITY)
    typical = similarity @ sizes * (loudness / (loudness.mean() + 1e-9))
    return typical * np.where(["chorus" in name for name in names], PREVIEW_CHORUS_FACTOR, 1)
