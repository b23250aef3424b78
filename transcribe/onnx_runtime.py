"""ONNX Runtime, with its telemetry off. Whatever uses it imports it from here."""

import onnxruntime

# ORT_DISABLE_TELEMETRY is set by now, but the legacy Windows backend ignores that variable.
onnxruntime.disable_telemetry_events()

__all__ = ["onnxruntime"]
