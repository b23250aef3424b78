"""What `add` did."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Duplicate:
    """A new recording whose sound the catalogue had already, in another encoding."""

    id: str
    path: str | None
    same_as: str
    same_as_path: str | None


@dataclass
class AddReport:
    """Counts are of tracks, but `ignored` counts files that are not music."""

    added: int = 0
    changed: int = 0
    moved: int = 0  # or copied: known content at a new path
    unchanged: int = 0
    ignored: int = 0
    errors: list[str] = field(default_factory=list)
    duplicates: list[Duplicate] = field(default_factory=list)
    ids: list[str] = field(default_factory=list)  # of the added tracks

    def include(self, other: "AddReport") -> None:
        for name, value in vars(other).items():
            vars(self)[name] += value
