"""Child processes that file permissions bind, also when the tests run as root."""

import os
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
IS_ROOT = os.geteuid() == 0
STRANGER = 54321  # a user and a group that have no name and no home
needs_root = pytest.mark.skipif(not IS_ROOT, reason="only root can act as another user")


def as_stranger():
    """The start of a command that runs as STRANGER, who may read all but write only as any user.

    Python itself and pytest's folders may lie where only root can look, hence the capability.
    """
    user = [f"--reuid={STRANGER}", f"--regid={STRANGER}", "--clear-groups"]
    reading = ["--inh-caps=+dac_read_search", "--ambient-caps=+dac_read_search"]
    # Without this, access(2) would ignore the capability.
    command = ["setpriv", *user, *reading, "--securebits=+no_setuid_fixup"]
    if not (IS_ROOT and shutil.which("setpriv")) or subprocess.call([*command, "true"]):
        pytest.skip("this machine cannot start a process as another user")
    return command


def run_unprivileged(*command, **environment):
    """As STRANGER if we are root, and otherwise as ourselves. None removes a variable."""
    start = as_stranger() if IS_ROOT else []
    variables = os.environ | {"PYTHONPATH": ROOT} | environment
    variables = {name: str(value) for name, value in variables.items() if value is not None}
    return subprocess.run([*start, *command], env=variables, capture_output=True, text=True)


def open_folder(path):
    """A new folder that everyone may write to, as /tmp is."""
    path.mkdir()
    path.chmod(0o1777)
    return path


@contextmanager
def read_only(folder):
    modes = {path: path.stat().st_mode for path in (folder, *folder.iterdir())}
    for path, mode in modes.items():
        path.chmod(mode & 0o555)
    try:
        yield
    finally:
        for path, mode in modes.items():
            path.chmod(mode)
