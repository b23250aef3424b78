from pathlib import Path

import mir_eval
import numpy as np
import pytest

from songsearch import Library, SongsearchError, transcribe
from songsearch._transcribe.analysis import Transcription
from songsearch._transcribe.core.beats import Music
from songsearch._transcribe.core.notes import hz_to_midi, join_notes, make_notes
from songsearch._transcribe.io.midi import read_midi
from songsearch._transcribe.io.midi_writer import save_midi
from songsearch.display.synthesis import hum, strike
from songsearch.tools.transcription import NOTE_FORMATS, Transcribed
from tests.arrangements import general_midi
from tests.music import audio_file, melody

EVERYTHING = general_midi(1)
PIECES = {
    "everything": EVERYTHING,
    "drums only": Music(EVERYTHING.notes[EVERYTHING.notes["is_drum"]], EVERYTHING.beats),
    "one note": Music(make_notes([0], 0.001, 127, program=127)),
    "no notes": Music(make_notes()),
}
SIGNATURES = {
    "mid": b"MThd",
    "musicxml": b"<score-partwise",
    "pdf": b"%PDF",
    "abc": b"X:1",
    "json": b'{"notes"',
    "csv": b"onset,offset",
    "png": b"PNG",
    "svg": b"<svg",
}


@pytest.mark.parametrize("piece", PIECES)
@pytest.mark.parametrize("name", NOTE_FORMATS)
def test_any_notes_are_saved_in_every_format(piece, name):
    Transcribed(Transcription("score", PIECES[piece], 60)).save(f"out.{name}")
    assert SIGNATURES[name] in Path(f"out.{name}").read_bytes()[:400]


def test_a_stored_score_names_its_instruments():
    notes = melody([48, 50, 52, 53, 55, 57, 59, 60] * 2)
    notes["program"] = [47] * 8 + [42] * 8
    open_hihat = make_notes([0, 1], [0.1, 1.1], 46, instrument=1, is_drum=True)
    save_midi(Music(join_notes([notes, open_hihat])), Path("score.mid"))
    with Library() as library:
        library.add("score.mid")
        library.notes("score.mid").save("out.musicxml")
    sheet = Path("out.musicxml").read_text()
    assert "<part-name>Timpani<" in sheet
    assert "<part-name>Cello<" in sheet
    assert "<instrument-name>Open hi hat<" in sheet


def test_a_transcription_names_only_families():
    music = Music(make_notes([0], 1, 60, program=40))
    Transcribed(Transcription("poly", music, 1)).save("out.musicxml")
    assert "<part-name>Strings<" in Path("out.musicxml").read_text()


def test_a_catalogued_jig_is_shown_and_exported_as_written():
    body = "A |: Bcd e2 B | ^ABc d3 | efg f2 e | d3 d2 A :|"
    Path("jig.abc").write_text(f"X:1\nT:Jig\nM:6/8\nL:1/8\nK:Edor\n{body}\n")
    with Library() as library:
        library.add("jig.abc")
        stored = library.notes("jig.abc")
    stored.save("out.abc")
    assert Path("out.abc").read_text().endswith(f"M:6/8\nL:1/8\nK:Edor\n{body}\n")
    assert stored.engraved(0, 40, 2000).count('class="note"') == 18
    stored.save("out.mid")
    written = read_midi(Path("out.mid").read_bytes()).written
    assert {time: metre.name for time, metre in written.metres.items()} == {0: "1/8", 0.25: "6/8"}
    assert [key.sharps for key in written.keys.values()] == [2]


@pytest.mark.parametrize("model", ["mono", "melody"])
def test_the_f0_is_what_mir_eval_reads(model):
    sung = melody([57, 60, 64, 62], 0.8, start=1.0)
    sound = hum(sung)
    if model == "melody":
        sound += 0.1 * np.resize(strike(melody([38, 43, 45], 1.0, start=1.0)), len(sound))
    transcribe(audio_file("song.wav", sound), model=model).save("out.f0")
    seconds, hertz = mir_eval.io.load_time_series("out.f0")
    middles = np.searchsorted(seconds, sung["onset"] + 0.4)
    np.testing.assert_allclose(hz_to_midi(hertz[middles]), sung["pitch"], atol=0.6)
    assert (hertz[seconds < 0.8] < 0).all()


def test_stored_notes_have_no_f0():
    with pytest.raises(SongsearchError, match="needs the audio"):
        Transcribed(Transcription("score", EVERYTHING, 60)).save("out.f0")
    assert not Path("out.f0").exists()
