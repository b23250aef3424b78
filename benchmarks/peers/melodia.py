"""Essentia's Melodia: a pitch in hertz for each frame, guessed even where it hears no melody."""

import json
import sys

from essentia.standard import EqloudLoader, PredominantPitchMelodia

for path in sys.argv[1:]:
    hz, _ = PredominantPitchMelodia(guessUnvoiced=True)(EqloudLoader(filename=path)())
    print(json.dumps({"hz": hz.tolist(), "rate": 44100 / 128}))
