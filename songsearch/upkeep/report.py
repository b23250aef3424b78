"""What `db check` found."""

from dataclasses import dataclass


@dataclass(frozen=True)
class CheckReport:
    tracks: int
    problems: list[str]
    unfinished: int  # tracks that have fingerprints only, or older features
    offline: int  # tracks whose file is not there now
    outdated: int  # those of the unfinished tracks that have older features
