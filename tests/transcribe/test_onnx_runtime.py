"""These tests never let ONNX Runtime load."""

import subprocess
import sys

import pytest

from tests.users import ROOT


@pytest.mark.parametrize("module", ["models.runtime", "features.f0"])
def test_what_loads_it_turns_its_telemetry_off(module):
    code = (
        "import songsearch, sys, unittest.mock\n"
        "runtime = sys.modules['onnxruntime'] = unittest.mock.MagicMock()\n"
        f"import songsearch._transcribe.{module}\n"
        "runtime.disable_telemetry_events.assert_called_once()"
    )
    assert subprocess.run([sys.executable, "-c", code], cwd=ROOT).returncode == 0
