"""The names of the search modes and matchers. Light, so that `--help` starts fast."""

from typing import Literal, get_args

Mode = Literal["auto", "hum", "clip", "version"]
ScanMode = Literal["auto", "clip", "version"]

MODES: tuple[Mode, ...] = get_args(Mode)
QUERY_KINDS = tuple(mode for mode in MODES if mode != "auto")  # what `auto` takes a query for
MATCHER_NAMES = ("fingerprint", "stretched", "notes", "harmony", "passages", "melody")
