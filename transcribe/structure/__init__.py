"""Sections, from the self-similarity of bars."""
