"""Basic Pitch's notes for each file, and the CPU seconds that they took once it was warm."""

import json
import os
import sys
import time

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read once, when ONNX Runtime loads

import onnxruntime
from basic_pitch import FilenameSuffix, build_icassp_2022_model_path
from basic_pitch.inference import Model, predict

saved = build_icassp_2022_model_path(FilenameSuffix[sys.argv[1]])
model = Model(saved)
if sys.argv[1] == "onnx":  # idle threads spin, which would count against it
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    model.model = onnxruntime.InferenceSession(saved, options)
predict(sys.argv[2], model)
for path in sys.argv[2:]:
    started = time.process_time()
    notes = [[float(value) for value in note[:3]] for note in predict(path, model)[2]]
    print(json.dumps({"notes": notes, "cpu": time.process_time() - started}))
