"""The sung melody of real songs: `python -m benchmarks.lead DATA WORK`.

It needs MIR-1K in WORK/sources. The thresholds were chosen on each set's tuning half.
"""

from training.data import lead_sets
from training.data.workspace import Workspace, report, run_parts

HALVES = ("tuning", "held out")


def karaoke(workspace: Workspace) -> None:
    for half, clips in zip(HALVES, lead_sets.karaoke_clips(workspace), strict=True):
        report(f"MIR-1K at 0 dB, {half}", **lead_sets.f0_figures(clips))


def songs(workspace: Workspace) -> None:
    charted, voices = lead_sets.produced_songs(workspace), lead_sets.accompanied_voices(workspace)
    for first, half in enumerate(HALVES):
        report(f"melody-songs, {half}", **lead_sets.chart_figures(charted[first::2]))
        report(f"accompanied voices, {half}", onset_F1=lead_sets.f1s(voices[first::2]))


if __name__ == "__main__":
    run_parts(Workspace, karaoke, songs)
