import mir_eval
import numpy as np

from songsearch._transcribe.core.chords import QUALITIES, Chord


def test_mir_eval_reads_every_label_as_the_chord_that_it_is():
    for root in range(12):
        for quality, steps in QUALITIES.items():
            for bass in steps:
                read_root, bitmap, read_bass = mir_eval.chord.encode(
                    Chord(root, quality, bass).label()
                )
                assert read_root == root
                assert tuple(np.flatnonzero(bitmap)) == steps
                assert read_bass == bass
