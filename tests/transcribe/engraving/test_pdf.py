import re
from dataclasses import replace
from pathlib import Path
from xml.etree.ElementTree import fromstring

from songsearch._transcribe.core.notes import join_notes
from songsearch._transcribe.engraving.layout import Source, lay_out
from songsearch._transcribe.engraving.pages import one_page, printed_pages
from songsearch._transcribe.engraving.pdf import _Page, save_pdf
from tests.transcribe.engraving.sheets import played, score


def test_a_long_piece_fills_several_a4_pages():
    save_pdf(lay_out(Source(score("c8|d8|" * 150), is_score=True)), Path("a.pdf"))
    sizes = re.findall(rb"/MediaBox \[ 0 0 (\d+)\S* (\d+)", Path("a.pdf").read_bytes())
    assert len(sizes) > 1
    assert set(sizes) == {(b"595", b"841")}


def test_the_title_is_centred_as_plain_text_and_each_note_is_drawn():
    def page(body):
        music = replace(score(f"[Q:1/4=90]{body}"), tags={"title": "Ça & $x^2$ Привет"})
        return _Page(fromstring(next(printed_pages(lay_out(Source(music, is_score=True))))))

    one, two = page("c8|"), page("[ce]8|")
    texts = {text.get_text(): text for text in one.figure.texts}
    assert "90" in "".join(texts)
    box = texts["Ça & $x^2$ Привет"].get_window_extent()
    assert abs((box.x0 + box.x1) / 2 / one.figure.bbox.width - 0.5) < 0.01
    assert len(two._outlines) == len(one._outlines) + 1


def test_a_resting_staff_is_left_out_of_its_system():
    tune = played(range(128), 1, [72 + i * i % 13 for i in range(128)])
    cello = played(range(4), 1, [48, 50, 52, 53], program=42).notes
    cello["instrument"] = 1
    music = replace(tune, notes=join_notes([tune.notes, cello]))
    sheet = lay_out(Source(music, is_score=True))
    staves = one_page(sheet, 2000).count('class="staff"')
    assert len(sheet.measures) < staves < 1.5 * len(sheet.measures)
