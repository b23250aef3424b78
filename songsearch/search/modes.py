"""The names of the search modes. Light, so that `--help` starts fast."""

from typing import Literal, get_args

Mode = Literal["auto", "hum", "clip", "version"]
ScanMode = Literal["auto", "clip", "version"]

MODES: tuple[Mode, ...] = get_args(Mode)
SCAN_MODES: tuple[ScanMode, ...] = get_args(ScanMode)
QUERY_KINDS = tuple(mode for mode in MODES if mode != "auto")  # what `auto` takes a query for
