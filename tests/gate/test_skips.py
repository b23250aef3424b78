"""CI may not pass by leaving tests out."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

PAGE_TEST = Path(__file__).parents[1] / "songsearch" / "web" / "test_page.py"


@pytest.mark.parametrize(
    ("ci", "status"), [("", pytest.ExitCode.OK), ("true", pytest.ExitCode.TESTS_FAILED)]
)
def test_a_missing_browser_fails_in_ci_alone(ci, status, tmp_path):
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-rs", "-p", "no:cacheprovider", PAGE_TEST],
        env=os.environ | {"CI": ci, "PATH": str(tmp_path)},
        capture_output=True,
        text=True,
    )
    assert "needs chromium" in done.stdout
    assert done.returncode == status
