"""Tracks as users see them: metadata, files, ranges and conditions."""
