"""Run the shipped networks."""

from contextlib import suppress
from functools import cache

import numpy as np

from songsearch._transcribe.core.notes import Bools, Floats
from songsearch._transcribe.models.manifests import MODELS
from songsearch._transcribe.onnx_runtime import onnxruntime

LENGTHS = 8  # each needs a session of its own, so input is padded to one of a few
FATAL = 4


def run_network(name: str, features: Floats, longest: int) -> Floats:
    """Features of shape (frames, pitches, channels) to logits of shape (heads, frames, pitches).

    `longest` is the most frames that this network is ever given.
    """
    step = -(-longest // LENGTHS)
    frames = -(-len(features) // step) * step
    padded = np.zeros((1, features.shape[2], frames, features.shape[1]), np.float32)
    padded[0, :, : len(features)] = features.transpose(2, 0, 1)
    logits: Floats = _session(name, frames).run(None, {"input": padded})[0]
    return logits[0, :, : len(features)]


@cache
def _session(name: str, frames: int) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # files are spread over processes instead
    options.log_severity_level = FATAL  # an error is raised, and need not be printed too
    options.add_free_dimension_override_by_name("t", frames)  # a fixed length lets layers fuse
    _register_arena()
    options.add_session_config_entry("session.use_env_allocators", "1")
    return onnxruntime.InferenceSession(MODELS / f"{name}.onnx", options, ["CPUExecutionProvider"])


@cache
def _register_arena() -> None:
    """One pool of working memory for all sessions, each of which would otherwise keep its own."""
    arena = onnxruntime.OrtAllocatorType.ORT_ARENA_ALLOCATOR
    memory = onnxruntime.OrtMemoryInfo("Cpu", arena, 0, onnxruntime.OrtMemType.DEFAULT)
    with suppress(RuntimeError):  # a host program has registered one
        onnxruntime.create_and_register_allocator(memory, None)


def sigmoid(logits: Floats) -> Floats:
    """Logits to probabilities, without overflow."""
    return 0.5 + 0.5 * np.tanh(0.5 * logits)


def peaks(curve: Floats, threshold: float | Floats) -> Bools:
    """Peak picking along the first axis: above the threshold and the two frames on each side."""
    earlier = np.maximum(np.roll(curve, 1, axis=0), np.roll(curve, 2, axis=0))
    later = np.maximum(np.roll(curve, -1, axis=0), np.roll(curve, -2, axis=0))
    return (curve > threshold) & (curve > earlier) & (curve >= later)


def peak_offsets(before: Floats, peak: Floats, after: Floats) -> Floats:
    """How many frames late the tip of a triangle is, given three samples around it."""
    return (after - before) / (2 * (peak - np.minimum(before, after)) + 1e-9)
