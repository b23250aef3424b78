"""The time and pitch axes that audio, spectrograms and piano rolls share."""

SAMPLE_RATE = 16_000
HOP = 320
FRAME_RATE = SAMPLE_RATE // HOP
LOWEST_PITCH = 21
KEYS = 88
