"""What bad input raises. Any other exception is a fault of ours."""


class InputError(Exception):
    """What a user gave cannot be used; the message says why, in one line."""


class UnreadableError(InputError):
    """A file or text is not music that we can read."""


class NeedsExportError(UnreadableError):
    """A score that only its own program reads; the message says how to export it."""


class TooLongError(UnreadableError):
    def __init__(self, limit: float) -> None:
        size, unit = (limit / 3600, "hours") if limit > 3600 else (limit / 60, "minutes")
        super().__init__(f"longer than the limit of {size:g} {unit}")


class TooManyError(UnreadableError):
    def __init__(self, limit: int, things: str) -> None:
        super().__init__(f"has more than the limit of {limit:,} {things}")
