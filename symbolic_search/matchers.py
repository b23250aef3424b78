"""Every matcher, and the order in which each mode tries them: the cheapest first."""

from symbolic_search.matching import Matcher
from symbolic_search.melody import MelodyMatcher
from symbolic_search.note_groups import NoteGroupMatcher

MATCHERS: dict[str, Matcher] = {
    matcher.name: matcher
    for matcher in (
        NoteGroupMatcher("notes", any_key_and_tempo=False),
        NoteGroupMatcher("passages", any_key_and_tempo=True),
        MelodyMatcher(),
    )
}
MODES = {
    "auto": ("notes", "passages", "melody"),
    "clip": ("notes",),
    "version": ("passages", "melody"),
    "hum": ("melody",),
}
