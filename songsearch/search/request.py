"""A search's mode and options, checked."""

from collections.abc import Sequence
from dataclasses import dataclass

from songsearch._symbolic_search.matchers import MATCHERS, AnyMatcher, matchers_of
from songsearch._symbolic_search.query import Options
from songsearch._symbolic_search.weights import parse_weights
from songsearch.errors import SongsearchError, as_user_error
from songsearch.search.modes import MODES
from songsearch.search.question import BASELINE, TEXT, matcher_names
from songsearch.search.results import CONFIDENT


@dataclass(frozen=True)
class Request:
    mode: str
    matchers: list[AnyMatcher]
    options: Options
    baseline: bool = False  # the plain melody search runs in the place of the matchers

    @classmethod
    def of(
        cls,
        mode: str = "auto",
        using: Sequence[str] | str | None = None,
        top: int = 10,
        weights: str | None = None,
        strict: bool = False,
    ) -> "Request":
        names = matcher_names(using)
        if baseline := BASELINE in names:
            if len(names) > 1 or weights or strict:
                raise SongsearchError("the baseline takes no other matcher, weights or --strict")
            names = {"melody"}
        matchers = _choose_matchers(mode, names - {TEXT})
        if strict and MATCHERS["melody"] not in matchers:
            raise SongsearchError("an exact search needs the melody matcher: use mode auto or hum")
        if weights and names and names <= {"lead", "tune"}:
            raise SongsearchError("weights need the melody matcher")
        with as_user_error():
            return cls(mode, matchers, Options(top, parse_weights(weights or ""), strict), baseline)

    @property
    def stop_at(self) -> float | None:
        """Once the very recording is found, only mode `version` goes on to look for the piece."""
        return None if self.mode == "version" else CONFIDENT

    @property
    def needs_melody(self) -> bool:
        return any(MATCHERS[name] in self.matchers for name in ("melody", "lead"))

    @property
    def needs_notes(self) -> bool:
        return any(matcher.needs_notes for matcher in self.matchers)


def _choose_matchers(mode: str, names: set[str]) -> list[AnyMatcher]:
    if mode not in MODES:
        raise SongsearchError(f"the mode must be one of {', '.join(MODES)}")
    if unknown := names - set(MATCHERS):
        known = ", ".join([*MATCHERS, TEXT])
        raise SongsearchError(f"there is no matcher {min(unknown)!r}: use {known}")
    usable = matchers_of(mode)
    if not (chosen := [matcher for matcher in usable if not names or matcher.name in names]):
        raise SongsearchError(f"mode {mode} uses only {', '.join(m.name for m in usable)}")
    return chosen
