import hashlib
import shutil
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import pytest

from songsearch import transcribe
from songsearch._transcribe.features import f0, spectrogram
from songsearch._transcribe.models import manifests
from songsearch._transcribe.models.manifests import MODELS, manifest, network_digests
from songsearch.display.synthesis import strike
from tests.music import audio_file, random_piece

FRONT_ENDS = {
    "pitched": spectrogram.FRONT_END,
    "lead": spectrogram.FRONT_END,
    "rhythm": spectrogram.FRONT_END,
    "segmenter": f0.FRONT_END,
}


@pytest.mark.parametrize("weights", sorted(MODELS.glob("*.onnx")), ids=lambda path: path.stem)
def test_a_manifest_describes_the_shipped_network(weights):
    assert manifest(weights.stem)["sha256"] == hashlib.sha256(weights.read_bytes()).hexdigest()
    assert manifest(weights.stem)["front_end"] == FRONT_ENDS[weights.stem]


def test_the_pitch_tracker_is_the_one_that_the_segmenter_learnt_from():
    assert f"swift-f0 {version('swift-f0')}".startswith(f"{f0.FRONT_END['features']}.")


def test_a_threshold_changes_the_notes_and_only_its_own_digest(monkeypatch):
    file = audio_file("a.wav", strike(random_piece(0, 4)))
    before = network_digests()
    assert len(transcribe(file, model="poly").notes)

    monkeypatch.setitem(manifest("pitched")["thresholds"], "onset", 1.0)
    assert not len(transcribe(file, model="poly").notes)
    assert [name for name, now in network_digests().items() if now != before[name]] == ["pitched"]


def test_new_weights_keep_their_thresholds(tmp_path, monkeypatch):
    thresholds = dict(manifest("rhythm")["thresholds"])
    shutil.copy(MODELS / "rhythm.json", tmp_path)
    monkeypatch.setattr(manifests, "MODELS", tmp_path)
    monkeypatch.setattr(manifests, "manifest", manifest.__wrapped__)
    for name in ("rhythm", "another"):
        manifests.save_network(name, b"weights", {"hop_samples": 1})
        assert manifests.manifest(name)["sha256"] == hashlib.sha256(b"weights").hexdigest()
    assert manifests.manifest("rhythm")["thresholds"] == thresholds
    assert list(network_digests()) == ["another", "rhythm"]


def test_digests_load_no_runtime():
    script = (
        "import sys; from songsearch._transcribe.models.manifests import network_digests;"
        " network_digests(); sys.exit('onnxruntime' in sys.modules)"
    )
    root = Path(__file__).parents[3]
    assert subprocess.run([sys.executable, "-c", script], cwd=root).returncode == 0
