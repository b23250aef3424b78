import re
from dataclasses import replace
from pathlib import Path
from xml.etree.ElementTree import fromstring

import pytest
from matplotlib.figure import Figure

from songsearch._transcribe.core.notes import join_notes
from songsearch._transcribe.engraving import pdf_text
from songsearch._transcribe.engraving.layout import Source, lay_out
from songsearch._transcribe.engraving.pages import one_page, printed_pages
from songsearch._transcribe.engraving.pdf import PAGE_INCHES, _Page, save_pdf
from songsearch._transcribe.engraving.pdf_text import OWN_FAMILIES, Fonts, add_heading
from tests.transcribe.engraving.sheets import played, score


def test_a_long_piece_fills_several_a4_pages():
    save_pdf(lay_out(Source(score("c8|d8|" * 150), is_score=True)), Path("a.pdf"))
    sizes = re.findall(rb"/MediaBox \[ 0 0 (\d+)\S* (\d+)", Path("a.pdf").read_bytes())
    assert len(sizes) > 1
    assert set(sizes) == {(b"595", b"841")}


def sheet_of(body, **tags):
    return lay_out(Source(replace(score(body), tags=tags), is_score=True))


def first_page(sheet):
    return _Page(fromstring(next(printed_pages(sheet))), Fonts.for_sheet(sheet))


def heading(page, **tags):
    """Each text, with its box in shares of the page."""
    sheet, figure = sheet_of("c8|", **tags), Figure(PAGE_INCHES)
    add_heading(figure, sheet, page, Fonts.for_sheet(sheet))
    to_shares = figure.transFigure.inverted()
    return {t.get_text(): t.get_window_extent().transformed(to_shares) for t in figure.texts}


def test_each_note_is_drawn():
    one, two = (first_page(sheet_of(body)) for body in ("c8|", "[ce]8|"))
    assert len(two._outlines) == len(one._outlines) + 1


def test_the_title_is_centred_as_plain_text_above_the_composer():
    boxes = heading(1, title="Ça & $x^2$ Привет", composer="Ann")
    title, composer = boxes["Ça & $x^2$ Привет"], boxes["Ann"]
    assert title.x0 + title.x1 == pytest.approx(1, abs=0.01)
    assert composer.x1 == pytest.approx(0.94, abs=0.01)
    assert composer.y1 < title.y0


def test_later_pages_have_their_number_and_the_title():
    assert list(heading(3, title="Air", composer="Ann")) == ["3   Air"]


@pytest.mark.parametrize("title", ["The Long Road " * 9, "W" * 3000])
def test_a_long_title_stays_on_the_page(title):
    box = next(iter(heading(1, title=title).values()))
    assert box.x0 > 0.05
    assert box.x1 < 0.95
    assert box.y1 < 0.98


def test_a_letter_that_only_an_installed_font_has_is_drawn_in_it(monkeypatch):
    monkeypatch.setattr(pdf_text, "OWN_FAMILIES", ("STIXGeneral",))
    fonts = Fonts.for_sheet(sheet_of("c8|", title="שיר"))
    assert len(fonts.families) == 2
    assert fonts.drawable("שיר") == "שיר"


def test_letters_that_no_font_has_are_transliterated(monkeypatch):
    files = {family: pdf_text._font_files()[family] for family in OWN_FAMILIES}
    monkeypatch.setattr(pdf_text, "_font_files", lambda: files)
    assert "MoLiHua" in heading(1, title="茉莉花🎵")
    sheet = sheet_of("c8|\nw:花")
    page = first_page(Fonts.for_sheet(sheet).with_drawable_text(sheet))
    assert [text.get_text() for text in page.figure.texts] == ["Hua"]


def test_the_tempo_is_printed_though_the_top_part_rests():
    sheet = sheet_of("Q:1/4=93\nV:1\n" + "z8|" * 30 + "c8|\nV:2\n" + "cdef gabc|" * 31)
    assert "93" in "".join(text.get_text() for text in first_page(sheet).figure.texts)


def test_silent_bars_of_one_staff_are_one_long_rest():
    page = one_page(sheet_of("c8|z8|z8|z8|z8|d8|z8|e8|"), 2000)
    assert page.count('class="multiRest"') == 1
    assert page.count('class="measure"') == 5


def test_a_resting_staff_is_left_out_of_its_system():
    tune = played(range(128), 1, [72 + i * i % 13 for i in range(128)])
    cello = played(range(4), 1, [48, 50, 52, 53], program=42).notes
    cello["instrument"] = 1
    music = replace(tune, notes=join_notes([tune.notes, cello]))
    sheet = lay_out(Source(music, is_score=True))
    staves = one_page(sheet, 2000).count('class="staff"')
    assert len(sheet.measures) < staves < 1.5 * len(sheet.measures)
