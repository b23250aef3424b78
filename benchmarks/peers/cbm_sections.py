"""as-seg's boundaries, with its example's settings. Each argument is a file of audio and bars."""

import json
import sys
import time

import as_seg.autosimilarity_computation as similarities
import as_seg.barwise_input as barwise
import as_seg.CBM_algorithm as cbm
import librosa
import numpy as np

HOP, STEPS = 64, 96

for path in sys.argv[1:]:
    with open(path) as file:
        song = json.load(file)
    sound, rate = librosa.load(song["audio"], sr=None)
    mel = librosa.feature.melspectrogram(y=sound, sr=rate, hop_length=HOP, n_mels=80, fmin=80)
    picture, edges = librosa.power_to_db(mel), np.array(song["edges"])
    # It drops the first bar, so one is put before; the last may run past the sound.
    bars = [(0, 0.5), *zip(edges[:-2], edges[1:-1], strict=True)]
    found = {}
    for kind in ("cosine", "covariance", "RBF"):
        started = time.process_time()
        matrix = barwise.barwise_TF_matrix(picture, bars, HOP / rate, STEPS)
        blocks = cbm.compute_cbm(similarities.switch_autosimilarity(matrix, kind), bands_number=7)[
            0
        ]
        times = [edges[first] for first, _ in blocks] + [edges[-1]]
        found[kind] = {"times": times, "ms": 1000 * (time.process_time() - started)}
        assert len(matrix) == len(edges) - 2
    print(json.dumps(found))
