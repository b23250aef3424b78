"""What the networks output."""

from songsearch._transcribe.core.instruments import DRUMS, FAMILIES

# The pitched network: for each frame and key, one logit of each of these.
ONSET, FRAME, OFFSET, VELOCITY, LEAD, FIRST_FAMILY = range(6)
HEADS = FIRST_FAMILY + len(FAMILIES)

# The rhythm network: for each frame, a logit of each drum's hit and force, then these two.
HITS = slice(0, len(DRUMS))
FORCES = slice(len(DRUMS), 2 * len(DRUMS))
BEAT = 2 * len(DRUMS)
DOWNBEAT = BEAT + 1
