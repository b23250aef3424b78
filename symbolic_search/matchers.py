"""Every matcher, and the order in which each mode tries them: the cheapest first."""

from songsearch._symbolic_search.cover.matcher import VersionMatcher
from songsearch._symbolic_search.fingerprint.matcher import FingerprintMatcher
from songsearch._symbolic_search.matching import Matcher
from songsearch._symbolic_search.melody.matcher import MelodyMatcher
from songsearch._symbolic_search.triplets.matcher import NoteGroupMatcher

MATCHERS: dict[str, Matcher] = {
    matcher.name: matcher
    for matcher in (
        FingerprintMatcher("fingerprint", any_speed=False),
        FingerprintMatcher("stretched", any_speed=True),
        NoteGroupMatcher("notes", any_key_and_tempo=False),
        VersionMatcher(),
        NoteGroupMatcher("passages", any_key_and_tempo=True),
        MelodyMatcher(),
    )
}
MODES = {
    "auto": tuple(MATCHERS),
    "clip": ("fingerprint", "stretched", "notes"),
    "version": ("fingerprint", "harmony", "passages", "melody"),
    "hum": ("melody",),
}
