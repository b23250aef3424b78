"""Drum hits, beats and downbeats."""
