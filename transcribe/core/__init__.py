"""The types that every layer shares: notes, beats, keys, instruments, chroma and landmarks."""
