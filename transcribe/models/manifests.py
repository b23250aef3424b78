"""Each network's manifest: `NAME.json` beside `NAME.onnx`. Reading one loads no network.

A manifest has the `sha256` of the weights, the settings of the `front_end` that the network was
trained on, and the `thresholds` and costs with which its output is decoded.
"""

import hashlib
import json
from functools import cache
from pathlib import Path
from typing import TypedDict

MODELS = Path(__file__).parent
DIGEST_CHARACTERS = 12

FrontEnd = dict[str, float | str | list[int]]


class Manifest(TypedDict):
    sha256: str
    front_end: FrontEnd
    thresholds: dict[str, float]


@cache
def manifest(network: str) -> Manifest:
    """One object for the whole process, so a fit can try thresholds by changing it."""
    loaded: Manifest = json.loads((MODELS / f"{network}.json").read_text(encoding="utf-8"))
    return loaded


def digest(value: object) -> str:
    """A short hash of anything that JSON can hold, whatever the order of its keys."""
    text = json.dumps(value, sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()[:DIGEST_CHARACTERS]


def network_digests() -> dict[str, str]:
    """For each shipped network, a hash that changes with its weights, front end or thresholds."""
    return {network: digest(manifest(network)) for network in _networks_in(MODELS)}


@cache
def _networks_in(folder: Path) -> list[str]:
    return sorted(file.stem for file in folder.glob("*.onnx"))


def save_manifest(network: str, contents: Manifest) -> None:
    text = json.dumps(contents, indent=2) + "\n"
    (MODELS / f"{network}.json").write_text(text, encoding="utf-8")


def save_network(network: str, onnx: bytes, front_end: FrontEnd) -> None:
    """Ship new weights. The thresholds stay as they were until they are fitted again."""
    is_new = not (MODELS / f"{network}.json").exists()
    contents = Manifest(sha256="", front_end={}, thresholds={}) if is_new else manifest(network)
    contents["sha256"] = hashlib.sha256(onnx).hexdigest()
    contents["front_end"] = front_end
    (MODELS / f"{network}.onnx").write_bytes(onnx)
    save_manifest(network, contents)
