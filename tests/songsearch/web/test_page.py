"""The page, in a real browser."""

import time

import pytest
from selenium.webdriver import Keys
from selenium.webdriver.support.wait import WebDriverWait

from songsearch.display.synthesis import hum
from tests.browser import BROWSER, DRIVER, chromium, server
from tests.music import TUNES, audio_file, midi_file, performed, song_form

pytestmark = pytest.mark.skipif(not (BROWSER and DRIVER), reason="needs chromium and chromedriver")
MARKUP = '<img src=x onerror="document.title=1"> & <b>Greensleeves</b>'


def test_from_the_microphone_to_playback_and_round_the_page(tunes, folder, tmp_path):
    tunes.edit(folder / "Greensleeves.mid", {"title": MARKUP})
    passage = TUNES["Greensleeves"].notes[9:29]
    sung = audio_file(tmp_path / "sung.wav", hum(performed(passage, -12, 1.3, start=0.8)))
    with server("--uploads", tmp_path / "uploads") as address, chromium(sung) as browser:

        def find(selector):
            return browser.find_element("css selector", selector)

        def shown(text, tag="*"):
            return browser.find_element("xpath", f"//{tag}[text()[contains(., '{text}')]]")

        browser.get(address)
        find("[aria-label=Record]").send_keys(Keys.ENTER)
        shown("Listening for")
        time.sleep(9)
        find("[aria-label=Record]").click()
        assert find(".sure h3").text == MARKUP
        assert len(browser.find_elements("css selector", "#results canvas")) > 1
        find(".sure .play").click()
        WebDriverWait(browser, 30).until(lambda _: find("audio").get_property("currentTime") > 0.3)
        minutes, seconds = find("#player time").text.split(":")
        assert 60 * int(minutes) + int(seconds) == pytest.approx(passage["onset"][0], abs=2)
        shown("Close").click()
        shown("This is it").click()
        shown("Thank you")

        shown("Play it on a keyboard").click()
        for name in ["E4", "E4", "F4", "G4", "G4", "F4", "E4", "D4", "C4", "C4", "D4", "E4"]:
            find(f".keys [aria-label={name}]").click()
        find("[aria-label=Notes]").send_keys(Keys.ENTER)
        shown("Found Ode to Joy")
        assert browser.get_log("browser") == []
        find("[aria-label=Notes]").send_keys(" z9", Keys.ENTER)
        assert "z9" in find("[role=alert]").text

        shown("Catalogue", "a").click()
        find("table")
        find("input[type=file]").send_keys(str(midi_file(tmp_path / "new.mid", song_form("ABAB"))))
        shown("1 track", "a").click()
        WebDriverWait(browser, 30).until(lambda _: find("img.sheet").get_property("naturalHeight"))
        find("input[name=artist]").send_keys("Nobody", Keys.ENTER)
        shown("Saved")
        shown("Log", "a").click()
        assert "100%" in find(".tiles").text
        assert browser.title == "Log – songsearch"
    assert [track.title for track in tunes.tracks("artist:nobody")] == ["new"]


def test_a_transcription_is_made_again_with_a_guess_overruled(tunes, tmp_path):
    sung = audio_file(tmp_path / "sung.wav", hum(performed(TUNES["Ode to Joy"].notes[:15])))
    with server() as address, chromium(sung) as browser:

        def find(selector):
            return browser.find_element("css selector", selector)

        browser.get(f"{address}#/transcribe")
        find("input[name=metre]").send_keys("waltz")
        find("input[type=file]").send_keys(str(sung))
        assert "like 3/4" in find("[role=alert]").text
        find("input[name=metre]").clear()
        find("input[name=metre]").send_keys("3/4")
        find("input[name=end]").send_keys("0:04", Keys.ENTER)
        WebDriverWait(browser, 30).until(lambda _: find("img.sheet").get_property("naturalHeight"))
        assert "notes in 0:04" in find("main").text
