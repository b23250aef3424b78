"""partitura's ps13: the sharps of each note, for each NumPy file of notes."""

import json
import sys

import numpy as np
from partitura.musicanalysis import estimate_spelling

for path in sys.argv[1:]:
    notes = np.load(path)
    columns = notes["onset"], notes["offset"] - notes["onset"], notes["pitch"].astype(int)
    table = np.rec.fromarrays(columns, names=("onset_sec", "duration_sec", "pitch"))
    print(json.dumps({"sharps": estimate_spelling(np.asarray(table))["alter"].tolist()}))
