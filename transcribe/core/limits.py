"""Input beyond these is refused; docs/formats.md states them."""

MAX_HOURS = 48
MAX_SCORE_BYTES = 64 << 20  # also once an MXL archive is unpacked
MAX_SCORE_NOTES = 1_000_000  # with repeats taken
MAX_PLAYED_BARS = 200_000  # with repeats taken
MAX_PARTS = 1000
MAX_PART_BARS = 2_000_000  # in all parts together
