from itertools import groupby

import numpy as np
import pytest

from songsearch._transcribe.core.axes import KEYS
from songsearch._transcribe.core.chroma import FINE_RATE
from songsearch._transcribe.core.notes import make_notes
from songsearch._transcribe.structure.bars import SPECTRUM, HeardBars
from songsearch._transcribe.structure.roles import letter_names
from songsearch._transcribe.structure.sections import find_sections

SECTION_SECONDS = 16


def sections_of(form, seed=0):
    """Eight bars for each letter. Capitals are sung, and C is the loudest."""
    frames, parts = round(SECTION_SECONDS * FINE_RATE), []
    for letter in form:
        part = 150 * np.random.default_rng(ord(letter)).random((frames, 3, KEYS)) ** 4
        part[:, SPECTRUM] += 40 if letter == "C" else 30
        parts.append(part + 40 * np.random.default_rng([seed, len(parts)]).random(part.shape))
    seconds = np.arange(SECTION_SECONDS * len(form))
    sung = seconds[np.repeat([letter.isupper() for letter in form], SECTION_SECONDS)]
    bars = HeardBars(np.concatenate(parts).astype(np.uint8), sung=make_notes(sung, sung + 0.7, 60))
    return find_sections(bars, np.arange(0, len(seconds) + 1, 2.0))


def names_of(form, seed=0):
    return [name for name, _ in groupby(section.name for section in sections_of(form, seed))]


@pytest.mark.parametrize("seed", [0, 1])
def test_a_song_has_verses_choruses_and_a_bridge(seed):
    assert names_of("iVVCVCBCCo", seed) == [
        "intro", "first verse", "first chorus", "second verse", "second chorus", "bridge",
        "third chorus", "outro",
    ]  # fmt: skip


def test_a_solo_is_no_verse():
    assert names_of("VCVCssC")[-3:] == ["second chorus", "instrumental", "third chorus"]


def test_the_preview_is_a_chorus():
    (preview,) = (section for section in sections_of("iVVCVVC") if section.preview)
    assert preview.name.endswith("chorus")


def test_music_without_a_voice_has_letters():
    sections = sections_of("vvcvcbc")
    assert [section.name[-1] for section in sections] == [section.label[0] for section in sections]


def test_a_varied_repeat_counts_with_its_letter():
    assert letter_names(["A", "B", "B'"]) == ["A", "first B", "second B"]
