"""The one error that bad input raises."""


class UnreadableError(Exception):
    """A file or text is not music that we can read; the message says why, in one line."""
