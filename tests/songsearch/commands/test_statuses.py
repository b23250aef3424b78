"""No failure ends with status 1, which means that nothing matched."""

import os
import subprocess
import sys

import pytest

from songsearch.tools import comparison
from tests.conftest import CLI


@pytest.mark.parametrize("unbuffered", ["", "1"])
@pytest.mark.parametrize("command", ["list --json", "--help"])
def test_a_closed_pipe_ends_quietly(tunes, command, unbuffered):
    reading, writing = os.pipe()
    os.close(reading)
    variables = os.environ | {"PYTHONUNBUFFERED": unbuffered}
    done = subprocess.run(
        [*CLI, *command.split()], stdout=writing, stderr=subprocess.PIPE, env=variables
    )
    os.close(writing)
    assert done.returncode == 141
    assert done.stderr == b""


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs Linux's device that is full")
@pytest.mark.parametrize("redirection", [">/dev/full", ">&-"])
def test_output_that_cannot_be_written_is_one_line(tunes, redirection):
    command = ["sh", "-c", f'"$@" {redirection}', "sh", *CLI, "list", "--json"]
    done = subprocess.run(command, stderr=subprocess.PIPE, text=True)
    assert done.returncode == 2
    assert len(done.stderr.splitlines()) == 1


def wrapped(cause):
    error = ImportError("the library is not installed properly")
    error.__cause__ = cause
    return error


@pytest.mark.parametrize(
    "error, message",
    [
        (MemoryError(), "out of memory"),
        (RuntimeError("Failed to allocate memory for requested buffer"), "out of memory"),
        (wrapped(OSError("a.so: failed to map segment from shared object")), "out of memory"),
        (EOFError("Ran out of input"), "a file ends too early: Ran out of input"),
    ],
)
def test_a_failure_of_the_machine_is_one_line(run, monkeypatch, error, message):
    def fail(*_):
        raise error

    monkeypatch.setattr(comparison, "compare", fail)
    status, _, err = run("compare", "a.wav", "b.wav")
    assert status == 2
    assert err == f"songsearch: {message}\n"


def under_a_cap(kilobytes, *arguments):
    command = ["sh", "-c", f'ulimit -v {kilobytes}; exec "$@"', "sh", *CLI, *arguments]
    return subprocess.run(command, capture_output=True, text=True, timeout=120)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the limit")
def test_a_memory_cap_that_is_too_low_is_one_line(tunes, folder):
    refused = under_a_cap(500_000, "compare", *[folder / "Ode to Joy.mid"] * 2)
    assert refused.returncode == 2
    assert refused.stderr.endswith("needs 800 MB, and this process is limited to 512 MB\n")
    assert under_a_cap(500_000, "list").returncode == 0
