"""Sound to symbols, and the files that hold symbols.

Times are seconds and pitches are MIDI numbers (69 is 440 Hz) throughout.
"""
