import numpy as np
import pytest

from songsearch import SongsearchError, StoreError
from songsearch._transcribe.core.axes import SAMPLE_RATE
from songsearch._transcribe.core.notes import join_notes
from songsearch.display.synthesis import hum, strike
from tests.music import TUNES, audio_file, melody, midi_file, performed, random_piece

GRACE = TUNES["Amazing Grace"].notes


@pytest.mark.parametrize(
    ("semitones", "harmonics"), [(-14, 6), (31, 1)], ids=["hummed", "whistled"]
)
def test_the_middle_of_a_tune_gives_its_place_key_and_tempo(tunes, semitones, harmonics):
    passage = TUNES["Greensleeves"].notes[9:29]
    result = tunes.search(
        audio_file("q.wav", hum(performed(passage, semitones, 1.2), 1, harmonics))
    )
    best = result.results[0]
    assert (result.matched, result.mode, best.title, best.kind) == (
        True,
        "hum",
        "Greensleeves",
        "piece",
    )
    assert (best.start, best.end) == pytest.approx(
        (passage["onset"][0], passage["offset"][-1]), abs=0.5
    )
    assert (best.transposition, best.tempo_ratio) == pytest.approx((semitones, 1.2), abs=0.15)


def test_a_hum_over_a_mains_buzz(tunes):
    sound = hum(performed(GRACE[:16], -6, 1.3))
    t = np.arange(len(sound)) / SAMPLE_RATE
    sound += 0.04 * sum(np.sin(2 * np.pi * 120 * k * t) / k for k in range(1, 6))
    result = tunes.search(audio_file("q.wav", sound))
    assert (result.matched, result.results[0].title) == (True, "Amazing Grace")


def test_a_quiet_hum_after_a_long_silence(tunes):
    sound = np.pad(hum(performed(GRACE[:16], -12, 1.3)), (40 * SAMPLE_RATE, 0)) / 300
    assert tunes.search(audio_file("q.wav", sound, "pcm_f32le")).results[0].title == "Amazing Grace"


@pytest.mark.parametrize("kind", ["silence", "noise", "another tune"])
def test_no_confident_match(tunes, kind):
    rng = np.random.default_rng(0)
    sounds = {"silence": np.zeros(80_000), "noise": rng.normal(0, 0.1, 80_000)}
    sound = sounds.get(kind, hum(melody(rng.integers(50, 62, 16), rng.choice([0.3, 0.6], 16))))
    assert not tunes.search(audio_file("q.wav", sound)).matched


@pytest.mark.parametrize(
    "notes",
    [
        "E4 E4 F4 G4 G4 F4 E4 D4 C4 C4 D4 E4",
        "A A Bb C C Bb Ab G F F G A:1.5 G:0.5 G:2",
        "K:D major L:1/4 FFGA|AGFE|DDEF|F>EE2",
        "*RUURDDDDRUURDR",
        "x x x x x x x x x x x x x:1.5 x:0.5 x:2 x x x",
    ],
)
def test_every_way_of_typing(tunes, notes):
    assert tunes.search(notes=notes).results[0].title == "Ode to Joy"


def test_a_very_long_note_earns_nothing(tunes, tmp_path):
    tunes.add(midi_file(tmp_path / "held.mid", melody([64, 64, 64], [0.5, 5, 0.5])))
    hits = tunes.search(notes="E4:1 E4:10 E4:1").results
    assert all(0 <= hit.confidence <= 1 for hit in hits)
    assert hits[0].title == "held"


def test_strict_finds_exact_occurrences_only(tunes):
    [hit] = tunes.search(notes="A4 G4 F#4 E4 D4 D4 E4 F#4", strict=True).results
    assert (hit.title, hit.start, hit.transposition) == ("Ode to Joy", 2, 2)
    assert tunes.search(notes="A4 G4 F4 E4 D4 D4 E4 F#4", strict=True).results == []
    assert tunes.search(notes="A4:2 G4 F#4 E4 D4 D4 E4 F#4", strict=True).results == []


def test_strict_takes_a_long_query_whole(tunes):
    notes = TUNES["Ode to Joy"].notes.copy()
    assert tunes.search(midi_file("q.mid", notes), strict=True).matched
    notes["pitch"][-1] += 1
    assert not tunes.search(midi_file("q.mid", notes), strict=True).matched


def test_weights_decide_between_pitch_and_rhythm(tunes, tmp_path):
    pitches, lengths = (
        [60, 67, 66, 61, 70, 63, 64, 58, 69, 62],
        np.array([1, 3, 1, 1, 4, 1, 2, 5, 1, 2]) / 4,
    )
    tunes.add(midi_file(tmp_path / "pitches.mid", melody(pitches)))
    tunes.add(midi_file(tmp_path / "lengths.mid", melody(pitches[::-1], lengths)))
    query = midi_file(tmp_path / "q.mid", melody(pitches, lengths))
    assert [tunes.search(query, weights=w).results[0].title for w in ("pitch", "rhythm")] == [
        "pitches",
        "lengths",
    ]


def test_where_narrows_a_search(tunes):
    result = tunes.search(notes="E E F G G F E D C", where="title:grace OR title:elise")
    assert {hit.title for hit in result.results} == {"Amazing Grace", "Für Elise"}


def test_a_melody_that_moves_between_parts(tunes, tmp_path):
    tune = melody([72, 79, 78, 73, 82, 75, 76, 70, 81, 74, 77, 71])
    tunes.add(midi_file(tmp_path / "band.mid", tune[:6], tune[6:], melody([40, 45, 47], 2.0)))
    best = tunes.search(midi_file(tmp_path / "q.mid", performed(tune[2:11], -7))).results[0]
    assert (best.title, best.start) == ("band", 1)


