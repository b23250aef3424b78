"""A track's features: extracted from its file, and packed for the database."""
