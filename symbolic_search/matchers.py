"""Every matcher, the cheapest first, with the modes in which it runs."""

from typing import Any

from songsearch._symbolic_search.cover.matcher import CoverMatcher
from songsearch._symbolic_search.fingerprint.matcher import FingerprintMatcher
from songsearch._symbolic_search.matcher import Match, Matcher
from songsearch._symbolic_search.melody.matcher import MelodyMatcher
from songsearch._symbolic_search.salience.matcher import SalienceMatcher
from songsearch._symbolic_search.salience.tunes import TuneMatcher
from songsearch._symbolic_search.triplets.matcher import TripletMatcher

AnyMatcher = Matcher[Any, Match]

_CASCADE: tuple[tuple[AnyMatcher, tuple[str, ...]], ...] = (
    (FingerprintMatcher(any_speed=False), ("auto", "clip", "version")),
    (FingerprintMatcher(any_speed=True), ("auto", "clip")),
    (TuneMatcher(), ("auto", "version")),
    (TripletMatcher(any_key_and_tempo=False), ("auto", "clip")),
    (CoverMatcher(), ("auto", "version")),
    (TripletMatcher(any_key_and_tempo=True), ("auto", "version")),
    (MelodyMatcher(), ("auto", "hum", "version")),
    (SalienceMatcher(), ("auto", "hum", "version")),
)
MATCHERS = {matcher.name: matcher for matcher, _ in _CASCADE}


def matchers_of(mode: str) -> list[AnyMatcher]:
    return [matcher for matcher, modes in _CASCADE if mode in modes]
