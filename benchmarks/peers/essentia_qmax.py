"""Essentia's Qmax for pairs of saved HPCP arrays, with the CPU seconds of the alignment alone."""

import json
import sys
import time

import essentia.standard as es
import numpy as np

recurrence = es.ChromaCrossSimilarity(frameStackSize=9, binarizePercentile=0.095, oti=True)
qmax = es.CoverSongSimilarity(disOnset=0.5, disExtension=0.5, alignmentType="serra09")
for a, b in zip(sys.argv[1::2], sys.argv[2::2], strict=True):
    first, second = np.load(a), np.load(b)
    started = time.process_time()
    scores, _ = qmax(recurrence(first, second))
    print(json.dumps({"qmax": float(scores.max()), "cpu": time.process_time() - started}))
