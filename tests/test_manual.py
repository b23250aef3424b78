"""The examples in the manual, run as they stand."""

import re
from pathlib import Path

from songsearch.synthesis import hum
from tests.music import TUNES, audio_file, performed

DOCS = Path(__file__).parents[1] / "docs"


def test_the_python_example(folder, capsys):
    audio_file("hum.wav", hum(performed(TUNES["Ode to Joy"].notes[:15], -10)))
    [example] = re.findall(r"(?s)```python\n(.*?)```", (DOCS / "python.md").read_text("utf-8"))
    exec(example, {})
    assert capsys.readouterr().out == "Ode to Joy 0.0\n"
    assert Path("hum.musicxml").stat().st_size
