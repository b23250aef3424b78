"""The HTTP API, in this process."""

import io
import json
import threading
import time
import wave
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
from fastapi.testclient import TestClient

from songsearch import Library, SongsearchError
from songsearch._transcribe.io.midi import read_midi
from songsearch.display.synthesis import hum, strike, wav_bytes
from songsearch.web import guard, search_routes
from songsearch.web.app import create_app
from songsearch.web.settings import Settings
from tests.music import TUNES, audio_file, melody, midi_file, performed, random_piece, song_form

JOY = "E4 E4 F4 G4 G4 F4 E4 D4 C4 C4 D4 E4"
TOKEN = "a-long-enough-secret"


@contextmanager
def serving(tmp_path, db=None, **options):
    settings = Settings(uploads=tmp_path / "uploads", **options)
    with Library(db, only=settings.where) as library:
        library.warm_up = lambda: None
        with TestClient(create_app(library, settings), "http://127.0.0.1:8000") as client:
            yield client


@pytest.fixture
def client(tunes, tmp_path):
    with serving(tmp_path) as opened:
        yield opened


def finished(client, response):
    assert response.status_code == 202, response.text
    job = response.json()
    while job["state"] in ("waiting", "running"):
        time.sleep(0.05)
        job = client.get(f"/api/jobs/{job['id']}").json()
    return job


def id_of(library, title):
    return next(library.tracks(f'title="{title}"')).id


def test_search_gives_what_the_command_prints(client, run):
    asked = audio_file("hum.wav", hum(performed(TUNES["Greensleeves"].notes[:18], -12)))
    with open(asked, "rb") as file:
        served = client.post("/api/search", files={"file": file}, data={"top": 3}).json()
    printed = json.loads(run("search", asked, "--json", "--top", 3)[1])
    for result in (served, printed):
        del result["query_id"], result["milliseconds"]
    assert served == printed
    assert served["matched"]


def test_feedback_and_unanswered_hums_reach_the_log(library, folder, location, tmp_path):
    library.add(folder)
    rng = np.random.default_rng(0)
    with serving(tmp_path, location) as client:
        found = client.post("/api/search", data={"notes": JOY}).json()
        url = f"/api/queries/{found['query_id']}/feedback"
        for track_id, status in ((None, 204), ("0" * 12, 400), (found["results"][0]["id"], 204)):
            assert client.post(url, json={"track_id": track_id}).status_code == status
        unknown = rng.integers(55, 70, 16)
        for pitches in (unknown, unknown[:-1] + 3, rng.integers(55, 70, 16), unknown - 2):
            client.post("/api/search", data={"notes": " ".join(map(str, pitches))})
        summary = client.get("/api/log/summary?days=1").json()
        [group] = client.get("/api/log/unanswered").json()["groups"]
        assert len(client.get("/api/log?skip=1&limit=3").json()["queries"]) == 3
    assert summary["queries"] == 5
    assert summary["no_match_rate"] == 0.8
    assert summary["accuracy"] == 1
    assert sum(p["no_match"] for p in summary["periods"]) == 4
    assert group["count"] == 3


def test_paging_editing_and_removing(client, tunes):
    titles = [track.title for track in tunes.tracks()]
    page = client.get("/api/tracks?skip=2&limit=3").json()
    assert [track["title"] for track in page["tracks"]] == titles[2:5]
    assert page["total"] == len(titles)
    url = f"/api/tracks/{page['tracks'][0]['id']}"
    assert client.get("/api/tracks", params={"where": "shelf:*"}).json()["total"] == 0
    assert (
        client.patch(url, json={"shelf": "B12", "$set.a": "x"}).json()["metadata"]["set_a"] == "x"
    )
    assert client.get("/api/tracks", params={"where": "shelf:*"}).json()["total"] == 1
    assert client.patch(url, json={"shelf": {"$ne": 1}}).status_code == 422
    assert [client.delete(url).status_code, client.get(url).status_code] == [204, 404]


def test_a_track_that_another_process_adds_is_found(client, tunes, tmp_path):
    notes = "60 71 61 70 62 69 63 68 64 67"
    assert not client.post("/api/search", data={"notes": notes}).json()["matched"]
    tunes.add(midi_file(tmp_path / "wedge.mid", melody(list(map(int, notes.split())))))
    assert (
        client.post("/api/search", data={"notes": notes}).json()["results"][0]["title"] == "wedge"
    )


