"""Drums, beats and metre: `python -m benchmarks.rhythm DATA WORK`."""

import numpy as np

from benchmarks.harness import Bench
from songsearch import transcribe
from songsearch._transcribe.core.beats import Music, main_metre
from training.data.metre_sets import metre_class, recorded_metres
from training.data.note_sets import recordings
from training.data.rhythm_sets import beat_f, beat_scores, drum_f1, drums_in_music, true_beats
from training.data.workspace import report, run_parts


def drums(bench: Bench) -> None:
    sources = recordings(bench, "notes-drums")
    for name, files in (("alone", sources), ("in music at 0 dB", drums_in_music(bench))):
        for model in ("drums", "auto"):
            scores = [
                drum_f1(s, transcribe(f, model=model).notes)
                for s, f in zip(sources, files, strict=True)
            ]
            report(f"drums {name}, model {model}", F1=scores, odd_files=scores[1::2])


def beats(bench: Bench) -> None:
    """The odd clips only: the even ones chose the tracker's constants."""
    files, truths = zip(*list(true_beats(bench).items())[1::2], strict=True)
    beat, downbeat = beat_scores(
        list(truths), [transcribe(path, model="drums").beats for path in files]
    )
    peer = bench.peer("essentia", "librosa_beats.py", files)
    theirs = [beat_f(t["time"], np.array(p["beats"])) for t, p in zip(truths, peer, strict=True)]
    report("F at 70 ms", beats=beat, downbeats=downbeat, librosa_beats=theirs)


def metre(bench: Bench) -> None:
    """The even recordings took part in the fit."""
    right, unchanging = [], []
    for recording, written in recorded_metres(bench).items():
        heard = transcribe(recording)
        found = main_metre(Music(heard.notes, heard.beats))
        right.append(metre_class(found) == metre_class(written))
        unchanging.append(len(set(np.diff(np.flatnonzero(heard.beats["position"] == 1)))) == 1)
    report("Wellington's metres", all=right, odd_files=right[1::2], even_bars=unchanging)


if __name__ == "__main__":
    run_parts(Bench, drums, beats, metre)
