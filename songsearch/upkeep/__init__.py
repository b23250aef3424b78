"""`db check`, `db copy` and `db reindex`."""
