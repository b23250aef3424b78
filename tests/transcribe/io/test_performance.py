import pytest

from songsearch._transcribe.core.errors import UnreadableError
from songsearch._transcribe.core.keys import KeySignature
from songsearch._transcribe.core.written import Metre, Signs
from songsearch._transcribe.io.performance import play
from songsearch._transcribe.io.score import Bar, Note, Part, Score, Syllable


def bar(pitch, quarters=4, *, tied=False, sharps=None, lyrics=(), **rest):
    return Bar([Note(0, quarters, pitch, sharps, tied, lyrics=lyrics)], quarters, **rest)


def test_a_tie_leads_into_each_ending():
    first = bar(60, signs=Signs(ending=frozenset({1}), repeat_end=2))
    second = bar(60, 2, signs=Signs(ending=frozenset({2})))
    notes = play(Score([Part([bar(60, tied=True), first, second])])).notes
    assert notes[["onset", "offset"]].tolist() == [(0, 4), (4, 7)]


def test_a_repeat_returns_to_its_tempo_metre_and_key():
    first = bar(61, metre=Metre(4, 4), key=KeySignature(2, "minor"), sharps=1)
    second = bar(61, 3, metre=Metre(3, 4), tempi={0: 60}, sharps=-1, signs=Signs(repeat_end=2))
    music = play(Score([Part([first, second], "Oboe")]))
    assert music.notes["onset"].tolist() == [0, 2, 5, 7]
    assert music.written.metres == {0: (4, 4), 2: (3, 4), 5: (4, 4), 7: (3, 4)}
    assert [key.name for key in music.written.keys.values()] == ["Bm"]
    assert [spelling.sharps for spelling in music.written.spellings] == [1, -1, 1, -1]
    assert music.written.part_names == {0: "Oboe"}


@pytest.mark.parametrize(("shares_bars", "count"), [(True, 4), (False, 3)])
def test_a_sign_holds_for_the_parts_that_share_its_bar(shares_bars, count):
    parts = [Part([bar(60)]), Part([bar(64, signs=Signs(repeat_end=2))])]
    assert len(play(Score(parts, shares_bars=shares_bars)).notes) == count


def test_upbeats():
    bars = [bar(60, 1, metre=Metre(3, 4)), bar(62, 3), bar(64, 2, signs=Signs(repeat_end=2))]
    assert play(Score([Part(bars)])).beats["position"].tolist() == [3, 1, 2, 3, 1, 2] * 2


def test_each_pass_sings_a_verse_and_the_rest_follow():
    def verses(*texts):
        return tuple(Syllable(text, verse) for verse, text in enumerate(texts, 1))

    bars = [
        bar(60, lyrics=verses("Morn", "Even", "Night ")),
        bar(62, lyrics=verses("ing\n", "ing\n", "falls\n"), signs=Signs(repeat_end=2)),
    ]
    lines = play(Score([Part(bars)])).written.lyrics
    assert [line.text for line in lines] == ["Morning", "Evening", "Night falls"]
    assert [line.time for line in lines] == [0, 4, 4]


def test_notes_are_counted_before_they_are_copied():
    crowded = Bar([Note(0, 1, 60)] * 1000, 1, signs=Signs(repeat_end=100_000))
    with pytest.raises(UnreadableError, match="1,000,000 notes"):
        play(Score([Part([crowded])]))
