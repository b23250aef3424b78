"""How a piece is built: bars, their autosimilarity, sections and their labels."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from songsearch._transcribe.core.notes import Floats, Ints
from songsearch._transcribe.structure import labelling
from songsearch._transcribe.structure.bars import (
    SPECTRUM,
    Barwise,
    Compress,
    HeardBars,
    autosimilarity,
    balanced,
    uncompressed,
)
from songsearch._transcribe.structure.block_matching import (
    WEIGHTS,
    block_features,
    boundaries,
    start_probabilities,
)
from songsearch._transcribe.structure.cues import bar_cues
from songsearch._transcribe.structure.heard_boundaries import heard_start_probabilities
from songsearch._transcribe.structure.roles import bar_roles, letter_names, role_names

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
    roles: Ints | None = None  # of each bar, in a song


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
        part = _analysed(bars, own, compress)
        if not is_last and len(part.cuts) > 2:  # the next part ends the last section
            part = replace(part, cuts=part.cuts[:-1])
        yield part
        edges = edges[part.cuts[-1] :]


def _analysed(bars: Barwise, edges: Floats, compress: Compress) -> Part:
    whole = tensor = bars.tensor(edges)
    count, used = len(tensor), tensor.reshape(-1, tensor.shape[-1]).any(axis=0)
    if compress is uncompressed and not used.all():  # a score leaves most keys out
        tensor = tensor.compress(used | (np.arange(tensor.shape[-1]) == 0), axis=-1)
    loudness, uncut = tensor[:, :, SPECTRUM].mean(axis=(1, 2)), np.array([0, count])
    if not used.any():
        return Part(edges, np.broadcast_to(np.float32(0), (count, count)), uncut, loudness)
    if count < MIN_BARS:
        return Part(edges, autosimilarity(uncompressed(balanced(tensor))), uncut, loudness)
    similarity = autosimilarity(compress(balanced(tensor)))
    if not isinstance(bars, HeardBars):
        starts = start_probabilities(block_features(similarity, edges), WEIGHTS)
        return Part(edges, similarity, boundaries(similarity, starts), loudness)
    cues = bar_cues(whole, edges, bars.drums, bars.sung)
    starts = heard_start_probabilities(similarity, edges, cues)
    cuts, roles = boundaries(similarity, starts), bar_roles(similarity, cues, edges, starts)
    if roles is not None:
        cuts = _with_changes_of_role(cuts, roles)
    return Part(edges, similarity, cuts, loudness, roles)


def _with_changes_of_role(cuts: Ints, roles: Ints) -> Ints:
    """Each takes the place of a boundary right beside it."""
    changes = np.append(np.flatnonzero(np.diff(roles, prepend=-1)), len(roles))
    return np.union1d(changes, cuts[np.abs(cuts[:, None] - changes).min(axis=1) > 1])


def find_sections(bars: Barwise, edges: Floats) -> list[Found]:
    """Labelled sections that cover the bars between `edges`, in seconds."""
    if len(edges) <= MIN_BARS:
        return [Found(0.0, round(float(edges[-1]), 3), label="A", name="A", preview=True)]
    return label_sections(list(analyse_parts(bars, edges)))


def label_sections(parts: list[Part]) -> list[Found]:
    """The parts' sections, with their letters and names."""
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
        names = (
            letter_names(labels) if part.roles is None else role_names(part.roles[part.cuts[:-1]])
        )
        rounded = times.round(3).tolist()
        for start, end, label, name in zip(rounded, rounded[1:], labels, names, strict=False):
            sections.append(Found(start, end, label, name, preview=False))
        merits.extend(_preview_merits(similarity, sizes, loudness, names))
    preview = int(np.argmax(merits))
    sections[preview] = replace(sections[preview], preview=True)
    return sections


def _preview_merits(similarity: Floats, sizes: Ints, loudness: Floats, names: list[str]) -> Floats:
    """The preview is what most of the piece is like, and a chorus if there is one."""
    similarity = np.maximum(similarity, 0)
    np.fill_diagonal(similarity, PREVIEW_SELF_SIMILARITY)
    typical = similarity @ sizes * (loudness / (loudness.mean() + 1e-9))
    return typical * np.where(["chorus" in name for name in names], PREVIEW_CHORUS_FACTOR, 1)
