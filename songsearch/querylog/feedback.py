"""Which result of a logged search was right, as a person or an evaluation says."""

from collections.abc import Set

from songsearch._db import Document, Store
from songsearch.catalogue.documents import storable
from songsearch.errors import NotFoundError, SongsearchError
from songsearch.querylog.entries import LOGGED_RESULTS

MAX_TRUTH_IDS = 100


def give_feedback(store: Store, query_id: str, track_id: str | None) -> None:
    """Note which of a logged search's results was right or, with None, that none was."""
    query = logged_search(store, query_id)
    if track_id is not None and track_id not in (result["id"] for result in query["results"]):
        raise SongsearchError(
            f"{track_id} is not among that search's first {LOGGED_RESULTS} results"
        )
    store.amend_query(query["id"], _verdict(query, {track_id} if track_id else set()))


def note_truth(store: Store, query_id: str, right_ids: Set[str], rank: int | None) -> None:
    """Note the tracks that were right, and the rank of the first of them."""
    if query := store.query(query_id):
        truth = {"truth": sorted(right_ids)[:MAX_TRUTH_IDS], "rank": rank}
        store.amend_query(query_id, truth | _verdict(query, right_ids))


def logged_search(store: Store, query_id: str) -> Document:
    if not (query := store.query(storable(query_id))):
        raise NotFoundError(f"no logged search has the id {query_id}")
    return query


def _verdict(query: Document, right_ids: Set[str]) -> Document:
    ids = [result["id"] for result in query["results"]]
    chosen = next((track_id for track_id in ids if track_id in right_ids), None)
    if chosen is None:
        return {"feedback": "none", "chosen": None}
    return {"feedback": "first" if chosen == ids[0] else "later", "chosen": chosen}
