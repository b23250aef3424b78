"""Dates as spreadsheets save them."""

from pathlib import Path

import pytest

from songsearch.catalogue.metadata_csv import read_metadata

FILE = Path("side.wav").absolute()


def read(column, value):
    Path("a.csv").write_text(f"file,title,{column}\nside.wav,Side,{value}\n", "utf-8")
    errors = []
    return read_metadata(Path("a.csv"), [FILE], errors)[FILE], errors


@pytest.mark.parametrize("column", ["date", "year"])
@pytest.mark.parametrize(
    ("value", "day"), [("23451", "1964-03-15"), ("23451.5", "1964-03-15"), ("9133", "1925-01-01")]
)
def test_a_day_number_is_named_and_left_out(column, value, day):
    fields, (error,) = read(column, value)
    assert fields == {"title": "Side"}
    assert (
        f"line 2: the {column} {value} is a spreadsheet's day number, probably for {day}" in error
    )


@pytest.mark.parametrize("value", ["1964", "19640315", "1964-03-15", "15.03.1964", "unknown"])
def test_other_dates_stay_as_written(value, caplog):
    fields, errors = read("date", value)
    assert fields["date"] == value
    assert not errors
    assert not caplog.text


@pytest.mark.parametrize("value", ["3/15/64", "15-Mar-64"])
def test_a_year_of_two_digits_is_pointed_out(value, caplog):
    assert read("date", value)[0]["date"] == value
    assert f"the date {value} gives no year" in caplog.text


@pytest.mark.parametrize("value", ["1964.0", '"1,964"', "1\u00a0964"])
def test_a_year_formatted_as_a_number(value):
    assert read("year", value)[0]["year"] == "1964"


def test_a_table_pasted_from_a_page():
    assert read("artist", "The\u00a0Band\n```") == ({"title": "Side", "artist": "The Band"}, [])
