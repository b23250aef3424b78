"""The sample databases. Each holds five pieces, whose files are nowhere, and two searches."""

from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from songsearch._db import open_store

SAMPLES = sorted(Path(__file__).parent.glob("*.db"))
FIRST_RELEASE = Path(__file__).with_name("format-1.db")


class Contents(NamedTuple):
    tracks: list
    features: dict
    sightings: list
    queries: list


def everything(location):
    with closing(open_store(str(location))) as store:
        return Contents(
            tracks=sorted(map(store.track, store.stamps().values()), key=lambda t: t["id"]),
            features=dict(store.features(store.stamps())),
            sightings=sorted(store.sightings(), key=lambda sighting: sighting["path"]),
            queries=list(store.queries()),
        )
