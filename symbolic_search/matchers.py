"""Every matcher, and the order in which each mode tries them: the cheapest first."""

from songsearch._symbolic_search.fingerprints import FingerprintMatcher
from songsearch._symbolic_search.matching import Matcher
from songsearch._symbolic_search.melody import MelodyMatcher
from songsearch._symbolic_search.note_groups import NoteGroupMatcher
from songsearch._symbolic_search.versions import VersionMatcher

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