@pytest.mark.parametrize(
    ("name", "codec"), [("a.flac", "flac"), ("a.mp3", "mp3"), ("a.opus", "libopus")]
)
def test_audio_starts_at_the_asked_second(client, tunes, tmp_path, name, codec):
    sound = np.zeros(20 * 16_000)
    sound[13 * 16_000 :] = 0.5 * np.sin(np.arange(7 * 16_000) / 5)
    path = audio_file(tmp_path / name, sound, codec, 48_000)
    url = f"/api/tracks/{tunes.add(path, fingerprints_only=True).ids[0]}/audio?start=11.5&seconds=4"
    with wave.open(io.BytesIO(client.get(url).content)) as file:
        left = np.frombuffer(file.readframes(1 << 30), "<i2")[::2]
        assert (len(left), np.argmax(left > 5000)) == pytest.approx(
            (4 * 44_100, 1.5 * 44_100), abs=900
        )
    audio_file(path, sound / 2, codec, 48_000)
    assert client.get(url).status_code == 404


def test_a_scores_page_has_sound_notes_sheet_music_and_downloads(client, tunes):
    url = f"/api/tracks/{id_of(tunes, 'Für Elise')}"
    client.patch(url, json={"title": 'a"\r\nX: y/é'})
    assert len(client.get(f"{url}/audio?start=1&seconds=2").content) == 44 + 2 * 2 * 16_000
    assert len(client.get(f"{url}/roll").json()["notes"]) == len(TUNES["Für Elise"].notes)
    midi = client.get(f"{url}/notes.mid")
    assert (
        read_midi(midi.content).notes["pitch"].tolist()
        == TUNES["Für Elise"].notes["pitch"].tolist()
    )
    assert midi.headers["content-disposition"].endswith("''a%22%0D%0AX%3A%20y%2F%C3%A9.mid")
    assert "<score-partwise" in client.get(f"{url}/notes.musicxml").text
    assert client.get(f"{url}/sheet").text.count('class="note"') >= len(TUNES["Für Elise"].notes)


def test_jobs_add_transcribe_and_compare(client, tmp_path):
    song = midi_file(tmp_path / "song.mid", song_form("AB")).read_bytes()
    files = [("files", ("../../up.mid", song)), ("files", ("bad.wav", b"nothing"))]
    report = finished(client, client.post("/api/tracks", files=files))["result"]
    track = client.get(f"/api/tracks/{report['ids'][0]}").json()
    assert track["title"] == "up"
    assert report["errors"] == ["bad.wav: not audio or a score, or damaged"]
    assert [str(path) for path in (tmp_path / "uploads").rglob("*.*")] == [track["path"]]

    sound = wav_bytes(strike(random_piece(0, 4)))
    job = finished(client, client.post("/api/transcribe", files={"file": ("x.wav", sound)}))
    assert (
        len(read_midi(client.get(f"/api/jobs/{job['id']}/notes.mid").content).notes)
        == job["result"]["count"]
        > 9
    )
    assert client.get(f"/api/jobs/{job['id']}/picture").status_code == 404
    job = finished(client, client.post("/api/transcribe", files={"file": ("x.mid", song)}))
    assert job["state"] == "failed"
    assert job["error"] == "x.mid: is a score already, not audio"

    job = finished(client, client.post("/api/compare", files={"a": ("a", song), "b": ("b", song)}))
    assert job["result"]["passages"][0]["transposition"] == 0
    assert client.get(f"/api/jobs/{job['id']}/picture").content[1:4] == b"PNG"


def test_a_transcription_takes_the_commands_options(client):
    files = {"file": ("x.wav", wav_bytes(strike(random_piece(0, 6))))}
    fields = {"metre": "3/4", "key": "D", "tempo": "90", "transpose": "1", "start": "0:02"}
    job = finished(client, client.post("/api/transcribe", files=files, data=fields | {"end": "5"}))
    assert job["result"]["duration"] == pytest.approx(3, abs=0.05)
    lines = client.get(f"/api/jobs/{job['id']}/notes.abc").text.splitlines()
    assert {"M:3/4", "Q:1/4=90"} <= set(lines)
    assert next(line for line in lines if line.startswith("K:")).startswith("K:Eb")
    assert client.get(f"/api/jobs/{job['id']}/notes.pdf").content.startswith(b"%PDF")
    refused = client.post("/api/transcribe", files=files, data={"metre": "jig"})
    assert refused.status_code == 400
    assert "like 3/4" in refused.json()["error"]


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "other.example"},
        {"Host": "127.0.0.1.example:8000"},
        {"Host": "["},
        {"Origin": "https://other.example"},
        {"Origin": "http://127.0.0.1:9000"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
    ],
)
def test_other_websites_are_refused(client, tunes, headers):
    assert client.post("/api/search", data={"notes": JOY}, headers=headers).status_code == 403
    assert list(tunes.log()) == []


