"""What a visitor learns from adding files."""

import json

from tests.songsearch.ingest.recordings import record
from tests.songsearch.web.test_api import finished, serving


def test_a_report_has_warnings_and_no_folder(tmp_path):
    sound = record(tmp_path / "whole.wav", 0, end=4).read_bytes()
    files = [("files", (name, sound[: len(sound) // 2])) for name in ("cut.wav", "copy.wav")]
    with serving(tmp_path) as client:
        report = finished(client, client.post("/api/tracks", files=files))["result"]
    assert report["warnings"][0].startswith("cut.wav: is cut short")
    assert [change["path"] for change in report["changes"]] == ["copy.wav"]
    assert "uploads" not in json.dumps(report)
