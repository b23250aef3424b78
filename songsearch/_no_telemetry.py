"""Importing this turns off the telemetry of our dependencies, in this process and its children.

The package imports it first, so it runs in every command, worker and script that uses any of ours.
"""

import os
import sys

# Each is read once, when its library loads.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # ONNX Runtime, which swift-f0 and piper also load
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"  # huggingface-hub, which training uses

# A program may have loaded ONNX Runtime already. Its API then stops all but the essential events.
if onnxruntime := sys.modules.get("onnxruntime"):
    onnxruntime.disable_telemetry_events()
