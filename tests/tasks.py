"""A task for worker processes, which import it by name."""

import os
import time

from songsearch.ingest.file import ingest


def troubled(store, job):
    if job.path.name == "dies":
        os._exit(1)
    if job.path.name == "hangs":
        time.sleep(3600)
    return ingest(store, job)
