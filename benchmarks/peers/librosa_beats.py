"""librosa's beats for each file."""

import json
import sys

import librosa

for path in sys.argv[1:]:
    audio, rate = librosa.load(path)
    print(
        json.dumps({"beats": librosa.beat.beat_track(y=audio, sr=rate, units="time")[1].tolist()})
    )
