"""partitura's ps13: the sharps of each note, for each NumPy file of notes."""

import json
import sys

import numpy as np
from partitura.musicanalysis import estimate_spelling

for path in sys.argv[1:]:
    notes = np.load(path)
    table = np.zeros(len(notes), [("onset_sec", float), ("duration_sec", float), ("pitch", int)])
    table["onset_sec"], table["pitch"] = notes["onset"], notes["pitch"]
    table["duration_sec"] = notes["offset"] - notes["onset"]
    print(json.dumps({"sharps": estimate_spelling(table)["alter"].tolist()}))