def test_a_tune_on_a_sound_effects_program(tunes, tmp_path):
    tune = melody([72, 79, 78, 73, 82, 75, 76, 70, 81, 74])
    tune["program"] = 125
    tunes.add(midi_file(tmp_path / "odd.mid", tune))
    assert tunes.search(notes="72 79 78 73 82 75 76 70").results[0].title == "odd"


def test_explain_names_the_wrong_note(tunes, tmp_path):
    result = tunes.search(notes="E4 E4 F4 G4 G4 F#4 E4 D4 C4 C4 D4", explain=True)
    operations = [step["operation"] for step in result.results[0].alignment]
    assert operations == ["match"] * 5 + ["substitution"] + ["match"] * 5
    result.save_picture("why.svg")
    assert "substitution" in (tmp_path / "why.svg").read_text()


def test_a_noisy_clip_names_the_recording_and_a_new_key_names_the_piece(tunes, tmp_path):
    tunes.add(
        [audio_file(tmp_path / f"{seed}.wav", strike(random_piece(seed))) for seed in range(3)],
        jobs=1,
    )
    clip = strike(random_piece(1))[int(4.37 * SAMPLE_RATE) : 12 * SAMPLE_RATE]
    clip += np.random.default_rng(0).normal(0, clip.std() / 3, len(clip))
    result = tunes.search(audio_file("clip.wav", clip))
    best = result.results[0]
    assert (result.matched, result.mode, best.title, best.kind) == (True, "clip", "1", "recording")
    assert best.start == pytest.approx(4.37, abs=0.03)

    cover = performed(random_piece(2), 3, 1.15)
    for query in (audio_file("cover.wav", strike(cover)), midi_file("cover.mid", cover)):
        result = tunes.search(query, mode="version")
        best = result.results[0]
        assert (result.matched, best.title, best.kind) == (True, "2", "piece")
        assert (best.transposition, best.tempo_ratio) == pytest.approx((3, 1.15), abs=0.05)
    assert not tunes.search(audio_file("other.wav", strike(random_piece(9)))).matched


def test_a_hum_finds_the_sung_melody_of_a_recording(tunes, tmp_path):
    rng = np.random.default_rng(5)
    tune = melody(62 + rng.choice([0, 2, 4, 5, 7, 9], 30), rng.choice([0.3, 0.3, 0.6], 30), 0.3)
    chords = join_notes([melody(np.resize([38, 43, 45], 14) + up, 1.0) for up in (0, 12, 19)])
    mix, voice = 0.3 * strike(chords), hum(tune)
    mix[: len(voice)] += voice
    tunes.add(audio_file(tmp_path / "song.wav", mix))
    assert (
        tunes.search(audio_file("q.wav", hum(performed(tune[6:24], -10), 2))).results[0].title
        == "song"
    )


def test_every_search_is_logged_but_not_an_evaluation(library, folder, tmp_path):
    library.add(folder)
    found = library.search(midi_file(tmp_path / "q.mid", GRACE[:14]))
    with pytest.raises(SongsearchError, match="missing.wav"):
        library.search("missing.wav")
    (tmp_path / "q.csv").write_text(
        "query,targets\nq.mid,Amazing Grace\nq.mid,Ode to Joy|Greensleeves\n"
    )
    scores = library.evaluate("q.csv", where="title:grace")
    assert (scores.ranks, scores.mrr, scores.map, scores.top[1], scores.mean_rank) == (
        [1, None],
        0.5,
        0.5,
        0.5,
        1,
    )

    logged = {query["id"]: query for query in library.log()}
    entry = logged.pop(found.query_id)
    assert entry["strings"][0]["intervals"].startswith("+5 +4 -4")
    assert entry["results"][0]["title"] == "Amazing Grace"
    assert ["missing.wav" in query["error"] for query in logged.values()] == [True]
    summary = library.log_summary()
    assert (summary["failed"], summary["no_match_rate"], summary["most_found"][0]["count"]) == (
        1,
        0,
        1,
    )


def test_patterns_within_a_piece_and_across_pieces(tunes, tmp_path):
    rng, phrase = np.random.default_rng(0), np.array([60, 64, 62, 65, 64, 67, 69, 67, 65, 62])
    varied = phrase + 5 + (np.arange(10) == 4)
    for name, parts in {"a": (phrase, varied, phrase), "b": (phrase - 2,)}.items():
        pitches = np.concatenate([np.append(part, rng.integers(55, 75, 6)) for part in parts])
        midi_file(tmp_path / f"{name}.mid", melody(pitches))
    [pattern, *_] = tunes.patterns("a.mid", length=10)
    assert pattern.prototype == "C4 E4 D4 F4 E4 G4 A4 G4 F4 D4"
    assert [(o.start, o.transposition) for o in pattern.occurrences] == [(0, 0), (16, 0), (8, 5)]
    tunes.add(["a.mid", "b.mid"])
    assert [
        o.title for o in sorted(tunes.patterns(length=10)[0].occurrences, key=lambda o: o.title)
    ] == list("aaab")


def test_strict_without_the_melody_matcher_is_refused(tunes):
    with pytest.raises(SongsearchError, match="exact search"):
        tunes.search(midi_file("q.mid", GRACE), strict=True, mode="clip")


def test_a_search_that_could_not_be_logged_has_no_id(tunes, monkeypatch):
    def refuse(queries):
        raise StoreError("read-only")

    monkeypatch.setattr(tunes._store, "log_queries", refuse)
    assert tunes.search(midi_file("q.mid", GRACE)).query_id is None
