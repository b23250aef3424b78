"""A served catalogue, and Chromium with a WAV file for its microphone."""

import os
import shutil
import subprocess
from contextlib import contextmanager

from selenium import webdriver

from tests.conftest import CLI

BROWSER = next(
    filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
)
DRIVER = shutil.which("chromedriver")
WAIT_SECONDS = 50  # for an element to appear
FLAGS = (
    "headless", "disable-gpu", "disable-quic", "no-first-run", "disable-background-networking",
    "disable-component-update", "disable-sync", "disable-dev-shm-usage",
    "use-fake-ui-for-media-stream", "use-fake-device-for-media-stream",
)  # fmt: skip


@contextmanager
def server(*options):
    command = [*CLI, "serve", "--port", "0", *map(str, options)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield process.stderr.readline().split()[-1]
        finally:
            process.terminate()


def chromium(microphone):
    options = webdriver.ChromeOptions()
    options.binary_location = BROWSER
    for flag in (*FLAGS, f"use-file-for-fake-audio-capture={microphone}%noloop"):
        options.add_argument(f"--{flag}")
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        options.add_argument("--no-sandbox")  # Chromium refuses to run as root with one
    options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
    browser = webdriver.Chrome(options, webdriver.ChromeService(DRIVER))
    browser.implicitly_wait(WAIT_SECONDS)
    return browser
