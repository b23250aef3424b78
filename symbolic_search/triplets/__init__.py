"""Symbolic fingerprinting by note triplets, for polyphonic music."""
