"""`add` corrects what release 0.1 misread, and keeps ids and edits."""

import hashlib
import shutil
from pathlib import Path

import av
import pytest

from songsearch._db import open_store
from songsearch._transcribe.io.audio import identify_audio
from songsearch.catalogue.documents import change_track, stored_path
from songsearch.catalogue.files import file_state
from tests.media import gap, media_file
from tests.songsearch.ingest.recordings import add, record, sound

CHAPTERS = [(0, 3, "One"), (3, 10, "Two")]


def released_hash(path):
    with av.open(str(path)) as container:
        stream = container.streams.audio[0]
        settings = f"{stream.codec_context.sample_rate} {stream.codec_context.channels}".encode()
        return hashlib.sha256(settings + b"".join(map(bytes, container.demux(stream)))).hexdigest()


def as_released(library, location, actual, copies=()):
    """Catalogue the first sound as that release heard it, in files that really hold `actual`."""
    paths = [Path("a.mka"), *copies]
    for path in paths:
        media_file(path, sound(0))
    (track_id,) = add(library, paths).ids
    library.edit(track_id, {"shelf": "3"})

    def without_makers(track):
        return {"analysis": {k: v for k, v in track["analysis"].items() if k != "made_by"}}

    store = open_store(location)
    contents = [change_track(store, track_id, without_makers)["content_hash"]]
    for path in paths:
        shutil.copyfile(actual, path)
        assert [released_hash(path)] == contents
        store.put_sighting({"path": stored_path(path), **file_state(path), "contents": contents})
    store.close()
    return track_id


@pytest.mark.parametrize("name", ["a.wav", "a.flac", "a.mp3", "a.m4a", "a.ogg"])
def test_hashes_are_as_released(name):
    path = record(Path(name), 0, end=1)
    assert identify_audio(path).content_hash == released_hash(path)


def test_a_chain_keeps_its_hash():
    path = Path(__file__).parents[2] / "transcribe" / "io" / "samples" / "chained-quality.ogg"
    assert identify_audio(path).content_hash == released_hash(path)


def test_chapters_are_filled_in_without_a_new_analysis(library, location):
    as_released(library, location, media_file(Path("x.mka"), sound(0), chapters=CHAPTERS))
    assert add(library, "a.mka").unchanged == 1
    assert [part.title for part in library.find("a.mka")[0].ranges] == ["One", "Two"]


def test_a_gap_is_analysed_again_once(library, location):
    track_id = as_released(library, location, media_file(Path("x.mka"), sound(0), retime=gap(2, 5)))
    assert add(library, "a.mka").changed == 1
    assert library.find(track_id)[0].duration == pytest.approx(15, abs=0.05)
    assert add(library, "a.mka").unchanged == 1


@pytest.mark.parametrize("event", ["nothing", "copied", "moved"])
def test_the_track_of_a_wrong_stream_keeps_its_id_and_edits(library, location, event):
    actual = media_file(Path("x.mka"), sound(0), sound(1)[:96_000], default=1)
    track_id = as_released(library, location, actual, [Path("b.mka")] if event == "copied" else [])
    actual.unlink()
    if event == "moved":
        Path("a.mka").rename("b.mka")
    add(library, sorted(Path().glob("*.mka")))
    (track,) = library.find(track_id)
    assert len(library) == 1
    assert track.metadata["shelf"] == "3"
    assert track.duration == pytest.approx(6, abs=0.05)
    assert sorted(track.paths) == sorted(map(stored_path, Path().glob("*.mka")))
