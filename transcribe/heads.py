"""What the pitched network outputs: for each frame and key, one logit of each of these."""

from transcribe.instruments import FAMILIES

ONSET, FRAME, OFFSET, VELOCITY, LEAD, FIRST_FAMILY = range(6)
HEADS = FIRST_FAMILY + len(FAMILIES)
KEYS = 88
