"""Words, downloads, edits of many tracks and duplicates, through the API."""

import shutil
import time

import uvicorn

from songsearch import Library
from songsearch.ingest import watching
from songsearch.web import guard
from tests.music import TUNES
from tests.songsearch.web.test_api import serving


def test_the_routes(library, location, folder, tmp_path):
    shutil.copy(folder / "Ode to Joy.mid", folder / "joy.mid")
    library.add(folder)
    with serving(tmp_path, location) as client:
        found = client.post("/api/search", data={"text": "greensleves", "run": "a"}).json()
        assert found["results"][0]["line"] == "Greensleeves"
        assert len(client.get("/api/log?run=a&mode=text").json()["queries"]) == 1
        assert client.get("/api/log/summary?run=b").json()["queries"] == 0
        assert client.get("/api/log?outcome=won").status_code == 400

        playlist = client.post("/api/search", data={"text": "greensleeves", "format": "m3u"})
        assert playlist.text.splitlines()[2] == str(folder / "Greensleeves.mid")
        assert len(client.get("/api/tracks?format=csv").text.splitlines()) == len(TUNES) + 1
        assert (
            "did you mean title?" in client.get("/api/tracks?where=titel:x").json()["warnings"][0]
        )

        for pretend, total in (("true", 0), ("false", 1)):
            edited = client.patch(f"/api/tracks?where=joy&pretend={pretend}", json={"shelf": "B"})
            assert len(edited.json()["edits"]) == 1
            assert client.get("/api/tracks?where=shelf:B").json()["total"] == total
        assert client.patch("/api/tracks", json={"shelf": "B"}).status_code == 422
        assert len(client.get("/api/tracks/duplicates").json()["groups"]) == 1


def test_a_read_only_server_keeps_its_folders(tunes, folder, tmp_path):
    tunes.add(shutil.copy(folder / "Ode to Joy.mid", folder / "joy.mid"))
    with serving(tmp_path, read_only=True) as client:
        for response in (
            client.get("/api/tracks?format=csv"),
            client.post("/api/search", data={"text": "joy", "format": "csv"}),
        ):
            assert "joy.mid" in response.text
            assert str(folder) not in response.text
        assert client.get("/api/tracks/duplicates").status_code == 403
        assert client.get("/api/tracks?format=m3u").status_code == 403
        assert client.post("/api/search", data={"text": "joy", "format": "m3u"}).status_code == 403
        assert client.patch("/api/tracks?where=joy", json={"a": "b"}).status_code == 403


def test_the_whole_list_counts_as_an_export(tunes, tmp_path, monkeypatch):
    monkeypatch.setitem(guard.QUOTAS, "export", guard.Quota(max_bytes=1, max_requests=0))
    with serving(tmp_path) as client:
        assert client.get("/api/tracks?format=csv").status_code == 429
        assert client.get("/api/tracks").status_code == 200


def test_serve_watches_a_folder(folder, run, monkeypatch):
    def serve_until_added(_server, sockets):
        sockets[0].close()
        deadline = time.monotonic() + 120
        with Library() as library:
            while len(library) < len(TUNES) and time.monotonic() < deadline:
                time.sleep(0.05)

    monkeypatch.setattr(watching, "SETTLE_SECONDS", 0.01)
    monkeypatch.setattr(uvicorn.Server, "run", serve_until_added)
    assert run("serve", "--port", 0, "--watch", folder, "--where", "joy")[0] == 0
    with Library() as library:
        assert len(library) == len(TUNES)
