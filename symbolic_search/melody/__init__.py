"""Query by humming: interval and duration strings, hashing and edit distance."""
