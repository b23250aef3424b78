"""Visitors of a read-only server see a file's name, and not the owner's folders."""

import re

import pytest

from songsearch import Library, SongsearchError
from songsearch.display.synthesis import strike
from songsearch.web.folders import without_folders
from tests.music import TUNES, audio_file, midi_file
from tests.songsearch.web.test_api import JOY, serving

FOLDER = "unreleased takes"


@pytest.fixture
def visitor(tmp_path):
    music = tmp_path / FOLDER
    music.mkdir()
    notes = TUNES["Ode to Joy"].notes
    midi_file(music / "score.mid", notes)
    audio_file(music / "played.wav", strike(notes))
    with Library() as library:
        library.add(music, jobs=1)
    with serving(tmp_path, read_only=True) as client:
        yield client


def test_no_route_shows_a_folder(visitor, tmp_path):
    tracks = visitor.get("/api/tracks").json()["tracks"]
    routes = visitor.get("/openapi.json").json()["paths"]
    responses = [
        visitor.post("/api/search", data={"notes": JOY, "explain": True}),
        visitor.post("/api/search", files={"file": ("broken.wav", b"RIFF")}),
    ]
    (tmp_path / FOLDER / "played.wav").write_bytes(b"RIFF, and then damage")
    for route in (route for route, methods in routes.items() if "get" in methods):
        for track in tracks:
            url = re.sub(r"{\w+_id}", track["id"], route).replace("{suffix}", "json")
            responses.append(visitor.get(url))

    assert {track["path"] for track in tracks} == {"score.mid", "played.wav"}
    assert {hit["path"] for hit in responses[0].json()["results"]} <= {"score.mid", "played.wav"}
    assert responses[0].json()["matched"]
    for response in responses:
        assert FOLDER.encode() not in response.content, response.url
        assert tmp_path.name.encode() not in response.content, response.url


def test_an_error_shows_no_folder(tunes, tmp_path, monkeypatch):
    def fail(*arguments):
        raise SongsearchError(f"cannot read '{tmp_path / FOLDER / 'a.wav'}'")

    monkeypatch.setattr(Library, "excerpt", fail)
    with serving(tmp_path, read_only=True) as client:
        answer = client.get(f"/api/tracks/{'0' * 12}/audio").json()
    assert answer == {"error": "cannot read 'a.wav'"}


@pytest.mark.parametrize("where", ["path:music", "NOT (a OR Path>=/t)", 'PATH_ = "/x"'])
def test_a_condition_cannot_probe_for_folders(tunes, tmp_path, where):
    with serving(tmp_path, read_only=True) as client:
        assert client.get("/api/tracks", params={"where": where}).status_code == 403
        assert client.post("/api/search", data={"notes": JOY, "where": where}).status_code == 403
        assert client.get("/api/tracks", params={"where": "music"}).json()["total"] == 0
        assert client.get("/api/tracks", params={"where": "title:joy"}).json()["total"] == 1


def test_the_owner_sees_whole_paths(tunes, folder, tmp_path):
    with serving(tmp_path) as client:
        [track] = client.get("/api/tracks", params={"where": "path:joy"}).json()["tracks"]
    assert track["path"] == str(folder / "Ode to Joy.mid")


@pytest.mark.parametrize(
    ("given", "shown"),
    [
        ({"paths": ["/a b/c.mp3", r"D:\d\e.mp3"]}, {"paths": ["c.mp3", "e.mp3"]}),
        ({"path": None, "title": "AC/DC / live/1"}, {"path": None, "title": "AC/DC / live/1"}),
        ({"error": r"C:\My Music\a.wav: is empty"}, {"error": "a.wav: is empty"}),
        ({"error": "write C4:1/2 D4:1/2"}, {"error": "write C4:1/2 D4:1/2"}),
    ],
)
def test_only_paths_are_cut(given, shown):
    assert without_folders(given) == shown