def test_another_address_needs_a_token(tunes, tmp_path):
    for options in ({"host": "0.0.0.0"}, {"names": ("proxy.example",)}, {"token": "short"}):
        with pytest.raises(SongsearchError, match="TOKEN|token"):
            Settings(**options)
    with serving(tmp_path, host="0.0.0.0", token=TOKEN, names=("proxy.example",)) as client:
        assert [client.get(url).status_code for url in ("/", "/api/health", "/api/tracks")] == [
            200,
            200,
            401,
        ]
        for host, token, status in (
            ("proxy.example", TOKEN, 200), ("192.0.2.1:80", TOKEN, 200),
            ("other.example", TOKEN, 403), ("proxy.example", TOKEN[:-1], 401),
        ):  # fmt: skip
            headers = {"Host": host, "Authorization": f"Bearer {token}"}
            assert client.get("/api/tracks", headers=headers).status_code == status


def test_read_only_allows_searching_alone(tunes, tmp_path):
    url = f"/api/tracks/{id_of(tunes, 'Ode to Joy')}"
    with serving(tmp_path, read_only=True) as client:
        found = client.post("/api/search", data={"notes": JOY}).json()
        refused = [
            client.patch(url, json={"a": "b"}), client.delete(url), client.post("/api/tracks"),
            client.post(f"/api/queries/{found['query_id']}/feedback", json={}),
            client.get("/api/log"), client.get("/api/log/summary"),
            client.get("/api/log/unanswered"),
        ]  # fmt: skip
    assert found["matched"]
    assert {response.status_code for response in refused} == {403}


def test_where_hides_the_other_tracks_everywhere(tunes, tmp_path):
    url = f"/api/tracks/{id_of(tunes, 'Ode to Joy')}"
    tunes.edit(id_of(tunes, "Ode to Joy"), {"date": "03/04/1999"})
    with serving(tmp_path, where="title:grace") as client:
        assert client.get("/api/tracks", params={"where": "date>1999-03-20"}).json()["total"] == 0
        assert client.post("/api/tracks", files={"files": ("grace.mid", b"")}).status_code == 403
        for where in (None, "title:joy OR title:*"):
            found = client.post("/api/search", data={"notes": JOY, "where": where}).json()[
                "results"
            ]
            listed = client.get("/api/tracks", params={"where": where}).json()["tracks"]
            assert {track["title"] for track in found + listed} == {"Amazing Grace"}
        hidden = [
            client.get(url + end)
            for end in ("", "/audio", "/roll", "/notes.mid", "/sheet", "/versions")
        ]
        hidden += [client.patch(url, json={"title": "grace"}), client.delete(url)]
        assert {response.status_code for response in hidden} == {404}
        assert client.get("/api/log").status_code == 403
        assert client.get("/api/about").json()["tracks"] == 1


def test_an_upload_cannot_name_another_file(client, tmp_path):
    secret = audio_file(tmp_path / "secret.wav", hum(TUNES["Ode to Joy"].notes[:15]))
    playlists = {
        "a.m3u8": f"#EXTM3U\n#EXT-X-TARGETDURATION:9\n#EXTINF:9,\n{secret}\n#EXT-X-ENDLIST\n",
        "a.ffconcat": f"ffconcat version 1.0\nfile {secret.name}\n",
    }
    for name, text in playlists.items():
        assert client.post("/api/search", files={"file": (name, text)}).status_code == 400


def test_limits_are_answered_with_413_and_429(client, tunes, monkeypatch):
    audio_file("long.flac", np.zeros(601 * 16_000), "flac")
    with open("long.flac", "rb") as file:
        response = client.post("/api/search", files={"file": file})
    assert response.status_code == 413
    assert response.json()["error"] == "long.flac: longer than the limit of 10 minutes"

    late = midi_file(Path("late.mid"), melody([60, 62, 64, 65], start=700)).read_bytes()
    for content in (late, late + bytes(5 << 20)):
        assert client.post("/api/search", files={"file": ("a.mid", content)}).status_code == 413

    monkeypatch.setitem(guard.QUOTAS, "search", guard.Quota(max_bytes=1000, max_requests=1))
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    assert client.post("/api/search", data={"notes": "C " * 999}).status_code == 413
    assert (
        client.post("/api/search", content=iter([b"notes=", b"C+" * 999]), headers=form).status_code
        == 413
    )

    entered, leave = threading.Event(), threading.Event()
    monkeypatch.setattr(search_routes, "_search", lambda *_: (entered.set(), leave.wait(20)))
    (first := threading.Thread(target=client.post, args=["/api/search"])).start()
    assert entered.wait(20)
    response = client.post("/api/search")
    leave.set()
    first.join()
    assert response.status_code == 429
    assert response.headers["retry-after"] == "2"


def test_the_api_describes_itself_and_the_page_needs_no_other_site(client):
    assert "/api/search" in client.get("/openapi.json").json()["paths"]
    page = client.get("/")
    assert "default-src 'self'" in page.headers["content-security-policy"]
    assert "//" not in page.text
