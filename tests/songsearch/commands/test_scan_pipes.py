"""Ctrl-C ends a scan of a pipe."""

import os
import signal
import subprocess
import time
from pathlib import Path

import pytest

from songsearch import Library
from tests.conftest import CLI
from tests.songsearch.ingest.recordings import add, record


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="no named pipes on this system")
def test_a_named_pipe():
    with Library() as library:
        add(library, record(Path("song.wav"), 0))
    endless = record(Path("live.wav"), 0).read_bytes().replace(b"data", b"data\xff\xff\xff\xff", 1)
    os.mkfifo("radio")
    command = [*CLI, "scan", "radio", "--mode", "clip"]
    with (
        subprocess.Popen(
            command, stdout=subprocess.PIPE, text=True, preexec_fn=_hear_ctrl_c
        ) as scan,
        open("radio", "wb") as radio,
    ):
        radio.write(endless)
        radio.flush()
        _wait_until_it_reads(scan.pid)
        scan.send_signal(signal.SIGINT)
        out, _ = scan.communicate(timeout=120)
    assert scan.returncode == 130
    assert "song" in out


def _hear_ctrl_c():
    """A shell's background jobs ignore it."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def _wait_until_it_reads(pid):
    waiting_in = Path(f"/proc/{pid}/wchan")
    for _ in range(300):
        if waiting_in.exists() and "pipe" in waiting_in.read_text():
            return
        time.sleep(0.1)
