"""Telemetry is off before ONNX Runtime can load. These tests never let it load."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from songsearch.web.app import create_app
from songsearch.web.settings import Settings
from tests.conftest import CLI
from tests.music import audio_file

ROOT = Path(__file__).parents[2]
# Each process starts with telemetry asked for, so none passes by inheriting the setting.
SITECUSTOMIZE = """
import os, sys

os.environ["ORT_DISABLE_TELEMETRY"] = "0"

class Spy:
    def find_spec(self, name, path, target=None):
        if name == "onnxruntime":
            with open("imports.txt", "a") as record:
                print(os.environ.get("ORT_DISABLE_TELEMETRY"), file=record)
            raise ImportError("stopped by the test")

sys.meta_path.insert(0, Spy())
"""
PROGRAMS = {
    "script": "import songsearch; songsearch.transcribe('a.wav')",
    "swift-f0": "import songsearch._transcribe.features.f0",
    "loky": (
        "from songsearch import transcribe\n"
        "from songsearch.ingest.workers import process_pool\n"
        "process_pool(1).submit(transcribe, 'a.wav').result()"
    ),
    "server's worker": (
        "from songsearch.web import jobs, tasks\n"
        "jobs.Background(60).call(tasks.transcribed, 'a.wav', 'auto', tasks.Overrides())"
    ),
    "dask": (
        "from distributed import Client\n"
        "from songsearch import transcribe\n"
        "with Client(n_workers=1, host='127.0.0.1', dashboard_address=None) as client:\n"
        "    client.submit(transcribe, 'a.wav').result()"
    ),
    "training": "import training.data.singer, onnxruntime",
    "benchmarks": "import benchmarks.harness, onnxruntime",
}
COMMANDS = {name: [sys.executable, "-c", code] for name, code in PROGRAMS.items()}
COMMANDS["command"] = [*CLI, "transcribe", "a.wav"]


@pytest.mark.parametrize("name", COMMANDS)
def test_it_is_off_when_onnx_runtime_is_imported(name, tmp_path):
    audio_file("a.wav", np.sin(np.arange(16_000) / 9))
    Path("sitecustomize.py").write_text(SITECUSTOMIZE)
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(str, (tmp_path, ROOT)))}
    done = subprocess.run(COMMANDS[name], env=environment, capture_output=True, text=True)
    assert "stopped by the test" in done.stderr
    assert set(Path("imports.txt").read_text().split()) == {"1"}


def test_a_runtime_that_was_loaded_first_is_told_to_stop():
    code = (
        "import sys, types\n"
        "stop = lambda: print('told')\n"
        "sys.modules['onnxruntime'] = types.SimpleNamespace(disable_telemetry_events=stop)\n"
        "import songsearch"
    )
    assert subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True) == "told\n"


def test_the_server_records_no_opentelemetry(tunes, monkeypatch):
    monkeypatch.setenv("FASTAPI_OTEL_AUTO_CONFIGURE", "true")
    switches = create_app(tunes, Settings())._telemetry
    assert [name for name, value in switches.items() if value] == []
