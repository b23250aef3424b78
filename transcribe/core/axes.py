"""The time and pitch axes that audio, spectrograms and piano rolls share."""

SAMPLE_RATE = 16_000  # Hz
HOP = 320  # samples from one frame to the next
FRAME_RATE = SAMPLE_RATE // HOP  # frames a second
LOWEST_PITCH = 21  # MIDI: the piano's lowest A
KEYS = 88  # semitones from LOWEST_PITCH on
